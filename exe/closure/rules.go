package closure

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"nodewheel/internal/files"
	"nodewheel/internal/setting"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"
)

// rules holds the user's include and exclude patterns, and what we omit ourselves. Patterns and names are compared
// with their accents composed, since macOS writes a name decomposed and a keyboard does not.
type rules struct {
	appDir           string
	include, exclude []string
	omit             map[string]bool
}

func newRules(appDir string, app App) (rules, error) {
	r := rules{appDir: appDir, omit: map[string]bool{}}
	var badInclude, badExclude error
	r.include, badInclude = cleanPatterns("include", app.Include)
	r.exclude, badExclude = cleanPatterns("exclude", app.Exclude)
	for _, file := range app.Omit {
		if resolved, err := filepath.EvalSymlinks(file); err == nil {
			r.omit[resolved] = true
		}
	}
	return r, cmp.Or(badInclude, badExclude)
}

func cleanPatterns(key string, patterns []string) (clean []string, err error) {
	for _, pattern := range patterns {
		if pattern == "" || strings.ContainsAny(pattern[:1], "/!") || !doublestar.ValidatePattern(pattern) {
			return nil, setting.Errorf("app."+key,
				`%q is not a glob relative to the app's folder, such as "assets/**"`, pattern)
		}
		clean = append(clean, norm.NFC.String(path.Clean(pattern)))
	}
	return clean, nil
}

// name is how a user's pattern would spell a file. A dependency's files go by
// node_modules/NAME/..., wherever its manager really put them.
func (r rules) name(p *pkg, file string) string {
	isDependency := p != nil && p.importedAs != "" && isInstalled(p.dir)
	if isDependency {
		rest, hasPrefix := strings.CutPrefix(file, p.dir)
		isInside := hasPrefix && (rest == "" || rest[0] == filepath.Separator)
		if isInside {
			return "node_modules/" + p.importedAs + filepath.ToSlash(rest)
		}
	}
	return relative(r.appDir, file)
}

func (r rules) composed(file string) string { return norm.NFC.String(relative(r.appDir, file)) }

// isAtItsName reports whether a package lies in the app's own node_modules, as most do, so that it has one spelling.
func (r rules) isAtItsName(p *pkg) bool {
	name, inModules := strings.CutPrefix(relative(r.appDir, p.dir), "node_modules/")
	return inModules && name == p.importedAs
}

// excludes judges one file or folder; a walk does not enter an excluded folder.
func (r rules) excludes(p *pkg, file string) bool {
	if len(r.exclude) == 0 {
		return false
	}
	onDisk := r.composed(file)
	named := onDisk
	if p != nil && !r.isAtItsName(p) {
		named = norm.NFC.String(r.name(p, file))
	}
	excludedBy := func(patterns []string) bool {
		return files.MatchAny(patterns, onDisk) || named != onDisk && files.MatchAny(patterns, named)
	}
	if !excludedBy(r.exclude) {
		return false
	}
	// A package's licence must travel with it, so "**/*.md" is not about LICENSE.md.
	isAtTop := p != nil && filepath.Dir(file) == p.dir
	if isAtTop && files.MatchAny(licenseNames, strings.ToLower(filepath.Base(file))) {
		isBroad := func(pattern string) bool { return strings.HasPrefix(path.Base(pattern), "*") }
		return excludedBy(slices.DeleteFunc(slices.Clone(r.exclude), isBroad))
	}
	return true
}

var licenseNames = []string{"{license,licence,copying,notice}{,.md,.txt,.markdown,-*}"}

// excludesPackage needs a pattern that spells out node_modules: "**/test" is not about a package.
func (r rules) excludesPackage(name string) bool {
	return slices.ContainsFunc(r.exclude, func(pattern string) bool {
		return strings.Contains(pattern, "node_modules/") && doublestar.MatchUnvalidated(pattern, "node_modules/"+name)
	})
}

// includes reports whether a pattern matches the file or a folder above it.
func (r rules) includes(file string) bool {
	for rel := r.composed(file); len(r.include) > 0 && rel != "." && path.Base(rel) != ".."; rel = path.Dir(rel) {
		if files.MatchAny(r.include, rel) {
			return true
		}
	}
	return false
}

// includesByName reports whether a pattern singles the file out. "config/**" does not name config/.env.
func (r rules) includesByName(file string) bool {
	rel := r.composed(file)
	return slices.ContainsFunc(r.include, func(pattern string) bool {
		pattern = strings.TrimSuffix(pattern, "/**")
		return strings.Trim(path.Base(pattern), "*?.") != "" && doublestar.MatchUnvalidated(pattern, rel)
	})
}

// isDeep reports whether a glob can match below the folder that it starts in.
func isDeep(glob string) bool { return strings.Contains(glob, "/") || strings.Contains(glob, "**") }

var globSyntax = regexp.MustCompile(`[\\*?\[\]{}]`)

// escapePattern spells a pattern that matches only this name.
func escapePattern(name string) string {
	return globSyntax.ReplaceAllString(norm.NFC.String(name), `\$0`)
}

// configLine spells a line of nodewheel.toml whose patterns match exactly these names.
func configLine(key string, names ...string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		pattern := escapePattern(name)
		if strings.HasSuffix(pattern, "/") {
			pattern += "**"
		}
		quoted[i] = strconv.Quote(pattern)
	}
	return key + " = [" + strings.Join(quoted, ", ") + "]"
}
