package closure_test

import (
	"testing"

	"nodewheel/exe/closure"
)

const key = "-----BEGIN EC " + "PRIVATE KEY-----\nAAAA\n"

func TestOwnFiles(t *testing.T) {
	ignoring := files{
		"package.json": `{"name":"app","bin":"dist/cli/a.js"}`, ".gitignore": "dist\n*.log\ncoverage\n.env\nenv\ngen/\nlocal.json\n",
		"dist/cli/a.js": "", "dist/coverage/b.js": "", "dist/a.tsbuildinfo": "", "dist/node_modules/x/i.js": "", "src/a.ts": "",
		"x.log": "", "coverage/i.html": "", ".env": "", "env/pyvenv.cfg": "", "gen/client.js": "", "local.json": "",
	}
	decided := closure.App{Include: []string{"gen/**"}, Exclude: []string{"local.json"}}
	shipped := ".gitignore dist/cli/a.js dist/coverage/b.js dist/node_modules/x/i.js gen/client.js package.json src/a.ts"
	secrets := files{
		"package.json": `{"files":["**"]}`, ".env": "", "c/.env.production": "", ".env.example": "", ".npmrc": "", ".git/config": "",
		"c/tls.pem": key, "c/ca.pem": "-----BEGIN CERTIFICATE-----", "c/account.json": `{"k":"-----BEGIN ` + `PRIVATE KEY-----\nAAAA"}`,
		"c/id_rsa":     "",
		".env~":        "",
		".env_prod":    "",
		".envrc.local": "",
		".npmrc.bak":   "",
		"c/k.der":      "0w\x02\x01\x01",
		"parse.js":     "`" + key + "`",
		"innocent":     "-> .env",
	}
	outside := files{"app/package.json": `{}`, "app/data": "-> ../data", "data/a": "", "data/.env": ""}
	runScenarios(t, []scenario{
		{name: "files, as npm reads it", files: files{
			"package.json": `{"main":"m","bin":{"a":"./b/a.js"},"files":["./lib/","*.txt","types/*.d.ts",".well-known","!*.test.js","!lib/private"]}`,
			".gitignore":   "lib",
			"m.js":         "",
			"b/a.js":       "",
			"b/other.js":   "",
			"README.md":    "",
			"LICENSE":      "",
			"a.txt":        "",
			"src/b.txt":    "",
			"types/a.d.ts": "",
			"types/a.ts":   "",
			"lib/a.js":     "", "lib/a.js.map": "", "lib/x/a.test.js": "", "lib/private/a": "", "lib/empty/": "", "empty/": "", ".well-known/a": "",
		}, git: true, want: ".well-known/a LICENSE README.md a.txt b/a.js lib/a.js lib/a.js.map lib/empty/ m.js package.json types/a.d.ts"},
		{
			name:  "an ignored file is a question",
			files: ignoring,
			git:   true,
			fails: []string{`include = ["gen/**", "local.json"]`, `exclude = ["gen/**", "local.json"]`},
		},
		{name: "the answer settles it", files: ignoring, git: true, app: decided, want: shipped},
		{name: "alike without a repository", files: ignoring, app: decided, want: shipped},
		{name: "a nested .gitignore without a repository", files: files{"package.json": `{}`, "a/.gitignore": "b", "a/b": ""}, fails: []string{`["a/b"]`}},
		{name: "a repository that ignores the app", files: files{".gitignore": "tmp", "tmp/app/package.json": `{}`, "tmp/app/a": ""},
			git: true, app: closure.App{Dir: "tmp/app"}, want: "a package.json"},
		{name: "an app that its repository names", files: files{".gitignore": "app", "app/package.json": `{}`, "app/a": ""},
			git: true, app: closure.App{Dir: "app"}, want: "a package.json"},
		{name: "the repository's rules reach down", files: files{".gitignore": "*.db", "app/package.json": `{}`, "app/[a].db": ""},
			git: true, app: closure.App{Dir: "app"}, fails: []string{`["\\[a\\].db"]`}},
		{
			name: "build output beside a tracked file",
			files: files{
				"package.json":  `{"name":"app","bin":"dist/a.js"}`,
				".gitignore":    "dist/*\n!dist/.gitkeep",
				"dist/.gitkeep": "",
				"dist/a.js":     "",
				"dist/b/c.js":   "",
			},
			git: true,
			has: []string{"dist/b/c.js"},
		},
		{name: "secrets", files: secrets, want: ".env.example c/ca.pem package.json parse.js"},
		{
			name:  "a folder does not name its secrets",
			files: secrets,
			app:   closure.App{Include: []string{"c/**", "**"}},
			want:  ".env.example c/ca.pem package.json parse.js",
		},
		{
			name:  "named secrets",
			files: secrets,
			app:   closure.App{Include: []string{".env", "c/*.pem"}},
			has:   []string{".env", "c/tls.pem", "innocent->.env"},
			not:   []string{"c/id_rsa"},
		},
		{
			name:  "our own files",
			files: files{"package.json": `{}`, "nodewheel.toml": "", "py/a.py": "", "dist-exe/a": "", "out/release.json": "", "out/SHA256SUMS": ""},
			app:   closure.App{Omit: []string{"nodewheel.toml", "py"}},
			want:  "package.json",
		},
		{
			name: "wheels among the build output",
			files: files{
				"package.json":      `{"main":"dist/a.js","files":["dist"]}`,
				"dist/a.js":         "",
				"dist/a.whl":        "",
				"dist/release.json": "",
				"dist/SHA256SUMS":   "",
			},
			want: "dist/a.js package.json",
		},
		{
			name:  "wheels among the app's assets",
			files: files{"package.json": `{}`, "a/logo": "", "a/.gitignore": "/.nodewheel-stage/\n/.gitignore\n/*.whl", "a/a.whl": "", "b/its-own.whl": ""},
			git:   true,
			want:  "a/logo b/its-own.whl package.json",
		},
		{name: "a broad exclude spares licences", files: files{"package.json": `{}`, "LICENSE.md": "", "README.md": "", "NOTICE.md": ""},
			app: closure.App{Exclude: []string{"**/*.md", "NOTICE.md"}}, want: "LICENSE.md package.json"},
		{name: "exclude beats include", files: files{"package.json": `{"files":[]}`, "a/b.map": "", "a/b.js": "", "node_modules/x/a/c.js": ""},
			app: closure.App{Include: []string{"**/a/*"}, Exclude: []string{"**/*.map"}}, want: "a/b.js package.json"},
		{
			name: "links",
			files: files{
				"package.json": `{"files":["l"]}`,
				"l/abs":        "-> $DIR/l/a",
				"l/a":          "",
				"l/gone":       "-> nowhere",
				"l/loop":       "-> loop",
				"l/up":         "-> ..",
				"l/d":          "-> ../util",
				"util/s":       "",
				"other":        "",
			},
			want: "l/a l/abs->a l/d->../util l/up->.. package.json util/s",
		},
		{name: "a link out of the project", files: outside, app: closure.App{Dir: "app"}, fails: []string{`include = ["data"]`, `exclude = ["data"]`}},
		{name: "its copy", files: outside, app: closure.App{Dir: "app", Include: []string{"data"}}, want: "data/a package.json"},
		{name: "case on Linux", files: files{"package.json": `{}`, "a": "", "A": ""}, want: "A a package.json"},
		{
			name:     "case on macOS",
			files:    files{"package.json": `{}`, "d/a": "", "d/A": ""},
			platform: macARM64,
			fails:    []string{"d/A and d/a", `exclude = ["d/a"]`},
		},
		{name: "accents on macOS", files: files{"package.json": `{}`, "\u00e9": "", "e\u0301": ""}, platform: macX64, fails: []string{"overwrite"}},
		{
			name:  "an excluded entry",
			files: files{"package.json": `{}`, "a.js": ""},
			app:   closure.App{Entries: []string{"a.js"}, Exclude: []string{"*.js"}},
			fails: []string{"a.js would not ship"},
		},
		{
			name:  "an unbuilt entry",
			files: files{"package.json": `{}`},
			app:   closure.App{Entries: []string{"dist/a.js"}},
			fails: []string{"build the app first"},
		},
	})
}

func TestDependencies(t *testing.T) {
	chain := files{
		"package.json":                `{"name":"app","dependencies":{"a":"1"}}`,
		"node_modules/a/package.json": `{"name":"a","version":"1.0.0","dependencies":{"b":"1"}}`,
	}
	locked := func(spec, entry, record string) files {
		return files{
			"package.json":                    `{"dependencies":{"a":"` + spec + `"}}`,
			"package-lock.json":               `{"packages":{"":{"dependencies":{"a":"^1"}}` + entry + `}}`,
			"node_modules/.package-lock.json": `{"packages":{"":{}` + record + `}}`,
			"node_modules/a/package.json":     `{"name":"a","version":"1.0.0"}`,
		}
	}
	a := `,"node_modules/a":{"version":"1.0.0","integrity":"sha512-A"}`
	runScenarios(t, []scenario{
		{name: "missing", files: chain, fails: []string{"app > a@1.0.0 > b", "npm install", `exclude = ["node_modules/b"]`}},
		{name: "missing and excluded", files: chain, app: closure.App{Exclude: []string{"node_modules/b"}}, want: "node_modules/a/package.json package.json"},
		{name: "as locked", files: locked("^1", a, a), has: []string{"node_modules/a/package.json"}},
		{name: "another version", files: locked("^1", `,"node_modules/a":{"version":"1.0.1"}`, ""), fails: []string{"a@1.0.0 is installed", "1.0.1", "npm ci"}},
		{name: "not locked", files: locked("^1", "", ""), fails: []string{"not in the lock file"}},
		{name: "another tarball", files: locked("^1", a, `,"node_modules/a":{"version":"1.0.0","integrity":"sha512-B"}`), fails: []string{"another tarball"}},
		{name: "a lock older than package.json", files: locked("^2", a, a), fails: []string{"asks for ^2", "npm install"}},
		{
			name: "generated code, caches and development tools",
			files: files{
				"package.json":                  `{"dependencies":{"a":"1"},"devDependencies":{"dev":"1"}}`,
				"node_modules/dev/package.json": `{"bin":{"dev":"d"}}`,
				"node_modules/dev/d":            "",
				"node_modules/a/package.json": `{"bin":{"a":"a.js"},"peerDependencies":{"dev":"1","absent":"1"},
					"peerDependenciesMeta":{"dev":{"optional":true}}}`,
				"node_modules/a/a.js":                  "",
				"node_modules/a/.env":                  "",
				"node_modules/.bin/a":                  "#!/bin/sh /home/test",
				"node_modules/.bin/dev":                "-> ../dev/d",
				"node_modules/.prisma/client/index.js": "", "node_modules/.cache/x": "", "node_modules/.vite/x": "",
			},
			want: "node_modules/.bin/a->../a/a.js node_modules/.prisma/client/index.js " +
				"node_modules/a/.env node_modules/a/a.js node_modules/a/package.json package.json",
		},
		{
			name:  "node_modules is a link",
			files: files{"app/package.json": `{"dependencies":{"a":"1"}}`, "app/node_modules": "-> ../store", "store/a/package.json": `{}`},
			app:   closure.App{Dir: "app"},
			want:  "node_modules/a/package.json package.json",
		},
		{name: "a stranger's node_modules above", files: files{"app/package.json": `{"dependencies":{"a":"1"}}`, "node_modules/a/package.json": `{}`},
			app: closure.App{Dir: "app"}, fails: []string{"a is not installed"}},
		{
			name: "a folder beside the app",
			files: files{
				"app/package.json": `{"dependencies":{"lib":"file:../lib"}}`, "app/node_modules/lib": "-> ../../lib",
				"lib/package.json": `{"dependencies":{"b":"1"}}`, "lib/.env": "", "lib/node_modules/b/package.json": `{}`, "unrelated": "",
			},
			app:  closure.App{Dir: "app"},
			want: "app/node_modules/lib->../../lib app/package.json lib/node_modules/b/package.json lib/package.json node_modules/lib->../lib",
		},
		{
			name:  "Plug'n'Play",
			files: files{"package.json": `{"dependencies":{"a":"1"}}`, ".pnp.cjs": "", "yarn.lock": "__metadata:"},
			fails: []string{"nodeLinker: node-modules"},
		},
	})
}

func TestPaths(t *testing.T) {
	all := files{
		"package.json": `{"workspaces":["p/*"]}`, "util/a.js": "",
		"p/app/package.json": `{"bin":{"app":"lib/a.js"},"files":["lib"],"dependencies":{"@s/n":"1"}}`,
		"p/app/lib/a.js":     `require("../../../util/a")`, "p/app/lib/.npmignore": "x/y", "p/app/lib/x/y": "", "p/app/data/d/a": "",
		"node_modules/@s/n/package.json": `{"bin":{"n":"bin/n.js"}}`, "node_modules/@s/n/bin/n.js": "", "node_modules/@s/n/doc/a": "",
	}
	app := closure.App{Dir: "p/app", Entries: []string{"lib/a.js"}, Include: []string{"data/d/*"}, Exclude: []string{"node_modules/@s/n/doc/**"}}
	runScenarios(t, []scenario{{name: "all have slashes", files: all, app: app, want: `node_modules/.bin/n->../@s/n/bin/n.js node_modules/@s/n/bin/n.js
		node_modules/@s/n/package.json p/app/data/d/a p/app/lib/a.js p/app/package.json package.json util/a.js`}})
}
