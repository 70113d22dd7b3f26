package closure

import "fmt"

// findings are what the user is told.
type findings struct {
	notes    []string
	problems []error // each stops the build, but not the search, so that the user learns of them all at once
}

func (f *findings) notef(format string, args ...any) {
	f.notes = append(f.notes, fmt.Sprintf(format, args...))
}

func (f *findings) refuse(err error) {
	if err != nil {
		f.problems = append(f.problems, err)
	}
}

func (f *findings) merge(more findings) {
	f.notes, f.problems = append(f.notes, more.notes...), append(f.problems, more.problems...)
}

// ask stops the build until the user has said whether the named files ship.
func (f *findings) ask(doubt string, names ...string) {
	f.problems = append(f.problems, fmt.Errorf(
		"%s. Add one of these under [app] in nodewheel.toml:\n  to ship:      %s\n  to leave out: %s",
		doubt, configLine("include", names...), configLine("exclude", names...)))
}
