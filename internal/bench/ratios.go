package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"nodewheel/internal/cache"
	"nodewheel/internal/proc"
)

// ratios prints the headline figures, each against a peer of the same run.
func (b *bench) ratios(a app, all []contender) {
	b.doing("build every target, from a fresh checkout, and again")
	named := map[string]contender{}
	for _, c := range all {
		named[c.name] = c
	}
	node, dev, release, pkg := named[plainNode], named[development], named[released], named[pkgPeer]
	builds := medians(b.Runs,
		func() sample { return b.unseen(a, "--targets=all") },
		func() sample { return b.unseen(a, "--fresh") },
		func() sample { return b.unseen(*a.thin) },
	)
	four, fresh, thin := builds[0], builds[1], builds[2]
	again, install := b.releaseAgain(a)
	cold := b.releaseWithEmptyCaches(a, releaseFlag)
	entry := filepath.Join(a.dir, a.entry)
	rebuild := b.median(func() sample {
		must(os.WriteFile(entry, append(get(os.ReadFile(entry)), "\n// changed"...), 0o755))
		return b.nodewheel(a, "build")
	})

	b.table("Ratios on "+a.name, "", "measured", "ratio")
	faster := func(what string, s sample, targets float64) {
		b.row(what, took(s), fmt.Sprintf("%.1f times as fast as pkg and hatchling", targets*pkg.build.seconds/s.seconds))
	}
	against := func(what string, s, reference sample, whose string) {
		if reference.seconds > 0 {
			b.row(what, took(s), fmt.Sprintf("%.2f times %s", s.seconds/reference.seconds, whose))
		}
	}
	faster("development build, one target", dev.build, 1)
	faster("development build, four targets", four, 4)
	faster("development build after changing one file", rebuild, 1)
	faster("development build with --fresh", fresh, 1)
	faster("release build, one target", release.build, 1)
	faster("development build of a thin wheel", thin, 1)
	against("the release built again", again, install, "its npm ci, "+took(install))
	against("the release with empty caches", cold, install, "that npm ci")
	b.row("peak memory of a development build", size(dev.build.largest), fmt.Sprintf("%.2f of pkg's", dev.build.largest/pkg.build.largest))
	b.row("the same for four targets", size(four.largest), fmt.Sprintf("%.2f of pkg's", four.largest/pkg.build.largest))
	b.row("release wheel", size(release.wheel), fmt.Sprintf("%.2f of pkg and hatchling's", release.wheel/pkg.wheel))
	against("first run", release.first, node.later, plainNode)
	against("first run, Node unpacked", release.second, node.later, plainNode)
	against("later runs", release.later, node.later, plainNode)
	against("later runs of the thin wheel", named[thinRelease].later, node.later, plainNode)
	against("later runs", release.later, named[npxPeer].later, "npx")
	against("agent turn", release.turn, node.turn, plainNode)
	against("first run", release.first, named[baseline].first, "the baseline's")
	against("first run, Node unpacked", release.second, named[baseline].first, "the baseline's first run")
	against("later runs", release.later, named[baseline].later, "the baseline's")
}

// releaseAgain times a release whose frames are all cached, and beside it the install that it cannot do without.
func (b *bench) releaseAgain(a app) (release, install sample) {
	b.nodewheel(a, "build", releaseFlag)
	both := medians(b.Runs+2, func() sample {
		b.run(a.dir, "sync")
		return b.nodewheel(a, "build", releaseFlag)
	}, func() sample {
		dir := get(os.MkdirTemp(b.scratch, "install"))
		defer os.RemoveAll(dir)
		copyHarness(dir)
		b.run(dir, "sync")
		return b.run(dir, proc.PathWith(filepath.Dir(b.node)), "npm", "ci", "--no-audit", "--no-fund")
	})
	return both[0], both[1]
}

// releaseWithEmptyCaches is what a pipeline's first run pays. Go's caches stay, since nodewheel's own wheels
// bring their launchers.
func (b *bench) releaseWithEmptyCaches(a app, flags ...string) sample {
	return b.median(func() sample {
		empty := get(os.MkdirTemp(b.scratch, "empty"))
		caches := []string{cache.DirEnv + "=" + empty + "/nodewheel", "npm_config_cache=" + empty + "/npm"}
		return b.run(a.dir, slices.Concat(caches, []string{b.tool, "build"}, flags)...)
	})
}
