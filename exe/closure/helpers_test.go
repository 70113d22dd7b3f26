package closure_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"nodewheel/exe/closure"
	"nodewheel/exe/target"
	"nodewheel/internal/cache"
	"nodewheel/internal/testkit/fakebin"
	"nodewheel/internal/testkit/toolbox"
)

type files = map[string]string

var (
	linuxX64   = target.LinuxX64
	linuxARM64 = target.LinuxARM64
	macX64     = target.MacOSX64
	macARM64   = target.MacOSARM64
)

func program(p target.Platform) string { return string(fakebin.Program(p)) }
func addon(p target.Platform) string   { return string(fakebin.Addon(p, "napi_register_module_v1")) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openCache(t testing.TB) *cache.Cache {
	c, err := cache.Open(t.Context(), t.TempDir())
	must(t, err)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

// tree is toolbox.Tree, where the text "-> x" makes a link and a name that ends in / a folder.
func tree(t testing.TB, all files) string {
	dir := t.TempDir()
	for name, text := range all {
		if to, isLink := strings.CutPrefix(text, "-> "); isLink {
			must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
			must(t, os.Symlink(strings.ReplaceAll(to, "$DIR", dir), filepath.Join(dir, name)))
		} else if strings.HasSuffix(name, "/") {
			must(t, os.MkdirAll(filepath.Join(dir, name), 0o755))
		} else {
			must(t, toolbox.WriteFiles(dir, files{name: text}))
		}
	}
	return dir
}

func closureOf(t testing.TB, c *cache.Cache, app closure.App, p target.Platform) (*closure.Closure, error) {
	app.NodeVersion = "24.18.1"
	walked, err := closure.Walk(t.Context(), c, app)
	if err != nil {
		return nil, err
	}
	walked.NodeABI = 137
	return walked.For(t.Context(), p)
}

func listing(c *closure.Closure) (names []string) {
	for _, f := range c.Files {
		switch {
		case f.Link != "":
			names = append(names, f.Path+"->"+f.Link)
		case f.Dir:
			names = append(names, f.Path+"/")
		default:
			names = append(names, f.Path)
		}
	}
	return names
}

// unpack writes a closure into a new folder, as the launcher would.
func unpack(t testing.TB, c *closure.Closure) string {
	dir := t.TempDir()
	for _, f := range c.Files {
		at := filepath.Join(dir, f.Path)
		must(t, os.MkdirAll(filepath.Dir(at), 0o755))
		if f.Link != "" {
			must(t, os.Symlink(f.Link, at))
		} else if !f.Dir {
			data, err := os.ReadFile(f.Source)
			must(t, err)
			must(t, os.WriteFile(at, data, map[bool]os.FileMode{false: 0o644, true: 0o755}[f.Executable]))
		}
	}
	return dir
}

// A scenario is an installed app, and what must come of it.
type scenario struct {
	name     string
	files    files
	git      bool
	tracked  []string    // what git is given
	app      closure.App // its paths are relative to the files
	platform target.Platform
	want     string   // the whole listing
	has, not []string // or parts of it
	fails    []string // or parts of the error
	notes    []string // parts of the warnings
	quiet    bool     // there are no warnings but those
}

func runScenarios(t *testing.T, scenarios []scenario) {
	c := openCache(t)
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			dir := tree(t, s.files)
			if s.git {
				toolbox.Run(t, dir, "git", "init", "-q")
			}
			if s.tracked != nil {
				toolbox.Run(t, dir, append([]string{"git", "add"}, s.tracked...)...)
			}
			s.app.Dir = filepath.Join(dir, s.app.Dir)
			for i, omit := range s.app.Omit {
				s.app.Omit[i] = filepath.Join(dir, omit)
			}
			if s.platform.OS == "" {
				s.platform = linuxX64
			}
			got, err := closureOf(t, c, s.app, s.platform)
			for _, part := range s.fails {
				if err == nil || !strings.Contains(err.Error(), part) {
					t.Errorf("got %v, want an error with %q", err, part)
				}
			}
			if s.fails != nil {
				return
			}
			must(t, err)
			for _, part := range s.notes {
				if !strings.Contains(strings.Join(got.Notes, "\n"), part) {
					t.Errorf("no warning has %q: %q", part, got.Notes)
				}
			}
			if s.quiet && len(got.Notes) > len(s.notes) {
				t.Errorf("too many warnings: %q", got.Notes)
			}
			names := listing(got)
			if s.want != "" && !slices.Equal(names, strings.Fields(s.want)) {
				t.Errorf("got  %s\nwant %s", names, strings.Fields(s.want))
			}
			for _, name := range slices.Concat(s.has, s.not) {
				if slices.Contains(names, name) != slices.Contains(s.has, name) {
					t.Errorf("wrong about %s in %s", name, names)
				}
			}
		})
	}
}
