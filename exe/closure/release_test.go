package closure_test

import (
	"cmp"
	"maps"
	"strings"
	"testing"

	"nodewheel/exe/closure"
	"nodewheel/exe/target"
	"nodewheel/internal/testkit/registry"
	"nodewheel/internal/testkit/toolbox"
)

// A release holds each locked package and the work of each allowed script. A development build does without.
func TestAReleaseHoldsWhatTheLockFileHas(t *testing.T) {
	r := registry.New(t)
	r.Use()
	r.Publish(`{"name": "extra", "version": "1.0.0"}`, nil)
	r.Publish(`{"name": "for-old-node", "version": "1.0.0", "engines": {"node": "<10"}}`, nil)
	r.Publish(`{"name": "mac-helper", "version": "1.0.0", "os": ["darwin"], "scripts": {"postinstall": "x"}}`, nil)
	for name, c := range map[string]struct {
		optional, fields string
		more             files
		exclude          []string
		platform         target.Platform
		refusal          string
	}{
		"an optional package failed":      {optional: "extra", refusal: "the install left out extra@1.0.0"},
		"and cannot be downloaded either": {optional: "unpublished", refusal: "the install left out unpublished@1.0.0"},
		"the app does without it":         {optional: "extra", exclude: []string{"node_modules/extra"}},
		"the commit omits it":             {optional: "extra", more: files{".npmrc": "omit=optional"}},
		"it is for another Node":          {optional: "for-old-node"},
		"its script cannot run here": {
			optional: "mac-helper", fields: `, "allowScripts": {"mac-helper": true}`, platform: macARM64,
			refusal: "mac-helper@1.0.0 cannot run for macos-arm64",
		},
		"that script is refused":    {optional: "mac-helper", fields: `, "allowScripts": {"mac-helper": false}`, platform: macARM64},
		"the commit runs no script": {optional: "mac-helper", more: files{".npmrc": "ignore-scripts=true"}, platform: macARM64},
	} {
		t.Run(name, func(t *testing.T) {
			platforms := map[string]string{"mac-helper": `, "os": ["darwin"]`}[c.optional]
			all := files{
				"package.json": `{"optionalDependencies": {"` + c.optional + `": "1.0.0"}` + c.fields + `}`,
				"package-lock.json": `{"lockfileVersion": 3, "packages": {"": {"optionalDependencies": {"` + c.optional + `": "1.0.0"}},
					"node_modules/` + c.optional + `": {"version": "1.0.0"` + platforms + `}}}`,
			}
			maps.Copy(all, c.more)
			app := closure.App{Dir: tree(t, all), Exclude: c.exclude}
			toolbox.Run(t, app.Dir, "sh", "-ec", "git init -q; git add .; git commit -qm first")
			platform, cache := cmp.Or(c.platform, linuxX64), openCache(t)
			_, err := closureOf(t, cache, app, platform)
			must(t, err)
			app.Fresh = true
			_, err = closureOf(t, cache, app, platform)
			if (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("got %v, want %q", err, c.refusal)
			}
		})
	}
}
