package pyproject

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"nodewheel/internal/textfile"
	"nodewheel/wheel/metadata"
)

type projectTable struct {
	Name                 string               `toml:"name"`
	Description          string               `toml:"description"`
	Readme               any                  `toml:"readme"`
	RequiresPython       string               `toml:"requires-python"`
	License              any                  `toml:"license"`
	LicenseFiles         any                  `toml:"license-files"`
	Authors              []person             `toml:"authors"`
	Maintainers          []person             `toml:"maintainers"`
	Keywords             []string             `toml:"keywords"`
	Classifiers          []string             `toml:"classifiers"`
	URLs                 map[string]string    `toml:"urls"`
	Dependencies         []string             `toml:"dependencies"`
	OptionalDependencies map[string][]string  `toml:"optional-dependencies"`
	Scripts              map[string]string    `toml:"scripts"`
	GUIScripts           map[string]string    `toml:"gui-scripts"`
	EntryPoints          metadata.EntryPoints `toml:"entry-points"`
	ImportNames          *[]string            `toml:"import-names"`
	ImportNamespaces     []string             `toml:"import-namespaces"`
}

var projectKeys = strings.Fields(`name version description readme requires-python license license-files
	authors maintainers keywords classifiers urls dependencies optional-dependencies scripts gui-scripts
	entry-points import-names import-namespaces dynamic`)

type person struct {
	Name  string `toml:"name"`
	Email string `toml:"email"`
}

// readMetadata maps [project] to core metadata. The values are validated later, once the release has
// rewritten its pins.
func (p *Project) readMetadata(t projectTable) error {
	if t.Name == "" {
		return errors.New("project.name is missing")
	}
	p.Core = metadata.Core{
		Name:           t.Name,
		Summary:        strings.TrimSpace(strings.NewReplacer("\r\n", " ", "\n", " ").Replace(t.Description)),
		RequiresPython: strings.TrimSpace(t.RequiresPython),
		Keywords:       strings.Join(t.Keywords, ","),
		Classifiers:    t.Classifiers,
	}
	c := &p.Core
	var authorsErr, maintainersErr error
	c.Author, c.AuthorEmail, authorsErr = people("authors", t.Authors)
	c.Maintainer, c.MaintainerEmail, maintainersErr = people("maintainers", t.Maintainers)
	return errors.Join(authorsErr, maintainersErr, p.readURLs(t.URLs), p.readDependencies(t), p.readEntryPoints(t),
		p.readImportNames(t))
}

func people(key string, list []person) (names, addresses string, err error) {
	var named, addressed []string
	for _, p := range list {
		switch {
		case p.Name == "" && p.Email == "":
			return "", "", fmt.Errorf("each of project.%s needs a name or an email", key)
		case p.Email == "":
			named = append(named, p.Name)
		case p.Name == "":
			addressed = append(addressed, p.Email)
		case strings.ContainsAny(p.Name, `()<>@,:;."[]\`):
			// net/mail would MIME-encode a name that is not ASCII, and indexes show that as it is.
			escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(p.Name)
			addressed = append(addressed, `"`+escaped+`" <`+p.Email+">")
		default:
			addressed = append(addressed, p.Name+" <"+p.Email+">")
		}
	}
	return strings.Join(named, ", "), strings.Join(addressed, ", "), nil
}

var readmeTypes = map[string]string{".md": "text/markdown", ".rst": "text/x-rst", ".txt": "text/plain"}

func (p *Project) readReadme(c *metadata.Core, readme any) (err error) {
	switch readme := readme.(type) {
	case nil:
		return nil
	case string:
		c.DescriptionContentType = readmeTypes[strings.ToLower(path.Ext(readme))]
		c.Description, err = p.fileOrText("readme", table{"file": readme})
	case map[string]any:
		c.DescriptionContentType, _ = readme["content-type"].(string)
		c.Description, err = p.fileOrText("readme", readme)
	}
	if err == nil && c.DescriptionContentType == "" {
		return errors.New(`project.readme must name a .md, .rst or .txt file, ` +
			`or be a table such as { file = "README", content-type = "text/plain" }`)
	}
	return err
}

func (p *Project) readLicense(c *metadata.Core, license any) (err error) {
	switch license := license.(type) {
	case nil:
	case string:
		if c.LicenseExpression, err = metadata.NormalizeLicense(license); err != nil {
			err = fmt.Errorf("project.license: %w", err)
		}
	case map[string]any:
		c.License, err = p.fileOrText("license", license)
		c.License = strings.TrimSpace(c.License)
	default:
		err = errors.New(`project.license must be an SPDX expression, such as "MIT"`)
	}
	return err
}

func (p *Project) fileOrText(key string, t table) (string, error) {
	file, hasFile := t["file"].(string)
	text, hasText := t["text"].(string)
	if hasFile == hasText {
		return "", fmt.Errorf("project.%s must have either file or text", key)
	}
	if hasFile {
		data, err := textfile.Read(p.path(file))
		if err != nil {
			return "", fmt.Errorf("project.%s: %w", key, err)
		}
		if !utf8.Valid(data) {
			return "", fmt.Errorf("project.%s: %s is not UTF-8; save it as UTF-8", key, file)
		}
		text = string(data)
	}
	return strings.ReplaceAll(text, "\r\n", "\n"), nil
}

func (p *Project) findLicenseFiles(c *metadata.Core, setting any) error {
	patterns, stated := setting.([]any)
	if setting == nil {
		patterns = []any{"LICEN[CS]E*", "COPYING*", "NOTICE*", "AUTHORS*"}
	} else if !stated {
		return errors.New("project.license-files must be a list of patterns")
	}
	var found []string
	for _, pattern := range patterns {
		pattern := path.Clean(fmt.Sprint(pattern))
		if path.IsAbs(pattern) || strings.Contains(pattern, "..") {
			return fmt.Errorf("project.license-files: %q is outside the project; "+
				"name that file in license-files in nodewheel.toml", pattern)
		}
		matches, err := doublestar.Glob(os.DirFS(p.Dir), pattern, doublestar.WithFilesOnly(), doublestar.WithNoHidden())
		if err != nil {
			return fmt.Errorf("project.license-files: %q: %w", pattern, err)
		}
		if stated && len(matches) == 0 {
			return fmt.Errorf("project.license-files: %q matches no file", pattern)
		}
		found = append(found, matches...)
	}
	slices.Sort(found)
	c.LicenseFiles = slices.Compact(found)
	return nil
}

func (p *Project) readURLs(urls map[string]string) error {
	for _, label := range slices.Sorted(maps.Keys(urls)) {
		if strings.Contains(label, ",") {
			return fmt.Errorf("project.urls: the label %q may not hold a comma", label)
		}
		p.Core.ProjectURLs = append(p.Core.ProjectURLs, label+", "+urls[label])
	}
	return nil
}

func (p *Project) readDependencies(t projectTable) error {
	c := &p.Core
	require := func(key, extra string, list []string) error {
		for _, text := range list {
			r, err := metadata.ParseRequirement(strings.TrimSpace(text))
			if err != nil {
				return fmt.Errorf("project.%s: %w", key, err)
			}
			if extra != "" {
				if r.Marker != "" {
					r.Marker = "(" + r.Marker + ") and "
				}
				r.Marker += `extra == "` + extra + `"`
			}
			c.RequiresDist = append(c.RequiresDist, r.String())
		}
		return nil
	}
	if err := require("dependencies", "", t.Dependencies); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(t.OptionalDependencies)) {
		if err := metadata.CheckName(name); err != nil {
			return fmt.Errorf("project.optional-dependencies: %w", err)
		}
		extra := metadata.NormalizeName(name)
		if slices.Contains(c.ProvidesExtra, extra) {
			return fmt.Errorf("project.optional-dependencies has two spellings of the extra %q; keep one", extra)
		}
		c.ProvidesExtra = append(c.ProvidesExtra, extra)
		if err := require("optional-dependencies."+name, extra, t.OptionalDependencies[name]); err != nil {
			return err
		}
	}
	return nil
}

func (p *Project) readEntryPoints(t projectTable) error {
	p.EntryPoints = metadata.EntryPoints{metadata.ConsoleScripts: t.Scripts, metadata.GUIScripts: t.GUIScripts}
	for _, group := range slices.Sorted(maps.Keys(t.EntryPoints)) {
		if _, taken := p.EntryPoints[group]; taken {
			return fmt.Errorf("project.entry-points.%s is not allowed; use [project.scripts] or [project.gui-scripts]",
				group)
		}
		p.EntryPoints[group] = t.EntryPoints[group]
	}
	return nil
}

func (p *Project) readImportNames(t projectTable) error {
	c := &p.Core
	c.ImportNamespaces = t.ImportNamespaces
	if t.ImportNames == nil {
		return nil
	}
	if c.ImportNames = *t.ImportNames; len(c.ImportNames) == 0 {
		c.ImportNames = []string{""} // an empty header says that there is nothing to import
	}
	for _, name := range c.ImportNames {
		if slices.Contains(c.ImportNamespaces, name) {
			return fmt.Errorf("%q is in both project.import-names and project.import-namespaces; keep one", name)
		}
	}
	return nil
}
