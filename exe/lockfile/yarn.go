package lockfile

import (
	"bytes"
	"cmp"
	"crypto/sha1"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"nodewheel/exe/npm"
)

// parseYarn reads Yarn 1's format, which resembles YAML but is not.
func parseYarn(l *Lock, text []byte) error {
	l.KnowsPlatforms = false
	var e *Entry
	sources := map[*Entry]string{}
	for i, line := range strings.Split(string(text), "\n") {
		content := strings.TrimSpace(line)
		key, value, _ := strings.Cut(content, " ")
		key, value = strings.Trim(key, `"`), strings.Trim(value, `"`)
		indented := strings.HasPrefix(line, " ")
		switch {
		case content == "" || content[0] == '#':
		case !indented && strings.HasSuffix(content, ":"):
			e = &Entry{specs: map[string]string{}}
			for descriptor := range strings.SplitSeq(strings.TrimSuffix(content, ":"), ", ") {
				descriptor = strings.Trim(descriptor, `"`)
				name, spec := npm.SplitSpec(descriptor)
				if alias, ok := strings.CutPrefix(spec, "npm:"); ok {
					name, _ = npm.SplitSpec(alias)
				}
				e.Name, e.Local = name, IsFolder(spec)
				l.entries[descriptor] = e
			}
		case !indented || e == nil:
			return fmt.Errorf("line %d is not in Yarn's format", i+1)
		case strings.HasPrefix(line, "    "):
			e.specs[key] = value
		case key == "version":
			e.Version = value
		case key == "integrity":
			e.Integrity = value
		case key == "resolved":
			sources[e] = value
		}
	}
	for e, source := range sources {
		e.Tarball = l.tarball(source, e.Name, e.Version)
		e.Integrity = cmp.Or(e.Integrity, integrityIn(source))
	}
	l.dependency = l.yarnDependency
	return nil
}

// integrityIn returns the SHA-1 that ends a tarball's address, which is all that old entries have. For git, the
// fragment is a commit.
func integrityIn(source string) string {
	file, fragment, _ := strings.Cut(source, "#")
	sum, err := hex.DecodeString(fragment)
	if !isTarball(file) || err != nil || len(sum) != sha1.Size {
		return ""
	}
	return "sha1-" + base64.StdEncoding.EncodeToString(sum)
}

// IsFolder reports whether a dependency's range names a folder of the user's.
func IsFolder(spec string) bool {
	for _, prefix := range []string{"file:", "link:", "portal:", "workspace:", "./", "../", "/"} {
		if strings.HasPrefix(spec, prefix) {
			source, _, _ := strings.Cut(spec, "#")
			return !isTarball(source)
		}
	}
	return false
}

// parseBerry reads the format of Yarn 2 and later. Its checksums are of Yarn's own
// zip files, so they say nothing about a tarball.
func parseBerry(l *Lock, text []byte) error {
	var file map[string]struct {
		Version, Resolution, Conditions string
		Dependencies                    map[string]string
		Meta                            map[string]struct{ Optional bool } `yaml:"dependenciesMeta"`
	}
	err := decodeYAML(yaml.NewDecoder(bytes.NewReader(text)), &file)
	isEmpty := errors.Is(err, io.EOF)
	if err != nil && !isEmpty {
		return err
	}
	delete(file, "__metadata")
	l.isBerry = true
	// Entries can share a descriptor, and the same one must win each time.
	for _, descriptors := range slices.Sorted(maps.Keys(file)) {
		p := file[descriptors]
		name, source := npm.SplitSpec(p.Resolution)
		e := &Entry{Name: name, Version: p.Version, Local: IsFolder(source), key: p.Resolution, specs: p.Dependencies}
		e.Platforms = conditions(p.Conditions)
		for dependency, meta := range p.Meta {
			if meta.Optional {
				e.MayLack = append(e.MayLack, dependency)
			}
		}
		slices.Sort(e.MayLack)
		e.Patched = strings.HasPrefix(source, "patch:") && !strings.Contains(source, "builtin<") // Those are Yarn's own.
		if dir, ok := strings.CutPrefix(source, "workspace:"); ok {
			l.folders[dir] = e
		} else if !e.Local && !strings.HasPrefix(source, "npm:") && !strings.HasPrefix(source, "patch:") {
			e.Tarball = l.tarball(source, name, p.Version)
		}
		for descriptor := range strings.SplitSeq(descriptors, ", ") {
			descriptor, binding, _ := strings.Cut(descriptor, "::")
			l.entries[descriptor] = e
			// A relative path is bound to the package that names it, since another's may lead elsewhere.
			parameters, _ := url.ParseQuery(binding)
			if parameters.Has("locator") {
				l.entries[descriptor+"::"+parameters.Get("locator")] = e
			}
		}
	}
	l.dependency = l.yarnDependency
	return nil
}

// yarnDependency looks up a range. Yarn 2 files an overridden one under the override, and keeps the range itself only
// for other packages that ask for it.
func (l *Lock) yarnDependency(from *Entry, name, spec string) *Entry {
	specs := []string{spec, from.specs[name]}
	o := l.override(from.Name, name, spec)
	if o != nil && l.isBerry {
		specs = []string{o.with}
	}
	for _, spec := range specs {
		e := cmp.Or(l.entries[name+"@"+spec+"::"+from.key], l.entries[name+"@"+spec], l.entries[name+"@npm:"+spec])
		if e != nil {
			return e
		}
	}
	return nil
}

// conditions reads a string such as "(os=linux | os=darwin) & !cpu=ia32".
func conditions(text string) (p npm.Platforms) {
	fields := map[string]*[]string{"os": &p.OS, "cpu": &p.CPU, "libc": &p.Libc}
	for _, term := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("()&| ", r) }) {
		key, value, _ := strings.Cut(term, "=")
		key, negated := strings.CutPrefix(key, "!")
		if negated {
			value = "!" + value
		}
		if fields[key] != nil {
			*fields[key] = append(*fields[key], value)
		}
	}
	return p
}
