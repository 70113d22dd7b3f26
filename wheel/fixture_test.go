package wheel

import (
	"archive/zip"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"nodewheel/exe/cache"
	"nodewheel/exe/contents"
	"nodewheel/exe/payload"
	"nodewheel/exe/progress"
	"nodewheel/exe/target"
	"nodewheel/testdata/fakebin"
	"nodewheel/testdata/toolbox"
	"nodewheel/wheel/metadata"
)

var (
	linux   = target.Platform{OS: target.Linux, Arch: target.X64}
	mac     = target.Platform{OS: target.MacOS, Arch: target.ARM64}
	release = Release{Version: "1.2.3", Commit: "c0ffee", Clean: true, Generator: "nodewheel test"}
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

// pack makes an executable like ours: a program, then a payload. A file's text "-> X" makes it a link.
func pack(t *testing.T, p target.Platform, program []byte, files map[string]string) Executable {
	t.Helper()
	all := map[string]string{
		payload.NodePath: string(fakebin.Program(p)), contents.NodeLicense: "Node's terms", "licenses/go/LICENSE": "Go's terms",
		"app/main.js": "main", "app/node_modules/@s/dep/LICENSE.md": "Dep's terms", "app/node_modules/@s/dep/license.js": "code",
	}
	maps.Copy(all, files)
	account := contents.Contents{
		Platform: p, Node: "24.18.1", NodeSHA256: strings.Repeat("ab", 32), Commit: release.Commit, Clean: true, AppDir: "app",
		Launcher: []contents.Module{{Name: "std", Version: "go1.26.8", License: "BSD-3-Clause", LicenseFile: "licenses/go/LICENSE"}},
		Packages: []contents.Package{
			{Name: "acme", License: "UNLICENSED", Path: "app", Own: true, Dependencies: []string{"app/node_modules/@s/dep"}},
			{Name: "@s/dep", Version: "1.0.0+b", License: "(mit OR ISC)", Path: "app/node_modules/@s/dep", Integrity: "sha1-" + strings.Repeat("A", 27) + "="},
		},
	}
	inputs := []payload.Input{must(account.Input())}
	for path, text := range all {
		in := payload.Input{Path: path, Data: []byte(text), Size: int64(len(text))}
		if link, isLink := strings.CutPrefix(text, "-> "); isLink {
			in = payload.Input{Path: path, Kind: payload.Link, Link: link}
		} else if strings.HasPrefix(text, "#!") || path == payload.NodePath {
			in.Kind = payload.Executable
		}
		inputs = append(inputs, in)
	}
	e := Executable{Platform: p, Path: put(t, filepath.Join(t.TempDir(), "acme-"+p.String()), program)}
	file, frames := must(os.OpenFile(e.Path, os.O_WRONLY, 0)), must(cache.Open(t.Context(), t.TempDir()))
	defer file.Close()
	defer frames.Close()
	launch := payload.Launch{
		Name: "acme", NodeFlags: []string{"--require=" + payload.RootMark + "/app/main.js"},
		Commands: []payload.Command{{Name: "acme", Path: "app/main.js"}, {Name: "second", Path: "app/main.js"}},
	}
	must(payload.NewPacker(frames).Write(t.Context(), io.NewOffsetWriter(file, int64(len(program))), launch, inputs, progress.Start(t.Context(), "", 0)))
	return e
}

func fake(t *testing.T, p target.Platform) Executable { return pack(t, p, fakebin.Program(p), nil) }

// sdkProject makes a hatchling project with one package, named like it.
func sdkProject(t *testing.T, name, more string, files map[string]string) string {
	all := map[string]string{
		"pyproject.toml": "[build-system]\nrequires = ['hatchling']\nbuild-backend = 'hatchling.build'\n[project]\nname = '" + name + "'\nversion = '0.0.0.dev0'\n" + more,
		"src/" + metadata.EscapeName(name) + "/__init__.py": "",
	}
	maps.Copy(all, files)
	return toolbox.Tree(t, all)
}

// unzip gives a wheel's files, with INFO for the name of its .dist-info folder.
func unzip(t *testing.T, built Built) map[string]string {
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
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("the wheel holds\n%q, want\n%q", got, want)
	}
}

func coreOf(files map[string]string) metadata.Core {
	return must(metadata.Parse([]byte(files["INFO/METADATA"])))
}
