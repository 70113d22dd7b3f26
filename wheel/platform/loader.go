package platform

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"nodewheel/exe/contents"
	"nodewheel/exe/native"
)

// A place is a path in the payload of the executable `inside`, or else below the prefix that pip installs to.
type place struct{ inside, path string }

const sitePackages = "lib/python/site-packages"

var pythonFolder = regexp.MustCompile(`\bpython3\.\d+t?/site-packages`)
var dataFolders = map[string]string{
	"purelib": sitePackages, "platlib": sitePackages, "scripts": "bin", "headers": "include",
}

func installedPlace(f *File) place {
	if f.Inside != "" {
		return place{f.Inside, f.Path}
	}
	top, rest, _ := strings.Cut(f.Path, "/")
	if strings.HasSuffix(top, ".data") {
		key, file, _ := strings.Cut(rest, "/")
		return place{"", path.Join(dataFolders[key], file)}
	}
	return place{"", path.Join(sitePackages, f.Path)}
}

// An object is one CPU's code in a file.
type object struct {
	*native.Image
	file *File
	at   place
}

// A loader finds libraries as ld.so and dyld would, among the wheel's files.
type loader struct {
	tag     tag
	objects map[place]*object
	links   map[place]string
	// fromStarter is what a thin wheel's starter adds to LD_LIBRARY_PATH.
	fromStarter []string
	steps       int // left, so that a crafted graph of libraries ends
}

const maxLoaderSteps = 20_000_000

// findMissing gives the libraries that each object needs and neither the system nor the wheel supplies.
func findMissing(t tag, objects []*object, s *Scan) (_ map[*object][]string, finished bool) {
	l := &loader{tag: t, objects: map[place]*object{}, links: s.links, steps: maxLoaderSteps}
	if s.App != "" && t.family == musllinux {
		l.fromStarter = []string{packedRoot + path.Join(sitePackages, path.Dir(s.App), contents.ThinLibrariesDir)}
	}
	for _, o := range objects {
		l.objects[o.at] = o
	}
	// A library may count on the search paths of whatever loads it, so one load that succeeds clears it.
	results := map[*object][]string{}
	for _, root := range objects {
		for o, missing := range l.load(root) {
			earlier, seen := results[o]
			if !seen || len(missing) < len(earlier) {
				results[o] = missing
			}
		}
	}
	return results, l.steps > 0
}

// load follows root's libraries breadth first, and returns what each file on the way could not find.
func (l *loader) load(root *object) map[*object][]string {
	type pending struct {
		*object
		inherited []string
	}
	program := root.file.node
	if root.file.Kind == native.Program {
		program = root.at.path
	}
	inherited := slices.Concat(l.fromStarter, l.nodesSearchPath(root))
	missing, loaded := map[*object][]string{root: nil}, map[string]bool{root.Name: true}
	for queue := []pending{{root, inherited}}; len(queue) > 0 && l.steps > 0; queue = queue[1:] {
		o := queue[0]
		var search []string
		for _, folder := range o.SearchPaths {
			search = append(search, expand(folder, o.at.path, program))
		}
		passed := o.inherited
		if l.passesOnSearchPath(o.object) {
			search = append(search, o.inherited...)
			passed = search
		}
		l.steps -= 1 + len(search) + len(o.Libraries)
		for _, name := range o.Libraries {
			if loaded[name] || l.tag.systemProvides(name) || isSystemRuntime(name, search) {
				continue
			}
			library := l.find(o.at.inside, l.candidates(expand(name, o.at.path, program), search))
			if library == nil {
				missing[o.object] = append(missing[o.object], name)
				continue
			}
			loaded[library.Name] = true
			if _, seen := missing[library]; !seen {
				missing[library] = nil
				queue = append(queue, pending{library, passed})
			}
		}
	}
	return missing
}

// passesOnSearchPath is false for a RUNPATH, which glibc keeps to its own file. musl takes it for an RPATH.
func (l *loader) passesOnSearchPath(o *object) bool { return !o.RunPath || l.tag.family == musllinux }

// nodesSearchPath is what a packed library inherits from the Node that loads it. On musl, that leads to the C++ runtime.
func (l *loader) nodesSearchPath(library *object) (search []string) {
	node := l.objects[place{library.at.inside, library.file.node}]
	if node == nil || library.file.Kind != native.Library || !l.passesOnSearchPath(node) {
		return nil
	}
	for _, folder := range node.SearchPaths {
		search = append(search, expand(folder, node.at.path, node.at.path))
	}
	return search
}

// isSystemRuntime knows the libraries that Apple's tools link by @rpath although macOS has them.
func isSystemRuntime(name string, search []string) bool {
	swift := strings.HasPrefix(name, "@rpath/libswift") && slices.Contains(search, "/usr/lib/swift")
	return swift || strings.HasPrefix(name, "@rpath/libc++") && slices.Contains(search, "/usr/lib")
}

// packedRoot starts a path that leads into the wheel or payload. No real path holds a NUL.
const packedRoot = "\x00/"

// expand replaces the variable that starts a path, given the file that holds it and the running program, if known.
func expand(name, file, program string) string {
	variable, rest, _ := strings.Cut(name, "/")
	switch {
	case variable == "$ORIGIN", variable == "${ORIGIN}", variable == "@loader_path":
		return packedRoot + path.Dir(file) + "/" + rest
	case variable == "@executable_path" && program != "":
		return packedRoot + path.Dir(program) + "/" + rest
	}
	return name
}

func (l *loader) candidates(name string, search []string) (paths []string) {
	leaf, searched := strings.CutPrefix(name, "@rpath/")
	if !searched && (l.tag.family == macosx || strings.Contains(name, "/")) {
		return []string{name}
	}
	for _, folder := range search {
		paths = append(paths, folder+"/"+leaf)
	}
	return paths
}

func (l *loader) find(inside string, candidates []string) *object {
	for _, candidate := range candidates {
		l.steps -= 1 + len(candidate)/16
		name, packed := strings.CutPrefix(candidate, packedRoot)
		if packed && l.steps > 0 {
			if inside == "" {
				name = pythonFolder.ReplaceAllString(name, "python/site-packages")
			}
			o := l.objects[l.realPlace(inside, name)]
			if o != nil {
				return o
			}
		}
	}
	return nil
}

// realPlace follows links as the kernel does: ".." leaves the folder that a link led to.
// It returns the zero place for a path that leads outside.
func (l *loader) realPlace(inside, name string) place {
	const maxLinks = 40
	resolved, followed := ".", 0
	for rest := name; rest != ""; {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		next := path.Join(resolved, part)
		l.steps -= 1 + len(next)/16
		if next == ".." || followed > maxLinks || l.steps <= 0 {
			return place{}
		}
		if destination, isLink := l.links[place{inside, next}]; isLink {
			rest, followed = destination+"/"+rest, followed+1
		} else {
			resolved = next
		}
	}
	return place{inside, resolved}
}
