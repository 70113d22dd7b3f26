package lockfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"nodewheel/exe/npm"
)

// A pnpmRef names a dependency's entry. An importer's also has the range that it asked for.
type pnpmRef struct{ Specifier, Version string }

func (r *pnpmRef) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		r.Version = node.Value
		return nil
	}
	type plain pnpmRef
	return node.Decode((*plain)(r))
}

type pnpmDependencies struct {
	Dependencies map[string]pnpmRef
	Optional     map[string]pnpmRef `yaml:"optionalDependencies"`
}

type pnpmPackage struct {
	Name, Version string
	Resolution    struct{ Integrity, Tarball, Directory, Repo, Commit string }
	OS, CPU, Libc words
	Needs         pnpmDependencies `yaml:",inline"` // before format 9
}

func (w *words) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*w = words{node.Value}
		return nil
	}
	return node.Decode((*[]string)(w))
}

type pnpmFile struct {
	Version   string `yaml:"lockfileVersion"`
	Overrides map[string]string
	Root      pnpmDependencies `yaml:",inline"` // before format 9, outside workspaces
	Importers map[string]pnpmDependencies
	Packages  map[string]pnpmPackage
	Snapshots map[string]pnpmDependencies
}

func parsePNPM(l *Lock, text []byte) error {
	var file pnpmFile
	// The project's document comes last, after one for pnpm's own dependencies.
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document pnpmFile
		err := decodeYAML(decoder, &document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		if document.Version != "" {
			file = document
		}
	}
	major, _, _ := strings.Cut(file.Version, ".")
	if major != "6" && major != "9" {
		return fmt.Errorf("lockfileVersion is %q, and nodewheel reads 6 and 9 (pnpm 8 and later)", file.Version)
	}
	if file.Importers == nil {
		file.Importers = map[string]pnpmDependencies{".": file.Root}
	}
	if file.Snapshots == nil {
		file.Snapshots = map[string]pnpmDependencies{}
		for key, p := range file.Packages {
			file.Snapshots[key] = p.Needs
		}
	}
	// A snapshot is a package with one choice of peers and patch, which its key lists in parentheses.
	for key := range file.Snapshots {
		id, _, _ := strings.Cut(key, "(")
		p, ok := file.Packages[key]
		if !ok {
			p = file.Packages[id]
		}
		e := &Entry{Integrity: p.Resolution.Integrity, Local: p.Resolution.Directory != "", key: key}
		e.patch = patchHash(key)
		e.Patched = e.patch != ""
		e.Name, e.Version = npm.SplitSpec(strings.TrimPrefix(id, "/"))
		e.Name = cmp.Or(p.Name, e.Name)
		// The key of a package from git or a tarball has its source where the version would be.
		if p.Version != "" || strings.Contains(e.Version, ":") {
			e.Version = p.Version
		}
		e.Platforms = npm.Platforms{OS: p.OS, CPU: p.CPU, Libc: p.Libc}
		e.Tarball = l.tarball(p.Resolution.Tarball, e.Name, e.Version)
		if p.Resolution.Repo != "" {
			e.Tarball = p.Resolution.Repo + "#" + p.Resolution.Commit
		}
		l.entries[key] = e
	}
	for key, needs := range file.Snapshots {
		l.linkPNPM(l.entries[key], needs)
	}
	for dir, needs := range file.Importers {
		l.folders[dir] = &Entry{Local: true, key: dir}
		l.linkPNPM(l.folders[dir], needs)
	}
	for _, selector := range slices.Sorted(maps.Keys(file.Overrides)) {
		l.overrides = append(l.overrides, pnpmOverride(selector, file.Overrides[selector]))
	}
	l.dependency = func(from *Entry, name, _ string) *Entry { return from.deps[name] }
	return nil
}

// linkPNPM leads an entry to those of its dependencies.
func (l *Lock) linkPNPM(e *Entry, needs pnpmDependencies) {
	e.deps, e.specs = map[string]*Entry{}, map[string]string{}
	for _, refs := range []map[string]pnpmRef{needs.Dependencies, needs.Optional} {
		for name, ref := range refs {
			e.specs[name] = ref.Specifier
			if strings.HasPrefix(ref.Version, "link:") {
				e.deps[name] = &Entry{Name: name, Local: true}
			}
			// An alias refers to the whole key.
			for _, key := range []string{ref.Version, "/" + name + "@" + ref.Version, name + "@" + ref.Version} {
				if found := l.entries[key]; found != nil {
					e.deps[name] = found
				}
			}
		}
	}
}

// patchHash returns the package's own patch from a key. Its peers' patches come later, nested.
func patchHash(key string) string {
	_, suffix, _ := strings.Cut(key, "(")
	if rest, ok := strings.CutPrefix(suffix, "patch_hash="); ok {
		hash, _, _ := strings.Cut(rest, ")")
		return hash
	}
	return ""
}

// Needs lists all that pnpm installs for the entry, which overrides, hooks and package
// extensions can make differ from its package.json. It is nil for other managers.
func (e *Entry) Needs() map[string]*Entry {
	if e == nil {
		return nil
	}
	return e.deps
}
