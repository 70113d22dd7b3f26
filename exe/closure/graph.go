package closure

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"nodewheel/exe/lockfile"
	"nodewheel/exe/npm"
	"nodewheel/internal/files"
)

// resolve finds and lists every installed package that the app reaches, for whatever platform.
func (t *Tree) resolve(ctx context.Context) error {
	if err := t.useLock(t.order[0], t.project); err != nil {
		return err
	}
	// The user's code can import more packages than it declares, which takes another round.
	for done := 0; done < len(t.order); {
		if err := t.followDeclared(ctx, done); err != nil {
			return err
		}
		round := t.order[done:]
		done = len(t.order)
		if err := t.scan(ctx, round); err != nil {
			return err
		}
		for _, p := range round {
			for _, im := range t.readImports(p) {
				if err := t.addUndeclared(p, im.by, im.name); err != nil {
					return err
				}
			}
		}
	}
	// A weak edge brings nothing in, so only now is it known whether it leads anywhere.
	for _, p := range t.order {
		for j := range p.edges {
			e := &p.edges[j]
			if e.kind == weak && e.at != "" {
				dir, _ := t.realPath(e.at)
				e.to = t.packages[dir]
			}
		}
	}
	return context.Cause(ctx)
}

// followDeclared adds all that the packages from first on declare.
func (t *Tree) followDeclared(ctx context.Context, first int) error {
	for i := first; i < len(t.order) && ctx.Err() == nil; i++ {
		from := t.order[i]
		from.edges = t.declared(from)
		for j := range from.edges {
			e := &from.edges[j]
			at, dir, err := t.find(from.dir, e.name)
			e.at = at
			if dir != "" && e.kind != weak {
				err = t.attach(from, e, dir)
			}
			if err != nil {
				return err
			}
		}
	}
	return context.Cause(ctx)
}

// useLock gives one of the user's folders its project's lock file, and its own entry there.
func (t *Tree) useLock(p *pkg, project *npm.Project) (err error) {
	p.lock, p.locked = nil, nil
	if project.LockFile == "" {
		return nil
	}
	if t.locks[project.LockFile] == nil {
		if t.locks[project.LockFile], err = lockfile.Read(project); err != nil {
			return err
		}
	}
	p.lock = t.locks[project.LockFile]
	p.locked = p.lock.Folder(relative(project.Root, p.dir))
	return nil
}

// searchPath yields the node_modules folders that Node tries from dir, as far as the project's root.
func (t *Tree) searchPath(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := range upTo(t.project.Root, dir) {
			if filepath.Base(dir) != "node_modules" && !yield(filepath.Join(dir, "node_modules")) {
				return
			}
		}
	}
}

// find returns the node_modules entry where code in a folder finds a package, and its real folder, or "".
func (t *Tree) find(folder, name string) (at, dir string, err error) {
	for modules := range t.searchPath(folder) {
		at := filepath.Join(modules, name)
		if t.packages[at] != nil {
			return at, at, nil
		}
		if !files.Exists(at) {
			continue
		}
		resolved, err := t.realPath(at)
		if err != nil {
			return "", "", err
		}
		// Managers leave empty folders behind. A linked folder of the user's needs no package.json.
		if files.Exists(resolved, "package.json") || !isInstalled(resolved) {
			return at, resolved, nil
		}
	}
	return "", "", nil
}

// attach leads an edge to the package in dir, which joins the tree.
func (t *Tree) attach(from *pkg, e *edge, dir string) error {
	e.to = t.packages[dir]
	if e.to == nil {
		var err error
		if e.to, err = t.open(from, e, dir); err != nil {
			return err
		}
		t.packages[dir], t.order = e.to, append(t.order, e.to)
	}
	e.conflict = conflict(from, e)
	return nil
}

// open reads the package in dir, and works out whose it is and which lock file covers it.
func (t *Tree) open(from *pkg, e *edge, dir string) (*pkg, error) {
	manifest, err := npm.ReadManifest(dir)
	bare := errors.Is(err, fs.ErrNotExist)
	if bare {
		manifest = &npm.Manifest{Name: e.name}
	} else if err != nil {
		return nil, err
	}
	p := &pkg{Manifest: manifest, dir: dir, source: dir, importedAs: e.name, spec: e.spec, lock: from.lock, locked: e.locked}
	// A project that itself lies below a node_modules folder can have folders of the user's beside it.
	besideProject := !files.Within(t.project.Root, dir) && isInstalled(t.project.Root) && lockfile.IsFolder(e.spec)
	if isInstalled(dir) && !besideProject {
		bundled := len(from.Bundled) > 0 && files.Within(from.dir, dir) && e.locked == nil
		p.inBundle = !from.own && (from.inBundle || bundled)
		if p.lock != nil && (p.locked == nil || e.unpinned) {
			p.locked = cmp.Or(p.lock.Find(p.Name, p.Version), p.locked)
		}
		p.extend()
		lockedAsFolder := p.locked != nil && p.locked.Local
		p.own = lockedAsFolder || from.own && lockfile.IsFolder(e.spec)
		if p.locked != nil {
			p.integrity = p.locked.Integrity
		}
		return p, nil
	}
	p.own = true
	sharesInstall := files.Within(t.project.Root, dir) && !strings.HasPrefix(e.spec, "link:")
	if sharesInstall || bare {
		return p, t.useLock(p, t.project)
	}
	// The app's manager did not install this folder's dependencies.
	project, err := npm.FindProject(dir)
	if err != nil {
		return nil, err
	}
	return p, t.useLock(p, project)
}

// findHoisted notes the links through which packages import what they did not declare.
func (t *Tree) findHoisted() {
	root := filepath.Join(t.project.Root, "node_modules")
	for _, modules := range []string{root, filepath.Join(root, pnpmStore, "node_modules")} {
		folders := os.DirFS(modules)
		plain, _ := fs.Glob(folders, "[^.@]*")
		scoped, _ := fs.Glob(folders, "@*/*")
		for _, name := range append(plain, scoped...) {
			at := filepath.Join(modules, name)
			if t.packages[at] != nil {
				continue // It is the package itself, and no link.
			}
			dir, _ := t.realPath(at)
			if t.packages[dir] != nil {
				t.hoisted = append(t.hoisted, edge{name: name, kind: weak, at: at, to: t.packages[dir]})
			}
		}
	}
}
