// Package tagging turns git tags into versions, and cuts the next release tag.
package tagging

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"nodewheel/internal/setting"
	"nodewheel/internal/textfile"
)

// Rules say which tags are releases.
type Rules struct {
	Prefix      string    // such as python-v
	Prereleases bool      // also accept -alpha.N, -beta.N, -rc.N and -preview.N
	Match       string    // the path of a file whose version every tag must equal, or ""
	Follow      *Upstream // if set, a tag is the tool's version, with .postN after it for a packaging fix
}

var leadingDigit = regexp.MustCompile(`^\d`)

// claims reports whether a tag is meant as one of ours, well formed or not.
// So short a prefix as "v" also starts other projects' tags, such as vscode-1.0.0.
func (r Rules) claims(tag string) bool {
	rest, found := strings.CutPrefix(tag, r.Prefix)
	return found && (len(r.Prefix) > 1 || leadingDigit.MatchString(rest))
}

// parse reads a release tag.
func (r Rules) parse(tag string) (number, error) {
	rest, found := strings.CutPrefix(tag, r.Prefix)
	v, ok := parseNumber(rest)
	spelledAsTag := ok && v.String() == rest
	switch {
	case !found || !spelledAsTag:
		return v, fmt.Errorf("%q is not a release tag; write %s", tag, r.form())
	case v.post > 0 && r.Follow == nil:
		return v, fmt.Errorf("%q is not a release tag, because only a wrapper with tag.follow has .postN; write %s",
			tag, r.form())
	case v.isPrerelease() && !r.Prereleases:
		return v, fmt.Errorf("%s is a prerelease; write %s, or set prereleases = true under [tag]", tag, r.form())
	}
	return v, nil
}

// tagFor spells a version as a tag, whichever way it was written. Text that is no version is left for parse to refuse.
func (r Rules) tagFor(version string) string {
	if n, ok := parseNumber(version); ok {
		version = n.String()
	}
	return r.Prefix + version
}

func (r Rules) form() string {
	form := fmt.Sprintf("%[1]sX.Y.Z, such as %[1]s1.2.3", r.Prefix)
	if r.Prereleases {
		form += ", with -alpha.N, -beta.N, -rc.N or -preview.N after it for a prerelease"
	}
	return form
}

// check holds a version to the followed tool's, and to the one in the Match file.
func (r Rules) check(v number) error {
	err := r.checkFollow(v)
	if err != nil || r.Match == "" {
		return err
	}
	stated, err := statedVersion(r.Match)
	inFile, isVersion := parseNumber(stated)
	switch {
	case err != nil:
		return setting.Errorf("tag.match", "%w", err)
	case stated == "":
		return setting.Errorf("tag.match", "%s states no version; add one, or name another file", r.Match)
	case !isVersion || inFile.compare(number{base: v.base}) != 0:
		return fmt.Errorf("%s%s does not match version %.40q in %s (tag.match); "+
			"commit the new version there first, or use that version", r.Prefix, v, stated, r.Match)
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
