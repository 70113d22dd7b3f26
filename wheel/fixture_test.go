package wheel_test

import (
	"archive/zip"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"nodewheel/exe/contents"
	"nodewheel/exe/target"
	"nodewheel/internal/testkit/fakeexe"
	"nodewheel/internal/testkit/toolbox"
	"nodewheel/wheel"
	"nodewheel/wheel/metadata"
)

var (
	linux   = target.LinuxX64
	mac     = target.MacOSARM64
	release = wheel.Release{Version: "1.2.3", Origin: contents.Origin{Commit: fakeexe.Commit, Clean: true}, Generator: "nodewheel test"}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, err error, want ...string) {
	t.Helper()
	for _, text := range want {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got error %v, want one with %q", err, text)
		}
	}
}

func put(t *testing.T, path string, data []byte) string {
	t.Helper()
	if err := toolbox.WriteFiles("/", map[string][]byte{path: data}); err != nil {
		t.Fatal(err)
	}
	return path
}

// pack writes an executable whose app has main.js and one dependency, and the files that e names.
func pack(t *testing.T, e fakeexe.Exe) wheel.Executable {
	t.Helper()
	const dep = "app/node_modules/@s/dep"
	files := map[string][]byte{"app/main.js": []byte("main"), dep + "/LICENSE.md": []byte("Dep's terms"), dep + "/license.js": []byte("code")}
	maps.Copy(files, e.Files)
	e.Files, e.Packages = files, []contents.Package{
		{Name: "acme", License: "UNLICENSED", Path: "app", Own: true, Dependencies: []string{dep}},
		{Name: "@s/dep", Version: "1.0.0+b", License: "(mit OR ISC)", Path: dep, Integrity: "sha1-" + strings.Repeat("A", 27) + "="},
	}
	return wheel.Executable{Platform: e.Platform, Path: put(t, filepath.Join(t.TempDir(), e.Platform.FileName("acme")), e.Bytes(t))}
}

func fake(t *testing.T, p target.Platform) wheel.Executable { return pack(t, fakeexe.Exe{Platform: p}) }

// sdkProject makes a hatchling project with one package, named like it.
func sdkProject(t *testing.T, name, more string, files map[string]string) string {
	all := map[string]string{
		"pyproject.toml": "[build-system]\nrequires = ['hatchling']\nbuild-backend = 'hatchling.build'\n" +
			"[project]\nname = '" + name + "'\nversion = '0.0.0.dev0'\n" + more,
		"src/" + metadata.EscapeName(name) + "/__init__.py": "",
	}
	maps.Copy(all, files)
	return toolbox.Tree(t, all)
}

// unzip gives a wheel's files, with INFO for the name of its .dist-info folder.
func unzip(t *testing.T, built wheel.Built) map[string]string {
	t.Helper()
	z := must(zip.OpenReader(built.Path))
	defer z.Close()
	files, info := map[string]string{}, must(metadata.ParseFilename(filepath.Base(built.Path))).DistInfo()
	for _, f := range z.File {
		files[strings.Replace(f.Name, info, "INFO", 1)] = string(must(io.ReadAll(must(f.Open()))))
	}
	return files
}

func wantInstalled(t *testing.T, files map[string]string, want ...string) {
	t.Helper()
	got := slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool { return strings.HasPrefix(name, "INFO/") })
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Errorf("the wheel holds\n%q, want\n%q", got, want)
	}
}

func coreOf(files map[string]string) metadata.Core {
	return must(metadata.Parse([]byte(files["INFO/METADATA"])))
}

// supportFiles are the Python that every runtime's module gets.
func supportFiles(module string) []string {
	return strings.Fields(strings.ReplaceAll(
		"M/__main__.py M/_nodewheel_console.py M/_nodewheel_exec.py M/_nodewheel_files.py M/_nodewheel_layout.py M/_pyinstaller/hook-M.py", "M", module))
}
