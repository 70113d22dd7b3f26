package inspect

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"nodewheel/exe/contents"
	"nodewheel/exe/payload"
	"nodewheel/wheel/audit"
	"nodewheel/wheel/sbom"
)

// An Executable is one that nodewheel built, or the app in a thin wheel.
type Executable struct {
	Path     string    `json:"path"`
	Thin     bool      `json:"thin,omitempty"` // then it has no Node, and no Go
	Target   string    `json:"target"`
	Node     string    `json:"node"`
	Go       string    `json:"go"`
	Commit   string    `json:"commit"`
	Clean    bool      `json:"clean"`
	Commands []string  `json:"commands"`
	Total    Size      `json:"total"`
	NodeSize Size      `json:"node_size"`
	Packages []Package `json:"packages"` // the largest first
	Excludes []Exclude `json:"excludes"` // the greatest saving first
}

// A Size measures some of an executable's files.
type Size struct {
	Files int   `json:"files"`
	Bytes int64 `json:"bytes"` // unpacked
	// Packed is an estimate: files are compressed together, and each is given its frame's ratio.
	Packed int64 `json:"packed_bytes"`
}

// A Package is an npm package, less the packages nested in it.
type Package struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Path    string `json:"path"`
	Size
}

// An Exclude is a pattern for `exclude` under [app], and what it would save.
type Exclude struct {
	Pattern string `json:"pattern"`
	What    string `json:"what"`
	Size
}

// candidates are files that few apps read when they run.
var candidates = []Exclude{
	{Pattern: "**/*.map", What: "source maps"},
	{Pattern: "**/*.d.{ts,mts,cts}", What: "type declarations"},
	{Pattern: "**/*.md", What: "Markdown"},
	{Pattern: "**/*.{c,cc,cpp,h,hh,hpp}", What: "C and C++ sources"},
	{Pattern: "**/*.{tsbuildinfo,pdb}", What: "compiler leftovers"},
	{Pattern: "**/{test,tests,__tests__}/**", What: "tests"},
	{Pattern: "**/{docs,example,examples}/**", What: "documentation and examples"},
}

func (r *Report) addExecutable(name string, packed *payload.Reader) error {
	account, err := contents.Read(packed)
	if err != nil {
		return err
	}
	index, err := packed.Index()
	if err != nil {
		return err
	}
	major, _, _ := strings.Cut(account.Node, ".")
	e := &Executable{
		Path: name, Target: "node" + major + "-" + account.Platform.String(),
		Node: account.Node, Go: account.Go, Commit: account.Commit, Clean: account.Clean,
	}
	if packed.Launch.NeedsNoNode {
		e.Target = account.Platform.String()
	}
	for _, command := range packed.Launch.Commands {
		e.Commands = append(e.Commands, command.Name)
	}
	s := newScale(index)
	e.Total = s.weigh(func(string) bool { return true })
	e.NodeSize = s.weigh(func(file string) bool { return file == packed.Launch.Node.Path })
	e.Packages, e.Excludes = s.packages(account.Packages), s.excludes(account.Packages)
	r.Executables = append(r.Executables, e)
	return nil
}

// addThinApp describes the plain files of a thin wheel as those of a payload are.
func (r *Report) addThinApp(wheel *audit.Report) error {
	runtime, origin := wheel.Runtime(), wheel.Provenance
	packages, err := sbom.Packages(wheel.Bill)
	if err != nil {
		return fmt.Errorf("%s: %s: %w", r.Path, sbom.File, err)
	}
	s := scale{copies: map[int64]int64{}}
	for i, f := range wheel.Files {
		name, inApp := strings.CutPrefix(f.Path, runtime.App)
		if inApp && runtime.InApp(f.Path) {
			s.add(weight{path: payload.AppDir + name, bytes: int64(f.Bytes), packed: int64(f.Packed), content: int64(i)})
		}
	}
	r.Executables = append(r.Executables, &Executable{
		Path: runtime.App, Thin: true, Target: runtime.Platform, Commit: origin.Commit, Clean: origin.Clean,
		Commands: runtime.Commands, Total: s.weigh(func(string) bool { return true }),
		Packages: s.packages(packages), Excludes: s.excludes(packages),
	})
	return nil
}

// A scale weighs an app's files. A payload stores those that are alike once.
type scale struct {
	files  []weight
	copies map[int64]int64 // by content
}

type weight struct {
	path          string
	bytes, packed int64
	content       int64 // the same for files that are stored as one
}

func (s *scale) add(w weight) {
	s.files = append(s.files, w)
	if w.bytes > 0 {
		s.copies[w.content]++
	}
}

func newScale(index payload.Index) scale {
	s := scale{copies: map[int64]int64{}}
	for _, e := range index.Entries {
		if e.IsFile() {
			s.add(weight{path: e.Path, bytes: e.Size, packed: packedSize(index, e), content: e.Offset})
		}
	}
	return s
}

func packedSize(index payload.Index, e payload.Entry) (bytes int64) {
	end := e.Offset + e.Size
	for _, frame := range index.Frames[index.FrameAt(e.Offset):] {
		if frame.Offset >= end {
			break
		}
		bytes += (min(end, frame.Offset+frame.Size) - max(e.Offset, frame.Offset)) * frame.PackedSize() / frame.Size
	}
	return bytes
}

// weigh measures the files that match. Its packed size is what leaving them out would save.
func (s *scale) weigh(match func(file string) bool) (size Size) {
	matched := map[int64]int64{}
	for _, f := range s.files {
		if !match(f.path) {
			continue
		}
		size.Files, size.Bytes = size.Files+1, size.Bytes+f.bytes
		if f.bytes == 0 {
			continue
		}
		matched[f.content]++
		if matched[f.content] == s.copies[f.content] {
			size.Packed += f.packed
		}
	}
	return size
}

func (s *scale) packages(listed []contents.Package) []Package {
	packages := make([]Package, len(listed))
	byFolder := map[string]*Package{}
	for i, p := range listed {
		packages[i] = Package{Name: p.Name, Version: p.Version, Path: p.Path}
		byFolder[p.Path] = &packages[i]
	}
	for _, f := range s.files {
		dir := path.Dir(f.path)
		for dir != "." && byFolder[dir] == nil {
			dir = path.Dir(dir)
		}
		if p := byFolder[dir]; p != nil {
			p.Size = Size{p.Files + 1, p.Bytes + f.bytes, p.Packed + f.packed/max(1, s.copies[f.content])}
		}
	}
	slices.SortStableFunc(packages, func(a, b Package) int {
		return cmp.Or(cmp.Compare(b.Packed, a.Packed), cmp.Compare(b.Bytes, a.Bytes))
	})
	return packages
}

func (s *scale) excludes(packages []contents.Package) []Exclude {
	excludes := []Exclude{}
	for _, candidate := range candidates {
		matches := func(file string) bool {
			name, inApp := strings.CutPrefix(file, payload.AppDir+"/")
			return inApp && doublestar.MatchUnvalidated(candidate.Pattern, name)
		}
		// A pattern for folders of tests would also take a package such as @playwright/test.
		takesPackage := slices.ContainsFunc(packages, func(p contents.Package) bool {
			return matches(p.Path + "/package.json")
		})
		candidate.Size = s.weigh(matches)
		if candidate.Files > 0 && !takesPackage {
			excludes = append(excludes, candidate)
		}
	}
	slices.SortStableFunc(excludes, func(a, b Exclude) int { return cmp.Compare(b.Packed, a.Packed) })
	return excludes
}
