package sbom

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"nodewheel/exe/contents"
	"nodewheel/exe/payload"
	"nodewheel/wheel/archive"
)

// maxLicenseBytes is far above the longest licence file, and keeps a data file with such a name out.
const maxLicenseBytes = 4 << 20

var (
	licenseName = regexp.MustCompile(`(?i)^([\w.]+[-_])?((un)?licen[cs]es?|copying|copyright(notice)?|notices?|` +
		`third[-_]?party[-_]?(notices?|licen[cs]es?)(text)?)([-_.].*)?$`)
	licenseFolder = regexp.MustCompile(`(?i)^licen[cs]es?$`)
	codeName      = regexp.MustCompile(`(?i)\.([cm]?[jt]sx?|map|json|node|wasm|py|sh|svg|png|css|ya?ml)$`)
)

// Licenses returns the licences of the npm packages as one text and, for an executable, Node's and the launcher's.
// One file for each package would add half a megabyte of ZIP headers and repeated text to a large app's wheel.
func Licenses(ctx context.Context, files contents.Files, c *contents.Contents) ([]archive.File, error) {
	entries, err := files.Entries()
	if err != nil {
		return nil, err
	}
	byPackage := findLicenses(entries, c.Packages)
	var paths []string
	if c.HoldsNode() {
		paths = append(paths, contents.NodeLicense)
	}
	if len(c.NodeLibraries) > 0 {
		paths = append(paths, contents.LibrariesLicense)
	}
	for _, m := range c.Launcher {
		paths = append(paths, m.LicenseFile)
	}
	for _, p := range c.Packages {
		paths = append(paths, byPackage[p.Path]...)
	}
	texts, err := readTexts(ctx, files, entries, paths)
	if err != nil {
		return nil, err
	}

	var launcher, packages notices
	for _, m := range c.Launcher {
		launcher.add(title(m.Name, m.Version, m.License), texts[m.LicenseFile])
	}
	for _, p := range c.Packages {
		name := title(cmp.Or(p.Name, p.Path), p.Version, p.License)
		for _, file := range byPackage[p.Path] {
			packages.add(name+": "+strings.TrimPrefix(file, p.Path+"/"), texts[file])
		}
		if len(byPackage[p.Path]) == 0 {
			packages.add(name, "No licence file is packed with these. Each is listed with the licence that its "+
				"package.json declares.")
		}
	}
	var licenses []archive.File
	if c.HoldsNode() {
		licenses = append(licenses, archive.File{Name: "bundled/node/LICENSE", Data: []byte(texts[contents.NodeLicense])})
	}
	if len(c.Launcher) > 0 {
		licenses = append(licenses, archive.File{Name: "bundled/launcher/LICENSE", Data: launcher.bytes()})
	}
	if len(c.NodeLibraries) > 0 {
		text := []byte(texts[contents.LibrariesLicense])
		licenses = append(licenses, archive.File{Name: "bundled/node-libraries/LICENSE", Data: text})
	}
	return append(licenses, archive.File{Name: "bundled/npm-packages/LICENSES", Data: packages.bytes()}), nil
}

// findLicenses gives each licence file to the innermost package that holds it, since packages vendor
// code with its licence.
func findLicenses(entries []payload.Entry, packages []contents.Package) map[string][]string {
	found := map[string][]string{}
	for _, p := range packages {
		found[p.Path] = nil
	}
	for _, e := range entries {
		if !e.IsFile() || e.Size > maxLicenseBytes || !isLicense(e.Path) {
			continue
		}
		for dir := path.Dir(e.Path); dir != "."; dir = path.Dir(dir) {
			if files, isPackage := found[dir]; isPackage {
				found[dir] = append(files, e.Path)
				break
			}
		}
	}
	return found
}

func isLicense(file string) bool {
	lower, name := strings.ToLower(file), path.Base(file)
	// This spares nearly every file the regular expressions.
	if !strings.Contains(lower, "licen") && !strings.Contains(lower, "copy") && !strings.Contains(lower, "notice") {
		return false
	}
	named := licenseName.MatchString(name) || licenseFolder.MatchString(path.Base(path.Dir(file)))
	return named && !codeName.MatchString(name)
}

func readTexts(ctx context.Context, files contents.Files, all []payload.Entry, paths []string) (map[string]string, error) {
	buffers := map[string][]byte{}
	for _, file := range paths {
		buffers[file] = nil
	}
	var entries []payload.Entry
	for _, e := range all {
		_, isWanted := buffers[e.Path]
		if isWanted && e.IsFile() && e.Size <= maxLicenseBytes {
			entries, buffers[e.Path] = append(entries, e), make([]byte, e.Size)
		}
	}
	for _, file := range paths {
		if buffers[file] == nil {
			return nil, fmt.Errorf("%w: it lacks the licence %s", payload.ErrDamaged, file)
		}
	}
	err := files.Extract(entries, func(part payload.Part) error {
		copy(buffers[part.Path][part.At:], part.Data)
		return context.Cause(ctx)
	})
	texts := map[string]string{}
	for file, data := range buffers {
		texts[file] = strings.ToValidUTF8(string(data), "\uFFFD")
	}
	return texts, err
}

func title(name, version, license string) string {
	return fmt.Sprintf("%s (%s)", strings.TrimSpace(name+" "+version), cmp.Or(license, "no licence declared"))
}

// notices gives each distinct text once, below the titles of all that it covers.
type notices struct {
	texts  []string
	titles map[string][]string
}

func (n *notices) add(title, text string) {
	if n.titles == nil {
		n.titles = map[string][]string{}
	}
	if n.titles[text] == nil {
		n.texts = append(n.texts, text)
	}
	n.titles[text] = append(n.titles[text], title)
}

func (n *notices) bytes() (out []byte) {
	rule := strings.Repeat("=", 80)
	for _, text := range n.texts {
		titles := slices.Compact(slices.Sorted(slices.Values(n.titles[text])))
		out = fmt.Appendf(out, "%s\n%s\n%[1]s\n\n%[3]s\n\n",
			rule, strings.Join(titles, "\n"), strings.TrimRight(text, "\r\n"))
	}
	return out
}
