package tagging

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// A number is a release's version. It can be spelt for a tag or for Python, and read back from either spelling.
type number struct {
	base semver.Version // with a prerelease of alpha.N, beta.N or rc.N, if any
	post int            // counts a wrapper's packaging fixes of base
	// preview says that the rc is spelled preview. To Python that is the same version, so it sorts as an rc.
	preview bool
}

// Only these prereleases sort the same way in SemVer and in PEP 440.
var (
	numberSyntax = regexp.MustCompile(
		`^(\d+\.\d+\.\d+)(?:[-.]?(alpha|a|beta|b|rc|preview)\.?(\d{1,9}))?(?:[-.]?post\.?([1-9]\d{0,8}))?$`)
	stages   = map[string]string{"a": "alpha", "b": "beta", "preview": "rc"}
	toPEP440 = strings.NewReplacer("-alpha.", "a", "-beta.", "b", "-rc.", "rc", "-preview.", "rc")
)

// parseNumber reads either spelling, such as 1.2.3-rc.1 or 1.2.3rc1.
func parseNumber(text string) (n number, ok bool) {
	parts := numberSyntax.FindStringSubmatch(text)
	if parts == nil {
		return n, false
	}
	base, stage, count, post := parts[1], parts[2], parts[3], parts[4]
	if stage != "" {
		base += "-" + cmp.Or(stages[stage], stage) + "." + count
	}
	version, err := semver.StrictNewVersion(base)
	if err != nil {
		return n, false
	}
	n.base, n.preview = *version, stage == "preview"
	n.post, _ = strconv.Atoi(post) // "" gives 0
	return n, true
}

// String is the spelling in a tag.
func (n number) String() string {
	text := n.base.String()
	if n.preview {
		text = strings.Replace(text, "-rc.", "-preview.", 1)
	}
	if n.post == 0 {
		return text
	}
	return fmt.Sprintf("%s.post%d", text, n.post)
}

func (n number) pep440() string { return toPEP440.Replace(n.String()) }

// semVer keeps a packaging fix as build metadata, since the app inside is the same.
func (n number) semVer() string { return strings.Replace(n.String(), ".post", "+post", 1) }

func (n number) isPrerelease() bool { return n.base.Prerelease() != "" }

func (n number) compare(other number) int {
	return cmp.Or(n.base.Compare(&other.base), cmp.Compare(n.post, other.post))
}

// bump raises one part. A prerelease of that very step is finished instead: minor takes 1.3.0-rc.1 to 1.3.0.
func (n number) bump(part string) number {
	finishesMinor := n.isPrerelease() && n.base.Patch() == 0
	finishesMajor := finishesMinor && n.base.Minor() == 0
	switch {
	case part == "major" && !finishesMajor:
		return number{base: n.base.IncMajor()}
	case part == "minor" && !finishesMinor:
		return number{base: n.base.IncMinor()}
	}
	return number{base: n.base.IncPatch()}
}

// successor is the lowest release that is likely to follow: the next prerelease, or else the next patch.
func (n number) successor() number {
	stage, count, found := strings.Cut(n.base.Prerelease(), ".")
	if !found {
		return n.bump("patch")
	}
	previous, _ := strconv.Atoi(count)                                  // numberSyntax allows nine digits
	next, _ := n.base.SetPrerelease(fmt.Sprint(stage, ".", previous+1)) // It is as valid as the one before.
	return number{base: next}
}

// development spells a build on the way to n. distance counts commits, and local says which commit it is.
func (n number) development(distance, local string) (semVer, pep440 string) {
	pep440 = n.pep440() + ".dev" + distance + "+" + local
	if n.post > 0 {
		local = fmt.Sprintf("post%d.%s", n.post, local)
	}
	separator := "-"
	if n.isPrerelease() {
		separator = "."
	}
	return n.base.String() + separator + "dev." + distance + "+" + local, pep440
}
