package inspect

import (
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nodewheel/exe/contents"
	"nodewheel/exe/target"
	"nodewheel/internal/testkit/fakebin"
	"nodewheel/internal/testkit/fakeexe"
	"nodewheel/internal/testkit/toolbox"
	"nodewheel/wheel/archive"
	"nodewheel/wheel/metadata"
)

var mac = target.MacOSX64

func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

func describe(t *testing.T, name string, data []byte) (*Report, error) {
	return File(t.Context(), filepath.Join(toolbox.Tree(t, map[string]string{name: string(data)}), name))
}

func TestAnExecutableAndItsWheelReadAlike(t *testing.T) {
	exe := fakeexe.Exe{
		Platform: mac,
		Files: map[string][]byte{
			"app/main.js":                              noise(1, 10_000),
			"app/README.md":                            noise(1, 10_000), // stored once, so leaving it out saves nothing
			"app/node_modules/test/index.js":           []byte("a package, so no pattern may take it"),
			"app/node_modules/a/a.js.map":              noise(2, 200_000),
			"app/node_modules/a/node_modules/b/b.d.ts": noise(3, 100_000),
			"app/node_modules/a/node_modules/b/b.node": fakebin.MachO{Library: true, MinOS: "15.0", Needed: []string{"/usr/lib/libz.1.dylib"}}.Bytes(),
		},
		Packages: []contents.Package{
			{Name: "app", Path: "app"}, {Name: "test", Path: "app/node_modules/test"},
			{Name: "b", Path: "app/node_modules/a/node_modules/b"}, {Name: "a", Path: "app/node_modules/a"},
		},
	}.Bytes(t)
	r, err := describe(t, "acme", exe)
	if err != nil {
		t.Fatal(err)
	}
	e := r.Executables[0]
	if e.Target != "node24-macos-x64" || r.Lowest.Tag != "macosx_15_0_x86_64" || !strings.HasSuffix(r.Lowest.SetBy, "b.node") || len(r.Errors) > 0 {
		t.Errorf("%+v, %+v, %v", e, r.Lowest, r.Errors)
	}
	if p := e.Packages; p[0].Name != "a" || p[0].Bytes != 200_000 || p[1].Name != "b" || p[1].Files != 2 || p[2].Packed > 10_000 {
		t.Errorf("packages: %+v", p)
	}
	if x := e.Excludes; len(x) != 3 || x[0].Pattern != "**/*.map" || x[0].Packed < 190_000 || x[0].Packed > 201_000 || x[2].Packed != 0 {
		t.Errorf("excludes: %+v", x)
	}
	if b := r.Binaries[1]; len(r.Binaries) != 3 || b.Need != "macOS 15.0" || b.Libraries[0] != "/usr/lib/libz.1.dylib" {
		t.Errorf("binaries: %+v", r.Binaries)
	}

	name := metadata.Filename{Name: "acme", Version: "1.0", Python: "py3", ABI: "none", Platform: "macosx_14_0_x86_64"}
	written, err := archive.Write(t.Context(), t.TempDir(), name, archive.Contents{
		Core: metadata.Core{MetadataVersion: "2.4", Name: "acme", Version: "1.0"}, Files: []archive.File{{Name: "acme", Data: exe}},
	}, archive.Stamp{})
	if err != nil {
		t.Fatal(err)
	}
	w, err := File(t.Context(), written.Path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]any{r.Executables, r.Binaries, r.Lowest}, []any{w.Executables, w.Binaries, w.Lowest}); diff != "" {
		t.Error(diff)
	}
	if w.Wheel.Files[0].Path != "acme" || len(w.Errors) != 1 || !strings.Contains(w.Errors[0], "needs macOS 15.0") {
		t.Errorf("%+v, %v", w.Wheel, w.Errors)
	}
}

func TestOtherFiles(t *testing.T) {
	r, err := describe(t, "tool", fakebin.ELF{Needed: []string{"libssl.so.3"}}.Bytes())
	if err != nil || r.Platform != "linux-x64" || len(r.Executables) != 0 || len(r.Errors) != 1 {
		t.Errorf("another tool's program: %+v, %v", r, err)
	}
	if r, err = describe(t, "tool.exe", fakebin.PE()); err != nil || r.Lowest.Tag != "win_amd64" || r.Binaries[0].What != "win-x64 program" {
		t.Errorf("a Windows program: %+v, %v", r, err)
	}
	for name, c := range map[string][2]string{
		"notes":                {"some plain text", "neither a native executable nor a wheel"},
		"cut":                  {string(fakebin.Program(mac)[:100]), "damaged native binary"},
		"a-1-py3-none-any.whl": {"some plain text", "not a ZIP archive"},
	} {
		if _, err := describe(t, name, []byte(c[0])); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAWindowsNodeIsWeighed(t *testing.T) {
	r, err := describe(t, "acme.exe", fakeexe.Exe{Platform: target.WindowsX64}.Bytes(t))
	if err != nil {
		t.Fatal(err)
	}
	if got, want := r.Executables[0].NodeSize.Bytes, int64(len(fakeexe.Node(target.WindowsX64))); got != want {
		t.Errorf("Node has %d bytes, want %d", got, want)
	}
}
