package tagging

import (
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"
)

func following(locked string) Rules {
	return Rules{Prefix: "v", Follow: &Upstream{Name: "tool", Locked: func() (string, error) { return locked, nil }}}
}

func TestCutFollowsTheUpstream(t *testing.T) {
	const released = "git tag v3.6.2; c; "
	for name, c := range map[string]struct{ script, locked, next, want string }{
		"first":              {"", "3.6.2", "", "v3.6.2"},
		"named":              {"", "3.6.2", "3.6.2", "v3.6.2"},
		"fix":                {released, "3.6.2", "", "v3.6.2.post1"},
		"tenth fix":          {released + "git tag v3.6.2.post9; c", "3.6.2", "3.6.2.post10", "v3.6.2.post10"},
		"fix on the remote":  {withRemote + released + "git push -q origin HEAD:refs/tags/v3.6.2.post1; c", "3.6.2", "", "v3.6.2.post2"},
		"update after a fix": {released + "git tag v3.6.2.post1; c", "3.7.0", "", "v3.7.0"},
		"a part":             {"git tag v3.5.3; c", "3.6.2", "patch", "!next release is 3.6.2, not patch"},
		"another version":    {released, "3.6.2", "3.6.3", "!next release is 3.6.2.post1"},
		"run twice":          {"git tag v3.6.2", "3.6.2", "", "!already released as v3.6.2"},
		"downgrade":          {released, "3.6.1", "", "!pip would not choose it"},
		"prerelease":         {"", "4.0.0-alpha.8", "", "!prereleases = true"},
		"no Python spelling": {"", "4.0.0-next.1", "", "!cannot spell"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tag, err := nextAndCut(t, CutRequest{Dir: history(t, c.script), Rules: following(c.locked), Next: c.next})
			expect(t, tag.Tag, err, c.want)
		})
	}
}

func TestBuildsFollowTheUpstream(t *testing.T) {
	for script, want := range map[string]string{
		"":                     "3.6.2.dev1+gHEAD",
		"git tag v3.6.2; c":    "3.6.2.post1.dev1+gHEAD",
		"git tag v3.6.2.post2": "3.6.2.post2",
		"git tag v3.5.4":       "!would hold tool 3.6.2",
	} {
		dir := history(t, script)
		v, err := Resolve(t.Context(), Request{Dir: dir, Rules: following("3.6.2")})
		expect(t, v.PEP440, err, strings.Replace(want, "HEAD", sh(t, dir, "git rev-parse --short=8 HEAD"), 1))
		if _, invalid := semver.StrictNewVersion(v.SemVer); err == nil && invalid != nil {
			t.Errorf("%s is not SemVer", v.SemVer)
		}
		if err == nil && v.Tag != "" {
			tag, _, err := Find(t.Context(), dir, following("9.9.9"), v.PEP440)
			expect(t, tag, err, v.Tag)
		}
	}
}
