package closure

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/exe/jsimports"
	"nodewheel/exe/npm"
	"nodewheel/internal/files"
)

// An imported thing is a file or a package that the user's code names.
type imported struct {
	name string // a file's path, or a package's name
	by   string // the file that names it
	pkg  *pkg
}

// readImports follows a package of the user's from its entry points, for what it imports without declaring it. Node
// finds such a thing in the project, so the app works there, and would break only once it is shipped.
// It notes the files in the tree, and returns the packages.
func (t *Tree) readImports(p *pkg) (packages []imported) {
	if !p.own {
		return nil
	}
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
	follow := func(by string, found []string) {
		for _, file := range found {
			if !seen[file] && !t.leftOut(p, file) {
				queue, seen[file] = append(queue, file), true
				t.imported = append(t.imported, imported{name: file, by: by, pkg: p})
			}
		}
	}
	if p == t.order[0] {
		for _, file := range t.app.Preloaded {
			follow(filepath.Join(p.dir, "app.node-flags"), t.resolveFile(filepath.Join(p.dir, file)))
		}
	}
	for i := 0; i < len(queue); i++ {
		by := queue[i]
		for _, spec := range jsimports.Specifiers(readCode(by)) {
			if !strings.HasPrefix(spec, ".") {
				packages = append(packages, imported{name: jsimports.PackageOf(spec), by: by, pkg: p})
				continue
			}
			follow(by, t.resolveSpecifier(filepath.Dir(by), spec))
		}
	}
	return append(packages, t.namedRootDependencies(p)...)
}

// namedRootDependencies returns the dependencies of the workspace's root whose name is a whole string anywhere in a
// member's code. That is how an app names the plugins and commands that something else loads for it.
func (t *Tree) namedRootDependencies(p *pkg) (packages []imported) {
	if p.dir == t.project.Root || !files.Within(t.project.Root, p.dir) {
		return nil
	}
	names := slices.DeleteFunc(t.project.RootManifest.ProductionNames(), p.declares)
	for _, it := range p.items {
		if len(names) == 0 || !it.isText() {
			continue
		}
		code := readCode(it.path)
		if !slices.ContainsFunc(names, func(name string) bool { return bytes.Contains(code, []byte(name)) }) {
			continue // That is much quicker than reading its tokens.
		}
		for _, text := range jsimports.Strings(code) {
			if slices.Contains(names, jsimports.PackageOf(text)) {
				packages = append(packages, imported{name: jsimports.PackageOf(text), by: it.path, pkg: p})
			}
		}
	}
	return packages
}

func (p *pkg) declares(name string) bool {
	return slices.ContainsFunc(p.edges, func(e edge) bool { return e.name == name })
}

// addUndeclared makes p depend on the package that its file finds by name, if a production install has one.
func (t *Tree) addUndeclared(p *pkg, file, name string) error {
	known := name == p.Name || files.Within(p.dir, file) && p.declares(name)
	if !namesPackage(name) || known || t.rules.excludesPackage(name) {
		return nil
	}
	at, dir, err := t.find(filepath.Dir(file), name)
	if dir == "" || t.packages[at] != nil {
		return err
	}
	e := edge{name: name, kind: peer, at: at}
	if p.lock != nil {
		holder := p.lock.Folder(relative(t.project.Root, filepath.Dir(modulesOf(at))))
		e.locked = p.lock.Dependency(holder, name, "")
	}
	if t.isForDevelopment(p, e) {
		if t.packages[dir] == nil {
			t.notef(`%s names %s, which is only for development and does not ship; `+
				`if the app loads it, list it in "dependencies"`, t.rules.name(p, file), name)
		}
		return nil
	}
	err = t.attach(p, &e, dir)
	p.edges = append(p.edges, e)
	return err
}

func (t *Tree) isForDevelopment(p *pkg, e edge) bool {
	if e.locked != nil && e.locked.Location != "" && !e.locked.Local {
		return e.locked.Dev // Only npm records it.
	}
	root := t.project.RootManifest
	listed := cmp.Or(p.DevDependencies[e.name], root.DevDependencies[e.name]) != ""
	return listed && !slices.Contains(root.ProductionNames(), e.name)
}

// resolveSpecifier reads a relative name as require does, and then as import does: as a URL, with %20 and ?query.
func (t *Tree) resolveSpecifier(dir, spec string) []string {
	found := t.resolveFile(filepath.Join(dir, spec))
	asURL, err := url.Parse(spec)
	readsOtherwise := err == nil && asURL.Path != spec
	if found == nil && readsOtherwise {
		return t.resolveFile(filepath.Join(dir, asURL.Path))
	}
	return found
}

// resolveFile returns the file that Node loads for a path, and the package.json that says how.
// Links and installed packages ship by their own rules.
func (t *Tree) resolveFile(path string) []string {
	paths := []string{path, path + "/index"}
	folder, err := npm.ReadManifest(path)
	if err == nil && folder.Main != "" {
		paths = []string{path, path + "/" + folder.Main, path + "/" + folder.Main + "/index", path + "/index"}
	}
	for _, path := range paths {
		for _, extension := range []string{"", ".js", ".json", ".node"} {
			file := filepath.Clean(path + extension)
			info, err := os.Stat(file)
			if err != nil || !info.Mode().IsRegular() {
				continue
			}
			resolved, _ := t.realPath(file)
			if resolved != file || isInstalled(file) {
				return nil
			}
			for dir := range upTo(t.project.Root, file) {
				if files.Within(t.project.Root, dir) && files.Exists(dir, "package.json") {
					return []string{file, filepath.Join(dir, "package.json")}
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
	missing := slices.DeleteFunc(t.imported, func(im imported) bool { return present[im.name] })
	if len(missing) == 0 {
		return nil
	}
	var git ignores
	if err := git.start(ctx, t.project.Root, t.project.Root); err != nil {
		return err
	}
	var undecided, reasons []string
	for _, im := range missing {
		items, err := t.listTarget(ctx, im.pkg, im.name, im.name)
		if err != nil {
			return err
		}
		omitted, err := t.npmOmits(item{path: im.name})
		if err != nil {
			return err
		}
		file := relative(t.rules.appDir, im.name)
		name, why := file, ""
		top := git.top(im.name)
		switch {
		case top != "":
			why = "git ignores"
			if top != im.name {
				name = relative(t.rules.appDir, top) + "/"
			}
		case omitted:
			why = ".npmignore leaves out"
		case !files.Within(t.project.Root, im.name):
			why = "lies outside the project"
		default:
			t.extras = append(t.extras, items...)
			continue
		}
		if len(items) > 0 && !slices.Contains(undecided, name) {
			undecided = append(undecided, name)
			reasons = append(reasons, fmt.Sprintf("%s imports %s, which %s", t.rules.name(im.pkg, im.by), file, why))
		}
	}
	if len(undecided) > 0 {
		t.ask(strings.Join(reasons, "; "), undecided...)
	}
	return nil
}

// readCode returns nil for what Node does not run. The walk reports a file that cannot be read.
func readCode(file string) []byte {
	name := filepath.Base(file)
	mayBeScript := jsimports.HasScriptName(name) || !strings.Contains(name, ".")
	if !mayBeScript || jsimports.HasTypesName(name) {
		return nil
	}
	code, _ := os.ReadFile(file)
	return code
}

// namesPackage reports whether Node looks in node_modules for an import of this name.
func namesPackage(name string) bool { return npm.ValidName(name) && !slices.Contains(builtins, name) }

// builtins are the modules that Node prefers to an installed package of the same name.
var builtins = strings.Fields(`assert async_hooks buffer child_process cluster console constants crypto dgram
	diagnostics_channel dns domain events fs http http2 https inspector module net os path perf_hooks process punycode
	querystring readline repl stream string_decoder sys timers tls trace_events tty url util v8 vm wasi worker_threads
	zlib`)
