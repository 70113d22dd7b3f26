package pyproject

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"nodewheel/internal/textfile"
	"nodewheel/wheel/backend"
)

const hatchlingBackend = "hatchling.build"

// buildSystem fills in what a project leaves unsaid, as installers do. The exception is a project
// with hatchling's settings, which setuptools would ignore.
func buildSystem(stated backend.System, tool table) backend.System {
	switch {
	case stated.Backend != "":
	case len(stated.Requires) == 0 && tool.at("hatch", "build") != nil:
		stated.Backend, stated.Requires = hatchlingBackend, []string{"hatchling"}
	default:
		stated.Backend, stated.Requires = "setuptools.build_meta:__legacy__", append(stated.Requires, "setuptools")
	}
	return stated
}

// isStatic reports whether a [project] table holds all the metadata, in the standard's form.
// The version need not be there, since the release gives it.
func isStatic(project table) bool {
	isVersion := func(key string) bool { return key == "version" }
	dynamic := slices.DeleteFunc(project.list("dynamic"), isVersion)
	return project != nil && len(dynamic) == 0 && project.at("license-files") == nil
}

var (
	nameInSetupCfg = regexp.MustCompile(`(?ms)^\[metadata\][^\[]*?^name *[=:] *([\w.-]+)\s*$`)
	nameInSetupPy  = regexp.MustCompile(`\bsetup\(\s*name *= *["']([\w.-]+)["']\s*[,)]`)
)

// leaveToBackend keeps the little that commands need which build no wheel: the name, to check and
// publish, the requirements, to develop against, and the Pythons that a pipeline may test on.
func (p *Project) leaveToBackend(system backend.System, raw table) {
	project := raw.at("project")
	p.Backend = &system
	p.Core.Name = cmp.Or(project.text("name"), raw.at("tool", "poetry").text("name"),
		p.search("setup.cfg", nameInSetupCfg), p.search("setup.py", nameInSetupPy))
	p.Core.RequiresDist, p.Core.RequiresPython = project.list("dependencies"), project.text("requires-python")
	inPoetrysTable := project["dependencies"] == nil && raw.at("tool", "poetry", "dependencies") != nil
	p.HidesRequirements = project == nil || slices.Contains(project.list("dynamic"), "dependencies") || inPoetrysTable
	// A file that is not there yet ships nothing, so the layout is only where to look for a module.
	p.selectByLayout()
}

func (p *Project) search(file string, pattern *regexp.Regexp) string {
	text, _ := textfile.Read(p.path(file)) // most projects have no such file
	if match := pattern.FindSubmatch(text); match != nil {
		return string(match[1])
	}
	return ""
}

// A table is TOML whose shape is not ours to judge.
type table map[string]any

// at is the table at a path of keys, or nil.
func (t table) at(keys ...string) table {
	for _, key := range keys {
		t, _ = t[key].(map[string]any)
	}
	return t
}

func (t table) text(key string) string {
	text, _ := t[key].(string)
	return text
}

func (t table) list(key string) (texts []string) {
	items, _ := t[key].([]any)
	for _, item := range items {
		texts = append(texts, fmt.Sprint(item))
	}
	return texts
}
