package closure

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/exe/npm"
	"nodewheel/internal/files"
)

// An imported file is one that the user's code names by a relative path.
type imported struct {
	file, by string
	pkg      *pkg
}

// readImports finds what a package of the user's imports without declaring it. Node finds such a thing in
// the project, so the app works there, and would break only once it is shipped.
func (t *Tree) readImports(p *pkg) error {
	starts := t.entryPoints(p)
	for _, file := range p.Exports {
		starts = append(starts, filepath.Join(p.dir, file))
	}
	var queue []string
	seen := map[string]bool{}
	for _, it := range p.items {
		if !it.link && slices.Contains(starts, it.path) {
			queue, seen[it.path] = append(queue, it.path), true
		}
	}
	for i := 0; i < len(queue); i++ {
		by := queue[i]
		for _, spec := range specifiers(readCode(by)) {
			if !strings.HasPrefix(spec, ".") {
				if err := t.addUndeclared(p, by, packageOf(spec)); err != nil {
					return err
				}
				continue
			}
			for _, file := range t.resolveFile(filepath.Join(filepath.Dir(by), spec)) {
				if !seen[file] && !t.leftOut(p, file) {
					queue, seen[file] = append(queue, file), true
					t.imported = append(t.imported, imported{file: file, by: by, pkg: p})
				}
			}
		}
	}
	return t.addRootDependencies(p)
}

// addRootDependencies looks in all of a package's code, and for any mention: plugins and commands are loaded by computed names.
func (t *Tree) addRootDependencies(p *pkg) error {
	if p.dir == t.project.Root || !files.Within(t.project.Root, p.dir) {
		return nil
	}
	root := t.project.RootManifest
	names := slices.Concat(slices.Sorted(maps.Keys(root.Dependencies)), slices.Sorted(maps.Keys(root.OptionalDependencies)))
	if names = slices.DeleteFunc(names, p.declares); len(names) == 0 {
		return nil
	}
	for _, it := range p.items {
		if it.link || it.binary != nil {
			continue
		}
		code := readCode(it.path)
		for _, name := range names {
			mentions := func(form string) bool { return bytes.Contains(code, fmt.Appendf(nil, form, name)) }
			if slices.ContainsFunc([]string{`"%s"`, `'%s'`, `"%s/`, `'%s/`}, mentions) {
				if err := t.addUndeclared(p, it.path, name); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (p *pkg) declares(name string) bool {
	return slices.ContainsFunc(p.edges, func(e edge) bool { return e.name == name })
}

// addUndeclared makes p depend on the package that its file finds by name, if a production install has one.
func (t *Tree) addUndeclared(p *pkg, file, name string) error {
	isPackage := npm.ValidName(name) && !slices.Contains(builtins, name)
	known := name == p.Name || files.Within(p.dir, file) && p.declares(name)
	if !isPackage || known || t.rules.excludesPackage(name) {
		return nil
	}
	at, dir, err := t.find(filepath.Dir(file), name)
	if dir == "" || t.packages[at] != nil {
		return err
	}
	e := edge{name: name, kind: peer, at: at}
	if p.lock != nil {
		e.locked = p.lock.Dependency(p.lock.Folder(relative(t.project.Root, filepath.Dir(modulesOf(e.at)))), name, "")
	}
	root := t.project.RootManifest
	dev := cmp.Or(p.DevDependencies[name], root.DevDependencies[name]) != "" && cmp.Or(root.Dependencies[name], root.OptionalDependencies[name]) == ""
	if e.locked != nil && e.locked.Location != "" && !e.locked.Local {
		dev = e.locked.Dev // Only npm records it.
	}
	if dev {
		if t.packages[dir] == nil {
			t.notes = append(t.notes, fmt.Sprintf(`%s names %s, which is only for development and does not ship; if the app loads it, list it in "dependencies"`, t.rules.name(p, file), name))
		}
		return nil
	}
	err = t.attach(p, &e, dir)
	p.edges = append(p.edges, e)
	return err
}

// resolveFile returns the file that Node loads for a path, and the package.json that says how.
// Links and installed packages ship by their own rules.
func (t *Tree) resolveFile(path string) []string {
	paths := []string{path, path + "/index"}
	if folder, err := npm.ReadManifest(path); err == nil && folder.Main != "" {
		paths = []string{path, path + "/" + folder.Main, path + "/" + folder.Main + "/index", path + "/index"}
	}
	for _, path := range paths {
		for _, extension := range []string{"", ".js", ".json", ".node"} {
			file := path + extension
			if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
				continue
			}
			if resolved, _ := t.realPath(file); resolved != file || isInstalled(file) {
				return nil
			}
			for dir := range upTo(t.project.Root, file) {
				if files.Within(t.project.Root, dir) && files.Exists(dir, "package.json") {
					return []string{file, dir + "/package.json"}
				}
			}
			return []string{file}
		}
	}
	return nil
}

// addImported adds the imported files that would not ship otherwise. One that may be private is a question.
func (t *Tree) addImported(ctx context.Context) error {
	present := t.present(true)
	missing := slices.DeleteFunc(t.imported, func(im imported) bool { return present[im.file] })
	if len(missing) == 0 {
		return nil
	}
	git := &ignores{}
	if err := git.start(ctx, t.project.Root, t.project.Root); err != nil {
		return err
	}
	var undecided, reasons []string
	for _, im := range missing {
		items, err := t.listTarget(ctx, im.pkg, im.file, im.file)
		if err != nil {
			return err
		}
		name, why := relative(t.rules.appDir, im.file), "which lies outside the project"
		if top := git.top(im.file); top != "" {
			if why = "which git ignores"; top != im.file {
				name = relative(t.rules.appDir, top) + "/"
			}
		} else if files.Within(t.project.Root, im.file) {
			t.extras = append(t.extras, items...)
			continue
		}
		if len(items) > 0 && !slices.Contains(undecided, name) {
			undecided = append(undecided, name)
			reasons = append(reasons, fmt.Sprintf("%s imports %s, %s", t.rules.name(im.pkg, im.by), relative(t.rules.appDir, im.file), why))
		}
	}
	if len(undecided) > 0 {
		return question(strings.Join(reasons, "; "), undecided)
	}
	return nil
}
