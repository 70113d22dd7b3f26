package closure_test

import (
	"maps"
	"testing"

	"nodewheel/exe/closure"
)

func TestUndeclaredImports(t *testing.T) {
	installed := files{
		"package.json":       `{"workspaces":["p/*"],"dependencies":{"rooted":"1","unused":"1"},"devDependencies":{"dev":"1"}}`,
		".gitignore":         "node_modules\ndist\nlocal.json",
		"p/app/package.json": `{"name":"app","bin":"a.js","files":["lazy"]}`, "p/app/b.js": "", "p/app/local.json": "", "p/app/.env": "",
		"p/lib/package.json": `{"name":"lib","main":"m"}`, "p/lib/m.js": `require("@s/deep/x")`, "p/lib/dist/i.js": "", "node_modules/lib": "-> ../p/lib",
		"util/x.js": `import "./y.js"`, "util/y.js": "", "util/z.js": "",
		"node_modules/rooted/package.json": `{"dependencies":{"below":"1"}}`,
	}
	for _, name := range []string{"below", "unused", "dev", "events", "@s/deep"} {
		installed["node_modules/"+name+"/package.json"] = `{}`
	}
	with := func(code string, more files) files {
		all := maps.Clone(installed)
		all["p/app/a.js"] = code
		maps.Copy(all, more)
		return all
	}
	app := closure.App{Dir: "p/app"}
	const bare, rooted = "p/app/a.js p/app/package.json", "node_modules/below/package.json node_modules/rooted/package.json "
	outside := files{"app/package.json": `{"bin":{"a":"a.js"}}`, "app/a.js": `require('../x')`, "x.js": ""}
	runScenarios(t, []scenario{
		{name: "the root's dependency", files: with(`import x from"rooted/x"`, nil), app: app, want: rooted + bare},
		{
			name:  "one named in code that is loaded later",
			files: with("", files{"p/app/lazy/c.js": `use({plugin: 'rooted'})`}),
			app:   app,
			want:  rooted + "p/app/a.js p/app/lazy/c.js p/app/package.json",
		},
		{name: "a sibling, and what it imports", files: with(`await import('lib')`, files{"p/lib/package.json": `{"main":"m","files":[]}`}), app: app,
			want: "node_modules/@s/deep/package.json node_modules/lib->../p/lib " + bare + " p/lib/m.js p/lib/package.json"},
		{
			name:  "a sibling by its path",
			files: with(`require('../lib')`, nil),
			app:   app,
			want:  "node_modules/@s/deep/package.json " + bare + " p/lib/m.js p/lib/package.json",
		},
		{
			name:  "files of the project",
			files: with(`require('../../util/x'); require("./b")`, nil),
			app:   app,
			want:  "p/app/a.js p/app/b.js p/app/package.json package.json util/x.js util/y.js",
		},
		{
			name: "what is not loaded",
			files: with("// require('./b')\n/** @type {import('lib')} */\nimport type {A} from 'below'\n"+
				"require('events'), require('dev'), require('absent'), require('./absent'), require('./.env')", nil),
			app:  app,
			want: bare,
		},
		{name: "the root's dependency in a comment or a sentence", files: with(`x = "try 'rooted'" // 'rooted'`, nil), app: app, want: bare},
		{name: "a name that is a URL", files: with(`import "./%62.js?v=1"`, nil), app: app, want: "p/app/a.js p/app/b.js p/app/package.json"},
		{
			name:  "excluded",
			files: with(`require('../../util/x'), require('rooted')`, nil),
			app:   closure.App{Dir: "p/app", Exclude: []string{"../../util", "../../package.json", "node_modules/rooted"}},
			want:  bare,
		},
		{
			name:  "ignored files",
			files: with(`require('./local.json'), require('../lib/dist/i')`, nil),
			app:   app,
			git:   true,
			fails: []string{"a.js imports local.json, which git ignores", `include = ["local.json", "../lib/dist/**"]`},
		},
		{
			name:  "the answer",
			files: with(`require('./local.json'), require('../lib/dist/i')`, nil),
			app:   closure.App{Dir: "p/app", Include: []string{"../lib/dist/**"}, Exclude: []string{"local.json"}},
			want:  bare + " p/lib/dist/i.js p/lib/package.json",
		},
		{name: "outside the project", files: outside, app: closure.App{Dir: "app"}, fails: []string{"outside the project", `include = ["../x.js"]`}},
		{name: "outside, and included", files: outside, app: closure.App{Dir: "app", Include: []string{"../x.js"}}, want: "app/a.js app/package.json x.js"},
	})
}
