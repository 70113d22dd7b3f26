package ci

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"nodewheel/wheel/metadata"
)

// The minor versions of Python 3 to choose from. Nothing older runs on every runner, and a
// range that reaches the last has no upper bound.
const (
	firstPython = 9
	lastPython  = 99
)

// containerPython is preferred in a manylinux image, which drops a Python some time after its end of life.
const containerPython = 13

// Pythons gives the ends of what all the ranges allow, as setup-python spells them (3.x is its newest),
// and the one to use in a container.
func Pythons(ranges []string) (oldest, newest, contained string, err error) {
	var clauses []metadata.Specifier
	for _, text := range ranges {
		more, err := metadata.ParseSpecifiers(text)
		if err != nil {
			return "", "", "", err
		}
		clauses = append(clauses, more...)
	}
	for minor := firstPython; minor <= lastPython; minor++ {
		if slices.ContainsFunc(clauses, func(clause metadata.Specifier) bool { return !allows(clause, minor) }) {
			continue
		}
		if newest = fmt.Sprint("3.", minor); oldest == "" {
			oldest = newest
		}
		if minor <= containerPython || contained == "" {
			contained = newest
		}
		if minor == lastPython {
			newest = "3.x"
		}
	}
	if oldest == "" {
		return "", "", "", fmt.Errorf("no Python from 3.%d on suits every wheel (%s); widen their requires-python",
			firstPython, strings.Join(ranges, "; "))
	}
	return oldest, newest, contained, nil
}

// allows judges the latest patch release of Python 3.minor, which is the one that a runner installs.
func allows(clause metadata.Specifier, minor int) bool {
	python := []int{3, minor, math.MaxInt}
	var bound []int
	for part := range strings.SplitSeq(clause.Version, ".") {
		if number, err := strconv.Atoi(part); err == nil && len(bound) < len(python) {
			bound = append(bound, number)
		}
	}
	above := slices.Compare(python, bound) > 0
	within := func(prefix []int) bool { return slices.Equal(python[:len(prefix)], prefix) }
	equal := strings.HasSuffix(clause.Version, ".*") && within(bound)
	switch clause.Operator {
	case ">", ">=":
		return above
	case "<", "<=":
		return !above
	case "~=":
		return above && within(bound[:max(len(bound)-1, 0)])
	case "!=":
		return !equal
	}
	return equal
}
