package closure_test

import (
	"strings"
	"testing"

	"nodewheel/exe/closure"
)

func TestCredentialsStayOut(t *testing.T) {
	littered := files{"package.json": "{}", ".docker/Dockerfile": "", ".config/app/a": ""}
	for name := range strings.FieldsSeq(`terraform.tfstate infra/prod.tfvars .docker/config.json .kube/config .pgpass a/.NETRC .dev.vars.prod
		.config/gh/hosts.yml gha-creds-1.json .cargo/credentials.toml template/yarn.lock`) {
		littered[name] = "x"
	}
	locks := files{"package.json": `{"files":["*"]}`, "package-lock.json": "{}", "bun.lock": "", "uv.lock": "", ".npmrc": ""}
	scenarios := []scenario{
		{
			name:  "other tools'",
			files: littered,
			want:  ".config/app/a .docker/Dockerfile package.json",
			notes: []string{`include = [".pgpass"]`, "template/yarn.lock"},
		},
		{name: "lock files", files: locks, want: "package.json", quiet: true},
		{name: "a named lock file", files: locks, app: closure.App{Include: []string{"uv.lock"}}, want: "package.json uv.lock"},
		{name: "an imported lock file", files: files{"package.json": "{}", "index.js": `require("./package-lock.json")`, "package-lock.json": "{}"},
			want: "index.js package.json", notes: []string{`include = ["package-lock.json"]`}},
	}
	for _, before := range []int{0, 256<<10 - 20, 256 << 10, 3 << 20} {
		all := files{"package.json": "{}", "dump.sql": strings.Repeat("-", before) + key, "big.sql": strings.Repeat("-", before)}
		scenarios = append(scenarios, scenario{name: "a key far into a file", files: all, want: "big.sql package.json"})
	}
	runScenarios(t, scenarios)
}

func TestPasswordsInManifests(t *testing.T) {
	const secret = "hunter2hunter2hunter2"
	c := openCache(t)
	for _, s := range []struct {
		file, field, include, line string
	}{
		{"package.json", `"devDependencies":{"a":"git+https://me:PW@example.com/a.git"}`, "", "package.json:2"},
		{"package.json", `"repository":"https://PW@example.com/a"`, "*.json", "package.json:2"},
		{"package.json", `"scripts":{"a":"psql postgres:\/\/:PW@db"}`, "", "package.json:2"},
		{"package.json", `"scripts":{"a":"psql postgres://me:PW@db"}`, "package.json", ""},
		{"package.json", `"a":"https://me:${PW}@example.com ssh://git@example.com:a/b http://example.com:80/@a/PW"`, "", ""},
		{"sub/package.json", `"a":"https://me:PW@example.com"`, "", "sub/package.json:2"},
		{"bun.lock", `"a":"https://me:PW@example.com"`, "", ""},
		{"bun.lock", `"a":"https://me:PW@example.com"`, "*.lock", "bun.lock:2"},
		{"node_modules/n/package.json", `"_resolved":"https://me:PW@example.com/n.tgz"`, "", "node_modules/n/package.json:2"},
		{"node_modules/n/package.json", `"scripts":{"test":"PROXY=http://user:PW@localhost t"}`, "", ""},
	} {
		all := dependingOn("dependencies", nil)
		all[s.file] = "{\n" + strings.ReplaceAll(s.field, "PW", secret) + "}"
		_, err := closureOf(t, c, closure.App{Dir: tree(t, all), Include: strings.Fields(s.include)}, linuxX64)
		if s.line == "" && err != nil || s.line != "" && (err == nil || !strings.HasPrefix(err.Error(), s.line) || strings.Contains(err.Error(), secret)) {
			t.Errorf("%v: got %v", s, err)
		}
	}
}

func TestPatternsInEitherUnicodeForm(t *testing.T) {
	const composed, decomposed = "d\u00e9/r\u00e9.csv", "de\u0301/re\u0301.csv"
	var scenarios []scenario
	for _, onDisk := range []string{composed, decomposed, "d\u00e9/re\u0301.csv"} {
		for _, typed := range []string{composed, decomposed, "de\u0301/**", "d?/r?.csv"} {
			list := []string{typed}
			scenarios = append(scenarios,
				scenario{name: "exclude", files: files{"package.json": "{}", onDisk: ""}, app: closure.App{Exclude: list}, want: "package.json"},
				scenario{name: "include", files: files{"package.json": `{"files":[]}`, onDisk: ""}, app: closure.App{Include: list}, has: []string{onDisk}},
				scenario{name: "files", files: files{"package.json": `{"files":["` + typed + `"]}`, onDisk: ""}, has: []string{onDisk}})
		}
	}
	runScenarios(t, scenarios)
}
