package lockfile

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"nodewheel/exe/npm"
)

// parseYarn reads Yarn 1's format, which resembles YAML but is not.
func parseYarn(l *Lock, text []byte) error {
	l.KnowsPlatforms = false
	var e *Entry
	for i, line := range strings.Split(string(text), "\n") {
		content := strings.TrimSpace(line)
		key, value, _ := strings.Cut(content, " ")
		key, value = strings.Trim(key, `"`), strings.Trim(value, `"`)
		switch indented := strings.HasPrefix(line, " "); {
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
			e.Tarball = l.tarball(value, e.Name, e.Version)
			// Old entries have only this SHA-1. For git, the fragment is a commit.
			if file, fragment, _ := strings.Cut(value, "#"); isTarball(file) && e.Integrity == "" {
				if sum, err := hex.DecodeString(fragment); err == nil && len(sum) == 20 {
					e.Integrity = "sha1-" + base64.StdEncoding.EncodeToString(sum)
				}
			}
		}
	}
	l.dependency = l.yarnDependency
	return nil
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
	var file table[struct {
		Version, Resolution, Conditions string
		Dependencies                    map[string]string
		Meta                            map[string]struct{ Optional bool } `yaml:"dependenciesMeta"`
	}]
	if err := yaml.Unmarshal(text, &file); err != nil {
		return err
	}
	delete(file, "__metadata")
	l.isBerry = true
	for descriptors, p := range file {
		name, source := npm.SplitSpec(p.Resolution)
		e := &Entry{Name: name, Version: p.Version, Local: IsFolder(source), specs: p.Dependencies}
		e.Platforms = conditions(p.Conditions)
		for dependency, meta := range p.Meta {
			if meta.Optional {
				e.MayLack = append(e.MayLack, dependency)
			}
		}
		e.Patched = strings.HasPrefix(source, "patch:") && !strings.Contains(source, "builtin<")
		if dir, ok := strings.CutPrefix(source, "workspace:"); ok {
			l.folders[dir] = e
		} else if !e.Local && !strings.HasPrefix(source, "npm:") && !strings.HasPrefix(source, "patch:") {
			e.Tarball = l.tarball(source, name, p.Version)
		}
		for descriptor := range strings.SplitSeq(descriptors, ", ") {
			descriptor, _, _ = strings.Cut(descriptor, "::")
			l.entries[descriptor] = e
		}
	}
	l.dependency = l.yarnDependency
	return nil
}

// yarnDependency looks up a range. Yarn 2 files an overridden one under the override, and keeps the range itself only
// for other packages that ask for it.
func (l *Lock) yarnDependency(from *Entry, name, spec string) *Entry {
	specs := []string{spec, from.specs[name]}
	if o := l.override(from.Name, name, spec); o != nil && l.isBerry {
		specs = []string{o.with}
	}
	for _, spec := range specs {
		if e := cmp.Or(l.entries[name+"@"+spec], l.entries[name+"@npm:"+spec]); e != nil {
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
		if key, negated := strings.CutPrefix(key, "!"); fields[key] != nil {
			if negated {
				value = "!" + value
			}
			*fields[key] = append(*fields[key], value)
		}
	}
	return p
}
