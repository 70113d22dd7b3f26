package metadata

import (
	_ "embed"
	"errors"
	"fmt"
	"mime"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"nodewheel/internal/suggest"
)

// MaxSummary is the most characters that PyPI takes in a summary.
const MaxSummary = 512

const maxURLLabel = 32

var metadataVersions = []string{"1.0", "1.1", "1.2", "2.1", "2.2", "2.3", "2.4", "2.5"}

// Validate returns every reason that PyPI or an installer has to refuse the metadata. Each starts with its header.
// A local version passes, since it installs; see Version.IsLocal. The description is not rendered.
func (c Core) Validate() []error {
	c.dropEarlyLicenseFiles()
	var problems []error
	report := func(header string, err error) {
		if err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", header, err))
		}
	}
	for _, f := range c.fields() {
		values := f.values()
		switch {
		case len(values) == 0 && slices.Contains([]string{"Metadata-Version", "Name", "Version"}, f.header):
			report(f.header, errors.New("it is missing"))
		case len(values) > 0 && slices.Contains(metadataVersions, c.MetadataVersion) && c.MetadataVersion < f.since:
			report(f.header, fmt.Errorf("it needs Metadata-Version %s, not %s", f.since, c.MetadataVersion))
		case slices.Contains(c.repeated, f.header):
			report(f.header, errors.New("it may be given only once"))
		}
		for _, value := range values {
			if f.header != "Description" && f.header != "License" && !oneLine(value) {
				report(f.header, fmt.Errorf("%q must be one line of text", value))
			} else if check := valueChecks[f.header]; check != nil && value != "UNKNOWN" {
				report(f.header, check(value))
			}
		}
	}
	if c.License != "" && c.LicenseExpression != "" {
		report("License", errors.New("it may not be given beside License-Expression"))
	}
	labels := map[string]bool{}
	for _, entry := range c.ProjectURLs {
		label, _, _ := strings.Cut(entry, ",")
		if labels[label] {
			report("Project-URL", fmt.Errorf("the label %q is used twice", label))
		}
		labels[label] = true
	}
	return problems
}

var valueChecks = map[string]func(string) error{
	"Metadata-Version":         checkMetadataVersion,
	"Name":                     CheckName,
	"Version":                  parses(ParseVersion),
	"Dynamic":                  checkDynamic,
	"Summary":                  checkSummary,
	"Home-page":                CheckURL,
	"Download-URL":             CheckURL,
	"Project-URL":              checkProjectURL,
	"Author-email":             checkAddresses,
	"Maintainer-email":         checkAddresses,
	"License-Expression":       parses(NormalizeLicense),
	"License-File":             checkLicenseFile,
	"Classifier":               checkClassifier,
	"Import-Name":              checkImportName,
	"Import-Namespace":         checkImportName,
	"Requires-Python":          parses(ParseSpecifiers),
	"Provides-Extra":           CheckName,
	"Requires-Dist":            checkRequirement,
	"Description-Content-Type": checkContentType,
}

func parses[T any](parse func(string) (T, error)) func(string) error {
	return func(text string) error {
		_, err := parse(text)
		return err
	}
}

func checkMetadataVersion(version string) error {
	if !slices.Contains(metadataVersions, version) {
		return fmt.Errorf("PyPI takes %s, not %q", strings.Join(metadataVersions, ", "), version)
	}
	return nil
}

func checkDynamic(name string) error {
	// The first three fields, which name the file and its format, are always static.
	if !slices.ContainsFunc(new(Core).fields()[3:], func(f field) bool { return strings.EqualFold(f.header, name) }) {
		return fmt.Errorf("%q is not a field that may be dynamic", name)
	}
	return nil
}

func checkSummary(summary string) error {
	if length := utf8.RuneCountInString(summary); length > MaxSummary {
		return fmt.Errorf("it has %d characters; PyPI takes at most %d", length, MaxSummary)
	}
	return nil
}

// CheckURL reports an address that PyPI would not link to.
func CheckURL(address string) error {
	u, err := url.Parse(address)
	if err != nil || !slices.Contains([]string{"http", "https"}, u.Scheme) || u.Hostname() == "" {
		return fmt.Errorf("%q is not an http or https URL", address)
	}
	return nil
}

func checkProjectURL(entry string) error {
	label, address, labelled := strings.Cut(entry, ",")
	if label = strings.TrimSpace(label); !labelled || label == "" || utf8.RuneCountInString(label) > maxURLLabel {
		return fmt.Errorf("%q must be a label of 1 to %d characters, a comma and a URL", entry, maxURLLabel)
	}
	return CheckURL(strings.TrimSpace(address))
}

func checkLicenseFile(file string) error {
	leadsOut := path.IsAbs(file) || strings.Contains(file, "..")
	if file == "" || leadsOut || strings.ContainsAny(file, `*\`) {
		return fmt.Errorf(`%q must be a relative path without "..", "*" or "\"`, file)
	}
	return nil
}

//go:embed classifiers.txt
var classifierList string

var classifiers = sync.OnceValue(func() []string {
	return slices.DeleteFunc(strings.Split(classifierList, "\n"), func(line string) bool { return line == "" || line[0] == '#' })
})

func checkClassifier(classifier string) error {
	// "Private ::" is the documented way to keep a package off PyPI, and other indexes take it.
	if slices.Contains(classifiers(), classifier) || strings.HasPrefix(classifier, "Private ::") {
		return nil
	}
	const longest = 200
	if len(classifier) > longest {
		return fmt.Errorf("%.*q... is not a classifier that PyPI knows", longest, classifier)
	}
	return fmt.Errorf("%q is not a classifier that PyPI knows%s", classifier, suggest.Hint(classifier, classifiers()))
}

func checkImportName(entry string) error {
	if entry == "" {
		return nil // says that the project has nothing to import
	}
	name, option, hasOption := strings.Cut(entry, ";")
	if hasOption && strings.TrimSpace(option) != "private" {
		return fmt.Errorf("%q may only be followed by \"; private\"", name)
	}
	return CheckModule(strings.TrimSpace(name))
}

func checkRequirement(text string) error {
	r, err := ParseRequirement(text)
	if err == nil && r.URL != "" {
		return fmt.Errorf("%s is required by URL, which PyPI refuses; require it by name and version", r.Name)
	}
	return err
}

func checkContentType(contentType string) error {
	kind, params, err := mime.ParseMediaType(contentType)
	charset, variant := params["charset"], params["variant"]
	switch {
	case err != nil || !slices.Contains([]string{"text/markdown", "text/x-rst", "text/plain"}, kind):
		return fmt.Errorf("%q must be text/markdown, text/x-rst or text/plain", contentType)
	case charset != "" && !strings.EqualFold(charset, "UTF-8"):
		return fmt.Errorf("the charset must be UTF-8, not %q", charset)
	case kind == "text/markdown" && !slices.Contains([]string{"", "GFM", "CommonMark"}, variant):
		return fmt.Errorf("the Markdown variant must be GFM or CommonMark, not %q", variant)
	}
	return nil
}
