package publish

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/internal/suggest"
	"nodewheel/wheel/metadata"
)

// A Wheel is an audited file of the release.
type Wheel struct {
	Path       string
	Size       int64
	SHA256     string
	Metadata   metadata.Core
	Provenance *metadata.Provenance // nil in a wheel that nodewheel did not build

	attestations string // the JSON list to upload with it, or ""
}

func (w Wheel) name() string { return filepath.Base(w.Path) }

// checkOrigin holds every wheel to the tagged commit.
func checkOrigin(wheels []Wheel, tag, commit string) error {
	var faults []string
	for _, wheel := range wheels {
		switch origin := wheel.Provenance; {
		case origin == nil:
			faults = append(faults, wheel.name()+" was not built by nodewheel")
		case origin.Commit == "":
			faults = append(faults, wheel.name()+" was built outside a git repository")
		case origin.Commit != commit:
			faults = append(faults, fmt.Sprintf("%s was built from commit %.8s", wheel.name(), origin.Commit))
		case !origin.Clean:
			faults = append(faults, wheel.name()+" was built with uncommitted changes, "+
				"or around another commit's executable")
		}
	}
	if len(faults) > 0 {
		return fmt.Errorf("every wheel must be built from %s (commit %.8s) with a clean tree; "+
			"check out the tag and build again:\n  %s", tag, commit, strings.Join(faults, "\n  "))
	}
	return nil
}

// byProject groups the wheels so that each project follows those that it pins: the runtime first, the SDKs last.
func byProject(wheels []Wheel) ([][]Wheel, error) {
	grouped := map[string][]Wheel{}
	byName := func(a, b Wheel) int { return strings.Compare(a.name(), b.name()) }
	for _, wheel := range slices.SortedFunc(slices.Values(wheels), byName) {
		project := metadata.NormalizeName(wheel.Metadata.Name)
		grouped[project] = append(grouped[project], wheel)
	}
	if len(grouped) == 0 {
		return nil, errors.New("there are no wheels to publish")
	}
	pins := map[string][]string{}
	for project, wheels := range grouped {
		pins[project] = wheels[0].Provenance.Pins
	}
	var ordered [][]Wheel
	for _, project := range Order(pins) {
		ordered = append(ordered, grouped[project])
	}
	return ordered, nil
}

// Order lists projects, by their normalized names, so that each follows those of them that it requires.
func Order(requires map[string][]string) (ordered []string) {
	waiting := slices.Sorted(maps.Keys(requires))
	for len(waiting) > 0 {
		next := slices.IndexFunc(waiting, func(project string) bool {
			return !slices.ContainsFunc(waiting, func(other string) bool {
				return other != project && isAmong(other, requires[project])
			})
		})
		// SDKs that pin each other have no right order. The runtime pins nothing, so it has gone by then.
		next = max(next, 0)
		ordered = append(ordered, metadata.NormalizeName(waiting[next]))
		waiting = slices.Delete(waiting, next, next+1)
	}
	return ordered
}

// chosen keeps the named projects, or all if none is named.
func chosen(projects [][]Wheel, names []string) ([][]Wheel, error) {
	var all []string
	for _, wheels := range projects {
		all = append(all, wheels[0].Metadata.Name)
	}
	for _, name := range names {
		if !isAmong(name, all) {
			return nil, fmt.Errorf("--only names %q%s, but this release's projects are: %s",
				name, suggest.Hint(name, all), strings.Join(all, ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(projects), func(wheels []Wheel) bool {
		return len(names) > 0 && !isAmong(wheels[0].Metadata.Name, names)
	}), nil
}

func isAmong(project string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return metadata.SameName(name, project) })
}
