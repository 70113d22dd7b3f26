package inspect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"nodewheel/exe/contents"
	"nodewheel/exe/payload"
)

// An Executable is one that nodewheel built.
type Executable struct {
	Path     string    `json:"path"`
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

// A scale weighs the files of a payload, where files that are alike are stored once.
type scale struct {
	payload.Index
	files  []payload.Entry
	copies map[int64]int64 // by offset
}

func newScale(index payload.Index) scale {
	s := scale{Index: index, copies: map[int64]int64{}}
	for _, e := range index.Entries {
		if e.IsFile() {
			s.files = append(s.files, e)
		}
		if e.Size > 0 {
			s.copies[e.Offset]++
		}
	}
	return s
}

func (s scale) packed(e payload.Entry) (bytes int64) {
	end := e.Offset + e.Size
	for _, frame := range s.Frames[s.FrameAt(e.Offset):] {
		if frame.Offset >= end {
			break
		}
		bytes += (min(end, frame.Offset+frame.Size) - max(e.Offset, frame.Offset)) * frame.PackedSize() / frame.Size
	}
	return bytes
}

// weigh measures the files that match. Its packed size is what leaving them out would save.
func (s scale) weigh(match func(file string) bool) (size Size) {
	matched := map[int64]int64{}
	for _, e := range s.files {
		if !match(e.Path) {
			continue
		}
		size.Files, size.Bytes = size.Files+1, size.Bytes+e.Size
		if e.Size == 0 {
			continue
		}
		if matched[e.Offset]++; matched[e.Offset] == s.copies[e.Offset] {
			size.Packed += s.packed(e)
		}
	}
	return size
}

func (s scale) packages(listed []contents.Package) []Package {
	packages := make([]Package, len(listed))
	byFolder := map[string]*Package{}
	for i, p := range listed {
		packages[i] = Package{Name: p.Name, Version: p.Version, Path: p.Path}
		byFolder[p.Path] = &packages[i]
	}
	for _, e := range s.files {
		dir := path.Dir(e.Path)
		for dir != "." && byFolder[dir] == nil {
			dir = path.Dir(dir)
		}
		if p := byFolder[dir]; p != nil {
			p.Size = Size{p.Files + 1, p.Bytes + e.Size, p.Packed + s.packed(e)/max(1, s.copies[e.Offset])}
		}
	}
	slices.SortStableFunc(packages, func(a, b Package) int {
		return cmp.Or(cmp.Compare(b.Packed, a.Packed), cmp.Compare(b.Bytes, a.Bytes))
	})
	return packages
}

func (s scale) excludes(packages []contents.Package) []Exclude {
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
		if candidate.Size = s.weigh(matches); candidate.Files > 0 && !takesPackage {
			excludes = append(excludes, candidate)
		}
	}
	slices.SortStableFunc(excludes, func(a, b Exclude) int { return cmp.Compare(b.Packed, a.Packed) })
	return excludes
}
