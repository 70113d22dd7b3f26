package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"nodewheel/exe/launcher"
	"nodewheel/internal/cache"
	"nodewheel/internal/proc"
	"nodewheel/internal/testkit/toolbox"
)

// commandsAndPeers times the commands that stand for something that a user could do by hand, beside that.
func (b *bench) commandsAndPeers(harness app) {
	b.doing("update, smoke-test and publish, and do the same by hand")
	b.table("Beside the same by hand", "command", "nodewheel", "by hand", "which is", "ratio")
	compare := func(what, peer string, ours, theirs func() sample) {
		ours() // Each then finds its caches filled.
		theirs()
		both := medians(b.Runs+2, ours, theirs)
		b.row(what, took(both[0]), took(both[1]), peer, fmt.Sprintf("%.2f", both[0].seconds/both[1].seconds))
	}
	const byNpm, byUv = "`npm install --package-lock-only`", "a venv, an install and a run with uv"
	ours, theirs := b.updates()
	compare("`update` of an ESLint wrapper", byNpm, ours, theirs)
	ours, theirs = b.updates("@eslint/js@9", "globals@15", "typescript-eslint@8.24", "typescript@5.7")
	compare("the same with four plugins", byNpm+", told the versions", ours, theirs)

	b.unseen(harness)
	ours, theirs = b.smokes(harness)
	compare("`smoke` of "+harness.name, byUv, ours, theirs)
	b.unseen(*harness.thin)
	ours, theirs = b.smokes(*harness.thin)
	compare("the same, thin", byUv, ours, theirs)

	ours, byMage, theirs := b.uploads()
	compare("`publish` of hello's release", "`twine upload`", ours, theirs)
	compare("the same through Mage", "`twine upload`", byMage, theirs)
}

// updates moves copies of an ESLint wrapper to the next major version.
func (b *bench) updates(plugins ...string) (ours, byHand func() sample) {
	const old, next = "9.20.0", "10.17.0"
	original := app{dir: get(os.MkdirTemp(b.scratch, "eslint"))}
	init := []string{"init", "npm:eslint@" + old}
	for _, plugin := range plugins {
		init = append(init, "--with="+plugin)
	}
	b.nodewheel(original, init...)
	copied := func() app {
		dir := get(os.MkdirTemp(b.scratch, "eslint"))
		b.run(original.dir, "cp", "-a", ".", dir)
		return app{dir: dir}
	}
	updated := copied()
	b.nodewheel(updated, "update", next)
	ours = func() sample { return b.nodewheel(copied(), "update", next) }
	return ours, func() sample {
		a := copied()
		b.run(updated.dir, "cp", "package.json", a.dir)
		if len(plugins) > 0 { // Their old versions would hold the tool's.
			must(os.Remove(filepath.Join(a.dir, "package-lock.json")))
		}
		return b.run(a.dir, proc.PathWith(filepath.Dir(b.node)), "npm", "install", "--package-lock-only", "--no-audit", "--no-fund")
	}
}

// smokes installs and starts an app's wheel. By hand nothing is checked first, and nothing is removed afterwards.
func (b *bench) smokes(a app) (ours, byHand func() sample) {
	python := b.run(b.scratch, "python3", "-c", "import sys; print(sys.executable, end='')").output
	links := get(toolbox.NodeWheels())
	ours = func() sample {
		b.run(b.scratch, "sync")
		return b.run(a.dir, "PIP_NO_INDEX=1", "PIP_FIND_LINKS="+links, cache.DirEnv+"="+b.cacheDir, b.tool, "smoke", "--python="+python)
	}
	return ours, func() sample {
		dir := get(os.MkdirTemp(b.scratch, "uv"))
		// A new name is a wheel that uv has not seen, as after a build. It keeps Node's wheel in its cache.
		b.run(dir, "cp", a.wheel(), ".")
		b.run(dir, "sync")
		script := `"$0" venv --python "$1"; "$0" pip install --no-index --find-links "$2" ./*.whl; ".venv/bin/$3" --version`
		return b.run(dir, "UV_CACHE_DIR="+b.scratch+"/uv-cache", launcher.UnpackDirEnv+"="+dir+"/unpacked",
			"sh", "-ec", script, get(toolbox.PythonBin())+"/uv", python, links, a.name)
	}
}

// uploads sends a release for one target to an empty index on loopback.
func (b *bench) uploads() (ours, byMage, byHand func() sample) {
	a := app{dir: filepath.Join(b.scratch, "published")}
	b.run(b.scratch, "git", "clone", "--quiet", "hello", a.dir)
	must(toolbox.WriteFiles(a.dir, map[string]string{"nodewheel.toml": fmt.Sprintf("exe.targets = [%q]", b.host)}))
	b.commit(a)
	b.run(a.dir, "git", "remote", "remove", "origin")
	b.nodewheel(a, "tag", "1.0.0")
	b.nodewheel(a, "build")
	upload := func(dir, urlFlag string, line ...string) func() sample {
		return func() sample {
			address, stop, err := toolbox.StartIndex(get(os.MkdirTemp(b.scratch, "index")))
			must(err)
			defer stop()
			login := []string{"TWINE_USERNAME=" + toolbox.IndexUser, "TWINE_PASSWORD=" + toolbox.IndexPassword}
			return b.run(dir, slices.Concat(login, line, []string{urlFlag + "=" + address})...)
		}
	}
	return upload(a.dir, "--repository-url", b.tool, "publish"),
		upload(toolbox.Root(), "-repositoryURL", "go", "tool", "mage", "publish", "-project="+a.dir),
		upload(a.dir, "--repository-url", get(toolbox.PythonBin())+"/twine", "upload", "--disable-progress-bar", a.wheel())
}
