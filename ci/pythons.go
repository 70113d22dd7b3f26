package ci

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"nodewheel/exe/target"
	"nodewheel/wheel/metadata"
)

// Minor versions of Python 3.
const (
	firstPython             = 9 // nothing older runs on every runner
	firstWindowsARM64Python = 11
	containerPython         = 13 // a manylinux image drops a Python some time after its end of life
	releasedPython          = 14 // the newest that every runner is known to have
	lastPython              = 99 // a range that reaches it has no upper bound
)

// lastInstaller is, by minor version, the last patch release that python.org built for Windows and macOS. Later ones
// are source only, and setup-python has them for Linux alone.
var lastInstaller = map[int]int{9: 13, 10: 11, 11: 9, 12: 10}

// Pythons are those to try a wheel with, as setup-python spells them: 3.x is its newest.
type Pythons struct{ Oldest, Newest, Contained string }

// PythonsFor gives the ends of what a platform's runner has and all the ranges allow.
func PythonsFor(platform target.Platform, ranges []string) (Pythons, error) {
	var clauses []metadata.Specifier
	for _, text := range ranges {
		more, err := metadata.ParseSpecifiers(text)
		if err != nil {
			return Pythons{}, err
		}
		clauses = append(clauses, more...)
	}
	var found Pythons
	first := firstPython
	if platform == target.WindowsARM64 {
		first = firstWindowsARM64Python
	}
	for minor := first; minor <= lastPython; minor++ {
		python := onRunner(platform, minor)
		if slices.ContainsFunc(clauses, func(clause metadata.Specifier) bool { return !allows(clause, python) }) {
			continue
		}
		name := fmt.Sprint("3.", minor)
		if found.Oldest == "" {
			found = Pythons{Oldest: name, Newest: name, Contained: name}
		}
		if minor <= containerPython {
			found.Contained = name
		}
		if minor <= releasedPython {
			found.Newest = name
		}
		if minor == lastPython {
			found.Newest = "3.x"
		}
	}
	if found.Oldest == "" {
		return found, fmt.Errorf("the runner for %s has no Python from 3.%d on that suits every wheel (%s), "+
			"so no smoke test could run; widen their requires-python", platform, first, strings.Join(ranges, "; "))
	}
	return found, nil
}

// onRunner is the release of Python 3.minor that a runner installs: the latest that it can have.
func onRunner(platform target.Platform, minor int) []int {
	patch, isFinal := lastInstaller[minor]
	if platform.OS == target.Linux || !isFinal {
		patch = math.MaxInt
	}
	return []int{3, minor, patch}
}

// allows reports whether a clause of Requires-Python admits a release, given as major, minor and patch.
func allows(clause metadata.Specifier, python []int) bool {
	var written []int
	for part := range strings.SplitSeq(clause.Version, ".") {
		number, err := strconv.Atoi(part)
		if err == nil && len(written) < len(python) {
			written = append(written, number)
		}
	}
	bound := make([]int, len(python))
	copy(bound, written)
	order := slices.Compare(python, bound)
	within := func(prefix []int) bool { return slices.Equal(python[:len(prefix)], prefix) }
	equal := order == 0 || strings.HasSuffix(clause.Version, ".*") && within(written)
	switch clause.Operator {
	case ">":
		return order > 0
	case ">=":
		return order >= 0
	case "<":
		return order < 0
	case "<=":
		return order <= 0
	case "~=":
		return order >= 0 && within(written[:max(len(written)-1, 0)])
	case "!=":
		return !equal
	}
	return equal
}
