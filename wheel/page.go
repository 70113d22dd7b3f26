package wheel

import (
	"maps"
	"slices"
	"strings"

	"nodewheel/wheel/metadata"
)

// A Page is what an index shows of a generated runtime package.
type Page struct {
	Description string            // Markdown
	License     string            // "" keeps the runtime's
	Maintainer  string            // names
	URLs        map[string]string // by label; one that PyPI would refuse is left out
}

// WithPage returns a set whose runtime has that page. A runtime with its own pyproject.toml keeps what that says.
func (s *Set) WithPage(page Page) *Set {
	if s.runtime.Own != nil {
		return s
	}
	set, runtime := *s, *s.runtime
	set.runtime = &runtime
	page.fill(&runtime.core)
	return &set
}

// fill mends or leaves out what PyPI would refuse, since the values come from a package.json and not from the config.
func (page Page) fill(core *metadata.Core) {
	core.Description = strings.ReplaceAll(strings.ToValidUTF8(page.Description, "\uFFFD"), "\r\n", "\n")
	if page.License != "" {
		var err error
		core.License = ""
		if core.LicenseExpression, err = metadata.NormalizeLicense(page.License); err != nil {
			core.License = strings.Join(strings.FieldsFunc(page.License, isBlank), " ")
		}
	}
	core.Maintainer = strings.Join(strings.FieldsFunc(page.Maintainer, isBlank), " ")
	core.ProjectURLs = nil
	for _, label := range slices.Sorted(maps.Keys(page.URLs)) {
		url := page.URLs[label]
		if metadata.CheckURL(url) == nil && !strings.ContainsFunc(url, isBlank) {
			core.ProjectURLs = append(core.ProjectURLs, label+", "+url)
		}
	}
}
