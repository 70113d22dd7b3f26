package tagging

import (
	"regexp"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// A number is a version that can be spelt for a tag or for Python, and read back from either spelling.
type number struct{ *semver.Version }

// Only these prereleases sort the same way in SemVer and in PEP 440.
var (
	prerelease = regexp.MustCompile(`^(alpha|beta|rc)\.(\d{1,9})$`)
	toPEP440   = strings.NewReplacer("-alpha.", "a", "-beta.", "b", "-rc.", "rc", "-dev.", ".dev", ".dev.", ".dev")
	fromPEP440 = strings.NewReplacer("a", "-alpha.", "b", "-beta.", "rc", "-rc.")
)

// parseNumber reads a release's version as a tag spells it.
func parseNumber(text string) (n number, ok bool) {
	v, err := semver.StrictNewVersion(text)
	if err != nil || v.String() != text || v.Metadata() != "" {
		return n, false
	}
	return number{v}, v.Prerelease() == "" || prerelease.MatchString(v.Prerelease())
}

func (n number) pep440() string { return toPEP440.Replace(n.String()) }

func (n number) compare(other number) int { return n.Compare(other.Version) }
