package linkfree_test

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"nodewheel/exe/closure"
	"nodewheel/exe/linkfree"
	"nodewheel/internal/proc"
	"nodewheel/internal/testkit/apps"
	_ "nodewheel/internal/testkit/seeded"
)

// anyTree draws packages that lie in a store, in workspaces and in each other, with any links among them.
// Each says when it is loaded, and what each name gives it.
func anyTree(r *rapid.T) (all tree, dirs []string) {
	names := rapid.SampledFrom([]string{"a", "b", "c", "@s/d"})
	all, dirs = tree{}, []string{rapid.SampledFrom([]string{".", "apps/app"}).Draw(r, "app")}
	owners, taken := []string{".", dirs[0], "node_modules/.pnpm"}, map[string]bool{}
	for i := range rapid.IntRange(2, 30).Draw(r, "slots") {
		name := names.Draw(r, "name")
		slot := path.Join(rapid.SampledFrom(owners).Draw(r, "owner"), "node_modules", name)
		if taken[slot] {
			continue
		}
		taken[slot] = true
		dir, owner := slot, slot
		switch rapid.SampledFrom([]string{"link", "link", "store", "store", "workspace", "plain"}).Draw(r, "kind") {
		case "link":
			all[slot] = "-> " + rapid.SampledFrom(dirs).Draw(r, "to")
			continue
		case "store":
			owner = fmt.Sprint("node_modules/.pnpm/", i)
			dir = owner + "/node_modules/" + name
			all[slot], taken[dir] = "-> "+dir, true
		case "workspace":
			dir = fmt.Sprint("packages/", i)
			all[slot], owner = "-> "+dir, dir
		}
		dirs, owners = append(dirs, dir), append(owners, owner)
	}
	for id, dir := range dirs {
		// Replacing the exports last is what a careless forwarder gets wrong in a circle of imports.
		code := fmt.Sprintf("console.log('load %d'); exports.id = 'early %[1]d';\n", id)
		for _, name := range rapid.SliceOfN(names, 1, 5).Draw(r, "imports") {
			// A package may come to see more than it did, as under npm, so only what it saw counts.
			if sees(taken, dir, name) {
				code += fmt.Sprintf("console.log(%d, %q, require(%[2]q).id);\n", id, name)
			}
		}
		if rapid.IntRange(0, 3).Draw(r, "pinned") == 0 {
			code += "'../elsewhere';\n"
		}
		if rapid.Bool().Draw(r, "names its node_modules") {
			code += "'node_modules';\n"
		}
		all[path.Join(dir, "index.js")] = code + fmt.Sprintf("module.exports = { id: %d }", id)
		all[path.Join(dir, "package.json")] = "{}"
	}
	return all, dirs
}

func sees(slots map[string]bool, dir, name string) bool {
	return slots[path.Join(dir, "node_modules", name)] || dir != "." && sees(slots, path.Dir(dir), name)
}

// Node loads the same packages in the same order, each once, with links and without. Each link in a folder of
// the user's still leads to a package, if its path may be used.
func TestNodeResolvesAsBefore(t *testing.T) {
	const runBoth = `const said = []; console.log = (...words) => said.at(-1).push(words.join(" "));
		for (const app of process.argv.slice(1)) { said.push([]); require(app + "/index.js") }
		require("assert").deepStrictEqual(said[1], said[0])`
	node, withForwarders := apps.Node(t, apps.Host()).Binary, 0
	rapid.Check(t, func(r *rapid.T) {
		all, dirs := anyTree(r)
		before, c := install(t, all, dirs[0])
		l, err := linkfree.Of(c, linkfree.Options{Node: "../node.exe", Windows: true})
		if err != nil {
			r.Fatal(err)
		}
		if slices.ContainsFunc(l.Files, func(f closure.File) bool { return f.Text != "" }) {
			withForwarders++
		}
		for _, f := range l.Files {
			if f.Link != "" {
				r.Fatalf("%s is a link", f.Path)
			}
		}
		for slot, text := range all {
			owner, _, _ := strings.Cut(slot, "node_modules/")
			isUsersLink := strings.HasPrefix(text, "-> ") && strings.Count(slot, "node_modules/") == 1
			mayUsePath := path.Clean(owner) == dirs[0] || strings.Contains(all[owner+"index.js"], "node_modules")
			at := path.Join(l.Find(path.Clean(owner)), slot[len(owner):], "package.json")
			if isUsersLink && mayUsePath && !slices.ContainsFunc(l.Files, func(f closure.File) bool { return f.Path == at }) {
				r.Fatalf("nothing is at %s", at)
			}
		}
		line := []string{node, "-e", runBoth, path.Join(before, dirs[0]), path.Join(unpack(t, l), dirs[0])}
		if _, err := (proc.Command{Args: line}).Output(t.Context()); err != nil {
			r.Fatalf("%v\n%s", err, strings.ReplaceAll(fmt.Sprintf("%q", all), `" "`, "\"\n\""))
		}
	})
	if withForwarders == 0 {
		t.Error("no tree needed a mirror")
	}
}
