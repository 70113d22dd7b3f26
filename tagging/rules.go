// Package tagging turns git tags into versions, and cuts the next release tag.
package tagging

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/Masterminds/semver/v3"

	"nodewheel/internal/textfile"
)

// Rules say which tags are releases.
type Rules struct {
	Prefix      string // such as python-v
	Prereleases bool   // also accept -alpha.N, -beta.N and -rc.N
	Match       string // a file whose version every tag must equal, or ""
}

// Only these prereleases sort the same way in SemVer and in PEP 440.
var (
	prerelease   = regexp.MustCompile(`^(alpha|beta|rc)\.(\d{1,9})$`)
	toPEP440     = strings.NewReplacer("-alpha.", "a", "-beta.", "b", "-rc.", "rc", "-dev.", ".dev", ".dev.", ".dev")
	fromPEP440   = strings.NewReplacer("a", "-alpha.", "b", "-beta.", "rc", "-rc.")
	leadingDigit = regexp.MustCompile(`^\d`)
)

// pep440 spells a release or development version for Python.
func pep440(v *semver.Version) string { return toPEP440.Replace(v.String()) }

// claims reports whether a tag is meant as one of ours, well formed or not.
// So short a prefix as "v" also starts other projects' tags, such as vscode-1.0.0.
func (r Rules) claims(tag string) bool {
	rest, found := strings.CutPrefix(tag, r.Prefix)
	return found && (len(r.Prefix) > 1 || leadingDigit.MatchString(rest))
}

// parse reads a release tag.
func (r Rules) parse(tag string) (*semver.Version, error) {
	rest, found := strings.CutPrefix(tag, r.Prefix)
	v, err := semver.StrictNewVersion(rest)
	switch {
	case !found || err != nil || v.String() != rest || v.Metadata() != "",
		v.Prerelease() != "" && !prerelease.MatchString(v.Prerelease()):
		return nil, fmt.Errorf("%q is not a release tag; write %s", tag, r.form())
	case v.Prerelease() != "" && !r.Prereleases:
		return nil, fmt.Errorf("%s is a prerelease; write %s, or set prereleases = true under [tag]", tag, r.form())
	}
	return v, nil
}

func (r Rules) form() string {
	form := fmt.Sprintf("%[1]sX.Y.Z, such as %[1]s1.2.3", r.Prefix)
	if r.Prereleases {
		form += ", with -alpha.N, -beta.N or -rc.N after it for a prerelease"
	}
	return form
}

// checkMatch holds a version to the one in the Match file.
func (r Rules) checkMatch(dir string, v *semver.Version) error {
	if r.Match == "" {
		return nil
	}
	path := r.Match
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	stated, err := statedVersion(path)
	switch {
	case err != nil:
		return fmt.Errorf("tag.match: %w", err)
	case stated == "":
		return fmt.Errorf("tag.match: %s states no version; add one, or name another file", r.Match)
	case stated != v.String() && stated != pep440(v):
		return fmt.Errorf("%s%s does not match version %.40q in %s (tag.match); commit the new version there first, or use that version",
			r.Prefix, v, stated, r.Match)
	}
	return nil
}

// statedVersion reads a package.json, a pyproject.toml, or a file that holds only a version.
func statedVersion(path string) (string, error) {
	var file struct {
		Version string
		Project struct{ Version string } `json:"-"`
	}
	switch strings.ToLower(filepath.Ext(path)) {
	case ".json":
		err := textfile.JSON(path, &file)
		return file.Version, err
	case ".toml":
		err := textfile.TOML(path, &file)
		return file.Project.Version, err
	}
	text, err := textfile.Read(path)
	return strings.TrimSpace(string(text)), err
}
