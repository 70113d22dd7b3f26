package npm_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"nodewheel/exe/npm"
	"nodewheel/exe/target"
	"nodewheel/internal/cache"
	"nodewheel/internal/testkit/registry"
	"nodewheel/internal/testkit/toolbox"
)

type files = map[string]string

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want an error with %q", err, part)
	}
}

func TestManifestShapes(t *testing.T) {
	for text, want := range map[string]files{
		"\ufeff{\"name\":\"@s/a\",\r\n\"bin\":\"./a.js\",\"license\":\"MIT\"}":   {"a": "a.js", "": "MIT"},
		`{"bin":{"../x":"../../y","n":1},"license":{"type":"ISC"},"scripts":[]}`: {"x": "y", "": "ISC"},
		`{"directories":{"bin":"b"},"licenses":[{"type":"A"},"B"],"version":1}`:  {"c": "b/c", "": "A OR B"},
	} {
		m, err := npm.ReadManifest(toolbox.Tree(t, files{"package.json": text, "b/c": ""}))
		must(t, err)
		m.Bin[""] = m.License
		if diff := cmp.Diff(want, m.Bin); diff != "" {
			t.Errorf("%s: %s", text, diff)
		}
	}
	for text, part := range (files{"{\n\"a\":1,\n}": "package.json:3", "[]": "must hold a JSON object"}) {
		_, err := npm.ReadManifest(toolbox.Tree(t, files{"package.json": text}))
		wantError(t, err, part)
	}
}

func TestPlatforms(t *testing.T) {
	for want, p := range map[string]npm.Platforms{
		"linux-x64 linux-arm64 macos-x64 macos-arm64 linux-x64-musl linux-arm64-musl": {OS: []string{"!win32"}, CPU: []string{"any"}},
		"macos-x64 macos-arm64 win-x64 linux-x64-musl linux-arm64-musl win-arm64":     {Libc: []string{"musl"}},
		"linux-arm64": {OS: []string{"linux"}, CPU: []string{"!x64"}, Libc: []string{"glibc"}},
	} {
		var allowed []string
		for _, platform := range target.Supported() {
			if p.Allow(platform) {
				allowed = append(allowed, platform.String())
			}
		}
		if strings.Join(allowed, " ") != want {
			t.Errorf("%s allows %s", p, allowed)
		}
	}
}

func TestPnpmsRecordMayHaveLongKeys(t *testing.T) {
	record := `{"hoistedDependencies": {"a@1.0.0` + strings.Repeat("(peer@1.0.0)", 100) + `": {}}, "ignoredBuilds": ["b@1.0.0"]}`
	project, err := npm.FindProject(toolbox.Tree(t, map[string]string{
		"package.json": "{}", "pnpm-lock.yaml": "lockfileVersion: '9.0'", "node_modules/.modules.yaml": record,
	}))
	if err != nil {
		t.Fatal(err)
	}
	if policy, err := project.ScriptPolicy(t.Context()); err != nil || !policy.Skips(&npm.Manifest{Name: "b"}, "") {
		t.Errorf("the record was not read: %v", err)
	}
}

func TestPendingInstall(t *testing.T) {
	const needy, berry = `{"dependencies":{"a":"1"}}`, "__metadata:"
	t.Setenv("PATH", toolbox.Tree(t, files{"npm": "#!", "yarn": "#!"}))
	for _, c := range []struct {
		files files
		want  string
	}{
		{files{"a/package.json": `{"devDependencies":{"a":"1"}}`}, ""},
		{files{"a/node_modules/a/x": ""}, ""},
		{files{}, "run `npm install` there"},
		{files{"package-lock.json": "{}"}, "no lock file"},
		{files{"a/package-lock.json": "{}", "a/node_modules/.cache/x": ""}, "npm ci"},
		{files{"a/package-lock.json": "{}", "a/node_modules/a/x": "", "a/" + npm.InstallMarker + "/.gitignore": ""}, "npm ci"},
		{files{"package.json": `{"workspaces":{"packages":["./*/"]}}`, "yarn.lock": ""}, "yarn install --frozen-lockfile"},
		{files{"package.json": `{"workspaces":["*","!a"]}`, "yarn.lock": ""}, "no lock file"},
		{files{"package.json": `{"workspaces":["*"],"packageManager":"npm@11"}`, "yarn.lock": "", "package-lock.json": ""}, "npm ci"},
		{files{"pnpm-workspace.yaml": "packages: [a]", "pnpm-lock.yaml": ""}, "pnpm is not on PATH"},
		{files{"a/yarn.lock": berry}, "nodeLinker: node-modules"},
		{files{"a/yarn.lock": berry, ".yarnrc.yml": "nodeLinker: node-modules"}, "yarn install --immutable"},
	} {
		dir := toolbox.Tree(t, files{"a/package.json": needy})
		must(t, toolbox.WriteFiles(dir, c.files))
		project, err := npm.FindProject(filepath.Join(dir, "a"))
		must(t, err)
		command, err := project.PendingInstall()
		got := strings.Join(command, " ")
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%v: got %q, want %q", c.files, got, c.want)
		}
	}
}

func TestInstallRunsOnceAndLeavesNoHalf(t *testing.T) {
	dir := toolbox.Tree(t, files{"package.json": `{"dependencies":{"a":"1"}}`, "package-lock.json": "{}", "fail": ""})
	bin := toolbox.Tree(t, files{"npm": "#!/bin/sh\nmkdir -p node_modules/a && test ! -e fail && node >> runs"})
	nodeBin := toolbox.Tree(t, files{"node": "#!/bin/sh\necho pinned"})
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	project, err := npm.FindProject(dir)
	must(t, err)
	wantError(t, project.Install(t.Context(), nodeBin), "npm ci")
	if left, _ := os.ReadDir(dir); len(left) != 3 {
		t.Errorf("a failed install left %v", left)
	}
	must(t, os.Remove(filepath.Join(dir, "fail")))
	var builds errgroup.Group
	for range 4 {
		builds.Go(func() error { return project.Install(t.Context(), nodeBin) })
	}
	must(t, builds.Wait())
	if runs, _ := os.ReadFile(filepath.Join(dir, "runs")); string(runs) != "pinned\n" {
		t.Errorf("the installs wrote %q", runs)
	}
}

func TestInstallWhenCIRefusesTheLock(t *testing.T) {
	for missing, recovers := range map[string]bool{"unpublished@": true, "added@1.0.0": false} {
		dir := toolbox.Tree(t, files{"package.json": `{"dependencies":{"a":"1"}}`, "package-lock.json": "{}"})
		bin := toolbox.Tree(t, files{"npm": `#!/bin/sh
test "$1 $2" = "install --no-save" && exit
{ echo "npm error Missing: ` + missing + ` from lock file"; echo "npm error Clean install a project"; seq 99; } >&2
exit 1`})
		t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
		project, err := npm.FindProject(dir)
		must(t, err)
		if err := project.Install(t.Context(), bin); recovers {
			must(t, err)
		} else {
			wantError(t, err, missing)
		}
	}
}

func TestFetch(t *testing.T) {
	r := registry.New(t)
	r.Use()
	r.Publish(`{"name":"@s/a","version":"1.0.0"}`, files{"a": "sound"})
	c, err := cache.Open(t.Context(), t.TempDir())
	must(t, err)
	defer c.Close()
	dir := toolbox.Tree(t, files{"package.json": `{"workspaces":["*"],"devEngines":{"packageManager":{"name":"pnpm"}}}`})
	a := npm.Release{Name: "@s/a", Version: "1.0.0"}
	fetch := func(release npm.Release) (string, error) {
		dirs, err := npm.Fetch(t.Context(), c, dir, []npm.Release{release})
		if err != nil {
			return "", err
		}
		file := filepath.Join(dirs[0], "a")
		if data, _ := os.ReadFile(file); string(data) != "sound" {
			t.Errorf("got %q", data)
		}
		return file, nil
	}
	file, err := fetch(a)
	must(t, err)
	must(t, os.WriteFile(file, []byte("wrong"), 0o644))
	_, err = fetch(a)
	must(t, err)
	_, err = fetch(npm.Release{Name: a.Name, Version: a.Version, Integrity: registry.Integrity(nil)})
	wantError(t, err, "integrity check failed")
	if _, err = fetch(npm.Release{Name: a.Name, Version: "2.0.0"}); !errors.Is(err, npm.ErrNotPublished) {
		t.Errorf("an unknown version gave %v", err)
	}
	t.Setenv("PATH", "")
	_, err = fetch(a)
	must(t, err)
}

func TestExtractStaysInside(t *testing.T) {
	dir := toolbox.Tree(t, files{"a.tgz": string(registry.Tarball(files{"package/../escaped": ""})), "b.tgz": "text"})
	for name, part := range (files{"a.tgz": "outside its package", "b.tgz": "not a .tar.gz"}) {
		wantError(t, npm.Extract(context.Background(), filepath.Join(dir, name), filepath.Join(dir, "out"), func(string) bool { return true }), part)
	}
}
