package exe

import (
	"strings"
	"testing"

	"nodewheel/exe/closure"
)

func TestWhichAppsAvoidDotFolders(t *testing.T) {
	const own, tool = "cli.js", "node_modules/tool/cli.js"
	for name, c := range map[string]struct {
		user, dependency, version, entry string
		setting                          *bool
		want, isSaid                     bool
	}{
		"Express 5":                {".", "express", "5.1.0", own, nil, true, true},
		"Express 4":                {".", "express", "4.21.2", own, nil, false, false},
		"a matcher in a workspace": {"packages/lib", "picomatch", "4.0.3", own, nil, true, true},
		"a dependency's matcher":   {"node_modules/tool", "picomatch", "4.0.3", tool, nil, false, false},
		"a wrapped matcher":        {".", "glob", "11.0.3", "node_modules/glob/cli.js", nil, false, false},
		"turned off":               {".", "express", "5.1.0", own, new(false), false, false},
		"turned on":                {".", "ms", "2.1.3", tool, new(true), true, false},
	} {
		at := "node_modules/" + c.dependency
		files := &closure.Closure{AppDir: ".", Files: []closure.File{{Path: c.entry}}, Packages: []closure.Package{
			{Path: c.user, Own: !strings.HasPrefix(c.user, "node_modules"), Dependencies: []string{at}},
			{Path: at, Name: c.dependency, Version: c.version},
		}}
		got, why := avoidsDots(App{Commands: []Command{{Entry: c.entry}}, AvoidDotFolders: c.setting}, files)
		if got != c.want || strings.Contains(why, c.dependency) != c.isSaid {
			t.Errorf("%s: got %v, %q", name, got, why)
		}
	}
}
