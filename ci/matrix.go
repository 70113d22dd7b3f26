package ci

import (
	"fmt"
	"strings"

	"nodewheel/exe/target"
)

// A Matrix lists the runs of one job, in the form that a workflow's fromJSON takes.
type Matrix struct {
	Include []map[string]string `json:"include"`
}

// BuildMatrix gives each target a runner of its own platform.
func BuildMatrix(platforms []target.Platform, nodeMajor int) Matrix {
	var m Matrix
	for _, p := range platforms {
		m.Include = append(m.Include, map[string]string{"target": p.Target(nodeMajor), "runner": p.Runner})
	}
	return m
}

// A Runtime is a wheel to try.
type Runtime struct {
	Platform target.Platform
	Tag      string // its platform tag
}

// SmokeMatrix tries each wheel on its platform with the oldest and the newest Python that every
// Requires-Python allows, and on Linux also in its manylinux container. A wheel for musl is tried in a musllinux
// container alone.
func SmokeMatrix(wheels []Runtime, requiresPython []string) (Matrix, error) {
	var m Matrix
	for _, wheel := range wheels {
		pythons, err := PythonsFor(wheel.Platform, requiresPython)
		if err != nil {
			return Matrix{}, err
		}
		add := func(python, container, where string) map[string]string {
			// On a runner, setup-python has put the right one first, and Windows has no python3.N.
			interpreter := "python"
			if container != "" {
				interpreter += python
			}
			run := map[string]string{
				"name": fmt.Sprintf("%s, Python %s", where, python), "platform": wheel.Platform.String(),
				"runner": smokeRunner(wheel), "container": container,
				"python": python, "interpreter": interpreter, "tool": ToolName(wheel.Platform),
			}
			m.Include = append(m.Include, run)
			return run
		}
		if wheel.Platform.Libc == target.Musl {
			// This is no "container": GitHub's actions cannot run in one with musl on arm64, so the job starts it itself.
			run := add(pythons.Contained, "", wheel.Platform.WheelTag)
			run["image"] = MuslImage(wheel.Platform)
			continue
		}
		add(pythons.Oldest, "", wheel.Platform.String())
		if pythons.Newest != pythons.Oldest {
			add(pythons.Newest, "", wheel.Platform.String())
		}
		image := manylinuxImage(wheel)
		if image != "" {
			add(pythons.Contained, "quay.io/pypa/"+image, image)
		}
	}
	return m, nil
}

// MuslImage has Pythons for musl, each named like python3.13.
func MuslImage(p target.Platform) string { return "quay.io/pypa/" + p.WheelTag }

// smokeRunner is the usual runner, unless the wheel asks for a later macOS than that has.
func smokeRunner(wheel Runtime) string {
	if strings.HasPrefix(wheel.Tag, "macosx_26_") {
		return strings.Replace(wheel.Platform.Runner, "15", "26", 1)
	}
	return wheel.Platform.Runner
}

// manylinuxImage is the oldest image that a wheel installs in. Not every tag has one, and GitHub's
// actions run in none older than 2.28. Past the last, the runner itself is the nearest system.
func manylinuxImage(wheel Runtime) string {
	var glibc int
	if _, err := fmt.Sscanf(strings.ReplaceAll(wheel.Tag, "_", " "), "manylinux 2 %d", &glibc); err != nil {
		return ""
	}
	for _, image := range []int{28, 34} {
		if glibc <= image {
			return fmt.Sprintf("manylinux_2_%d_%s", image, wheel.Platform.WheelArch)
		}
	}
	return ""
}
