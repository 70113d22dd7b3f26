package closure_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"nodewheel/exe/closure"
)

// find is Node's lookup, on disk.
func find(root, from, name string) string {
	for dir := from; strings.HasPrefix(dir, root); dir = filepath.Dir(dir) {
		if found, err := filepath.EvalSymlinks(filepath.Join(dir, "node_modules", name)); err == nil {
			return found
		}
	}
	return ""
}

// For any tree of nested and linked packages, just those that the app reaches ship,
// and each import leads to the same package as before.
func TestImportsResolveAsInstalled(t *testing.T) {
	must(t, flag.Set("rapid.seed", "1"))
	c := openCache(t)
	names := rapid.SampledFrom([]string{"a", "b", "c", "@s/d", "@s/e"})
	rapid.Check(t, func(r *rapid.T) {
		all, dirs, taken := files{"package.json": "{}"}, []string{"."}, map[string]bool{}
		for i := range rapid.IntRange(0, 14).Draw(r, "packages") {
			at := path.Join(rapid.SampledFrom(dirs).Draw(r, "parent"), "node_modules", names.Draw(r, "name"))
			if taken[at] {
				continue
			}
			taken[at] = true
			switch rapid.IntRange(0, 3).Draw(r, "kind") {
			case 0:
				all[at] = "-> $DIR/" + rapid.SampledFrom(dirs).Draw(r, "to")
				continue
			case 1:
				all[at] = fmt.Sprintf("-> $DIR/own/%d", i)
				at = fmt.Sprintf("own/%d", i)
			}
			all[at+"/package.json"], dirs = "{}", append(dirs, at)
		}
		root, err := filepath.EvalSymlinks(tree(t, all))
		must(t, err)
		imports := map[string]map[string]string{}
		for _, dir := range dirs {
			dir = filepath.Join(root, dir)
			imports[dir] = map[string]string{}
			for _, name := range rapid.SliceOfN(names, 0, 6).Draw(r, "imports") {
				if find(root, dir, name) != "" {
					imports[dir][name] = "*"
				}
			}
			manifest, _ := json.Marshal(map[string]any{"dependencies": imports[dir], "files": []string{}})
			must(t, os.WriteFile(filepath.Join(dir, "package.json"), manifest, 0o644))
		}

		got, err := closureOf(t, c, closure.App{Dir: root}, linuxX64)
		if err != nil {
			r.Fatal(err)
		}
		moved, err := filepath.EvalSymlinks(unpack(t, got))
		must(t, err)
		reached := []string{root}
		for i := 0; i < len(reached); i++ {
			for name := range imports[reached[i]] {
				want := find(root, reached[i], name)
				if found := find(moved, moved+reached[i][len(root):], name); found != moved+want[len(root):] {
					r.Fatalf("%s from %s is %q, not %s", name, reached[i], found, want)
				}
				if !slices.Contains(reached, want) {
					reached = append(reached, want)
				}
			}
		}
		plain := slices.DeleteFunc(got.Files, func(f closure.File) bool { return f.Link != "" })
		if len(got.Packages) != len(reached) || len(plain) != len(reached) {
			r.Fatalf("%d packages and %d files ship, but %d are reached", len(got.Packages), len(plain), len(reached))
		}
	})
}
