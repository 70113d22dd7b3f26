package bench

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"nodewheel/internal/testkit/toolbox"
)

// timeStarts measures --version, in each contender that can run it.
func (b *bench) timeStarts(all []contender) {
	var starters []*contender
	for i := range all {
		c := &all[i]
		c.works = "no"
		if c.command == nil {
			continue
		}
		if _, err := try(b.ctx, b.scratch, b.start(c, "later", "--version")...); err == nil {
			c.works, starters = "yes", append(starters, c)
		}
	}
	b.run(b.scratch, "sync")
	for i, s := range each(51, starters, func(c *contender) sample { return b.run(b.scratch, b.start(c, "later", "--version")...) }) {
		starters[i].later = s
	}
	starters = slices.DeleteFunc(starters, func(c *contender) bool { return c.unpackEnv == "" })
	var steps []func() sample
	for _, c := range starters {
		steps = append(steps, func() sample { return b.firstRun(c, false) }, func() sample { return b.firstRun(c, true) })
	}
	samples := medians(15, steps...)
	for i, c := range starters {
		c.first, c.second = samples[2*i], samples[2*i+1]
	}
}

// timeTurns runs the harness's checks, and measures an agent turn in each contender that completes one.
func (b *bench) timeTurns(all []contender) {
	var turners []*contender
	for i := range all {
		c := &all[i]
		if c.name == npxPeer {
			c.works = "" // It is here for its start-up time. The app that it starts is plain Node's.
		}
		if c.command == nil || c.name == npxPeer {
			continue
		}
		checked, _ := try(b.ctx, b.scratch, b.check(c)...)
		c.works = regexp.MustCompile(`(\d) passed`).FindStringSubmatch(checked.output)[1] + "/7"
		if turnTime.MatchString(checked.output) {
			turners = append(turners, c)
		}
	}
	for i, s := range each(15, turners, b.turn) {
		turners[i].turn = s
	}
}

func each(n int, contenders []*contender, measure func(*contender) sample) []sample {
	var steps []func() sample
	for _, c := range contenders {
		steps = append(steps, func() sample { return measure(c) })
	}
	return medians(n, steps...)
}

// start is the command that runs a contender, with its unpacked files in the named folder.
func (b *bench) start(c *contender, folder string, args ...string) []string {
	return slices.Concat(b.environment(c, folder), c.command, args)
}

func (b *bench) environment(c *contender, folder string) []string {
	if c.unpackEnv == "" {
		return c.env
	}
	return append([]string{c.unpackEnv + "=" + filepath.Join(b.scratch, folder)}, c.env...)
}

// firstRun takes a new folder each time: ext4 is slow to reuse the inodes of files just deleted.
// With afterAnother, one of our apps has unpacked the same Node there.
func (b *bench) firstRun(c *contender, afterAnother bool) sample {
	folder := filepath.Base(get(os.MkdirTemp(b.scratch, "first")))
	if afterAnother {
		if c.name != released && c.name != development {
			return sample{}
		}
		b.run(b.scratch, append(b.environment(c, folder), b.hello)...)
	}
	b.run(b.scratch, "sync")
	return b.run(b.scratch, b.start(c, folder, "--version")...)
}

func (b *bench) check(c *contender, flags ...string) []string {
	path := "PATH=" + get(toolbox.NodeModules()) + "/.bin:" + filepath.Dir(b.node) + ":" + os.Getenv("PATH")
	script := []string{path, "python3", filepath.Join(toolbox.Root(), "internal/testkit/toolbox/check_harness.py")}
	return slices.Concat(b.environment(c, "later"), script, flags, c.command)
}

var turnTime = regexp.MustCompile(`ok +turn +([\d.]+) s`)

func (b *bench) turn(c *contender) sample {
	checked := b.run(b.scratch, b.check(c, "--only", "turn")...)
	return sample{seconds: get(strconv.ParseFloat(turnTime.FindStringSubmatch(checked.output)[1], 64))}
}
