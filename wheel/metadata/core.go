package metadata

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// Core is a wheel's core metadata: its METADATA file.
type Core struct {
	MetadataVersion, Name, Version                   string
	Summary, Description, DescriptionContentType     string
	Keywords, HomePage, DownloadURL                  string
	Author, AuthorEmail, Maintainer, MaintainerEmail string
	License, LicenseExpression                       string
	RequiresPython                                   string

	LicenseFiles, Classifiers     []string
	ProjectURLs                   []string // each is "Label, URL"
	RequiresDist, ProvidesExtra   []string
	ImportNames, ImportNamespaces []string
	Dynamic                       []string

	Platforms, SupportedPlatforms                 []string
	ProvidesDist, ObsoletesDist, RequiresExternal []string
	Requires, Provides, Obsoletes                 []string

	repeated []string // single-use headers that the parsed file had twice
}

// A field ties a header to its place in Core and its name in the upload form.
type field struct {
	header, form string
	since        string // the metadata version that added it
	one          *string
	many         *[]string
}

func (c *Core) fields() []field {
	return []field{
		{"Metadata-Version", "metadata_version", "1.0", &c.MetadataVersion, nil},
		{"Name", "name", "1.0", &c.Name, nil},
		{"Version", "version", "1.0", &c.Version, nil},
		{"Dynamic", "dynamic", "2.2", nil, &c.Dynamic},
		{"Summary", "summary", "1.0", &c.Summary, nil},
		{"Home-page", "home_page", "1.0", &c.HomePage, nil},
		{"Download-URL", "download_url", "1.1", &c.DownloadURL, nil},
		{"Project-URL", "project_urls", "1.2", nil, &c.ProjectURLs},
		{"Author", "author", "1.0", &c.Author, nil},
		{"Author-email", "author_email", "1.0", &c.AuthorEmail, nil},
		{"Maintainer", "maintainer", "1.2", &c.Maintainer, nil},
		{"Maintainer-email", "maintainer_email", "1.2", &c.MaintainerEmail, nil},
		{"License", "license", "1.0", &c.License, nil},
		{"License-Expression", "license_expression", "2.4", &c.LicenseExpression, nil},
		{"License-File", "license_file", "2.4", nil, &c.LicenseFiles},
		{"Keywords", "keywords", "1.0", &c.Keywords, nil},
		{"Platform", "platform", "1.0", nil, &c.Platforms},
		{"Supported-Platform", "supported_platform", "1.1", nil, &c.SupportedPlatforms},
		{"Classifier", "classifiers", "1.1", nil, &c.Classifiers},
		{"Import-Name", "import_name", "2.5", nil, &c.ImportNames},
		{"Import-Namespace", "import_namespace", "2.5", nil, &c.ImportNamespaces},
		{"Requires-Python", "requires_python", "1.2", &c.RequiresPython, nil},
		{"Provides-Extra", "provides_extra", "2.1", nil, &c.ProvidesExtra},
		{"Requires-Dist", "requires_dist", "1.2", nil, &c.RequiresDist},
		{"Provides-Dist", "provides_dist", "1.2", nil, &c.ProvidesDist},
		{"Obsoletes-Dist", "obsoletes_dist", "1.2", nil, &c.ObsoletesDist},
		{"Requires-External", "requires_external", "1.2", nil, &c.RequiresExternal},
		{"Requires", "requires", "1.1", nil, &c.Requires},
		{"Provides", "provides", "1.1", nil, &c.Provides},
		{"Obsoletes", "obsoletes", "1.1", nil, &c.Obsoletes},
		{"Description-Content-Type", "description_content_type", "2.1", &c.DescriptionContentType, nil},
		{"Description", "description", "1.0", &c.Description, nil},
	}
}

func (f field) values() []string {
	switch {
	case f.many != nil:
		return *f.many
	case *f.one != "":
		return []string{*f.one}
	}
	return nil
}

// Parse reads a METADATA file. Like installers, it ignores unknown headers. Validate judges the values.
func Parse(data []byte) (Core, error) {
	headers, body, err := parseHeaders(data)
	if err != nil {
		return Core{}, fmt.Errorf("METADATA cannot be read: %w", err)
	}
	if strings.TrimSpace(body) != "" {
		headers = append(headers, header{"Description", body})
	}
	var c Core
	fields := c.fields()
	for _, h := range headers {
		i := slices.IndexFunc(fields, func(f field) bool { return strings.EqualFold(f.header, h.key) })
		switch {
		case i < 0:
		case fields[i].many != nil:
			*fields[i].many = append(*fields[i].many, h.value)
		case *fields[i].one == "":
			*fields[i].one = h.value
		case !slices.Contains(c.repeated, fields[i].header):
			c.repeated = append(c.repeated, fields[i].header)
		}
	}
	return c, nil
}

// Bytes is the METADATA file.
func (c Core) Bytes() []byte {
	var out strings.Builder
	for _, f := range c.fields() {
		for _, value := range f.values() {
			if f.one == &c.Description {
				out.WriteString("\n" + value)
			} else {
				writeHeader(&out, f.header, value)
			}
		}
	}
	return []byte(out.String())
}

// Form gives the metadata under the field names of an index's upload form.
func (c Core) Form() url.Values {
	c.dropEarlyLicenseFiles()
	form := url.Values{}
	for _, f := range c.fields() {
		if values := f.values(); len(values) > 0 {
			form[f.form] = values
		}
	}
	return form
}

// dropEarlyLicenseFiles forgets the License-File headers that setuptools wrote before 2.4 defined them,
// as uploaders do.
func (c *Core) dropEarlyLicenseFiles() {
	if c.MetadataVersion < "2.4" {
		c.LicenseFiles = nil
	}
}
