package tagging

import (
	"path/filepath"
	"strings"
	"testing"

	"nodewheel/internal/testkit/toolbox"
)

var (
	plain   = Rules{Prefix: "python-v"}
	lenient = Rules{Prefix: "python-v", Prereleases: true}
)

// history runs a shell script in a new repository with one commit. In it, `c` commits.
func history(t *testing.T, script string) string {
	t.Helper()
	dir := toolbox.Tree(t, map[string]string{"é p/package.json": "\ufeff{\"version\": \"1.2.3\"}\r\n"})
	dir = filepath.Join(dir, "é p")
	sh(t, dir, "git init -q -b main; git add .; c\n"+script)
	return dir
}

func sh(t *testing.T, dir, script string) string {
	t.Helper()
	const commit = `c() { git commit -q --allow-empty -m "after $(git rev-list --all --count)"; }; `
	return strings.TrimSpace(toolbox.Run(t, dir, "sh", "-ec", commit+script))
}

// expect compares a result with want, or an error with the text after a leading "!".
func expect(t *testing.T, got string, err error, want string) {
	t.Helper()
	if cause, fails := strings.CutPrefix(want, "!"); fails {
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %q, %v; want an error with %q", got, err, cause)
		}
	} else if err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestTagSpellings(t *testing.T) {
	for tag, want := range map[string]string{
		"python-v1.2.3": "1.2.3", "python-v0.0.0": "0.0.0", "python-v1.2.3-alpha.0": "1.2.3a0",
		"python-v1.2.3-beta.2": "1.2.3b2", "python-v1.2.3-rc.10": "1.2.3rc10",
	} {
		v, err := Resolve(t.Context(), Request{Dir: t.TempDir(), Rules: lenient, Tag: tag})
		expect(t, v.PEP440, err, want)
		expect(t, lenient.tagFor(want), nil, tag)
	}
	for _, tag := range strings.Split("1.2.3,v1.2.3,python-v1.2,python-v01.2.3,python-vv1.2.3,python-v1.2.3.4,python-v1.2.3+x,python-v1.2.3-,python-v1.2.3+,"+
		"python-v1.2.3-1,python-v1.2.3-rc1,python-v1.2.3rc1,python-v1.2.3-RC.1,python-v1.2.3-rc.01,"+
		"python-v1.2.3-dev.1,python-v1.2.3-alpha,python-v1.2.3.post1,python-v1.2.3\n,Python-v1.2.3", ",") {
		_, err := lenient.parse(tag)
		expect(t, tag, err, "!is not a release tag")
	}
}

func TestResolve(t *testing.T) {
	matching := Rules{Prefix: "python-v", Match: "package.json"}
	for name, c := range map[string]struct {
		script string
		req    Request
		want   string
	}{
		"no tag yet":            {"", Request{Rules: plain}, "0.0.1.dev1+gHEAD"},
		"tagged":                {"git tag -m x python-v1.2.3; git tag v9.0.0; git tag python-vnext", Request{Rules: plain}, "1.2.3"},
		"tagged but edited":     {"git tag python-v1.2.3; echo >> package.json", Request{Rules: plain}, "1.2.4.dev0+gHEAD.dirty"},
		"registry settings":     {"git tag python-v1.2.3; touch .npmrc", Request{Rules: plain}, "1.2.3"},
		"edited, but not built": {"echo >> package.json", Request{Rules: plain, Fresh: true}, "0.0.1.dev1+gHEAD"},
		"hidden new file":       {"git tag python-v1.2.3; git config status.showUntrackedFiles no; touch x", Request{Rules: plain}, "1.2.4.dev0+gHEAD.dirty"},
		"hidden edit": {
			"git tag python-v1.2.3; git update-index --assume-unchanged package.json; echo >> package.json",
			Request{Rules: plain},
			"1.2.4.dev0+gHEAD.dirty",
		},
		"after releases":       {"git tag python-v1.10.0; c; git tag python-v1.9.0; c", Request{Rules: plain}, "1.10.1.dev2+gHEAD"},
		"after a prerelease":   {"git tag python-v2.0.0-rc.9; c", Request{Rules: lenient}, "2.0.0rc10.dev1+gHEAD"},
		"on another branch":    {"git tag python-v1.0.0; c; git tag python-v2.0.0; git checkout -q HEAD~; c", Request{Rules: plain}, "1.0.1.dev1+gHEAD"},
		"two tags":             {"git tag python-v1.0.0; git tag python-v2.0.0", Request{Rules: plain}, "!python-v2.0.0, python-v1.0.0"},
		"CI picks of two":      {"git tag python-v1.0.0; git tag python-v2.0.0", Request{Rules: plain, CITag: "python-v1.0.0"}, "1.0.0"},
		"flag beats CI":        {"", Request{Rules: plain, Tag: "python-v3.0.0", CITag: "python-v1.0.0"}, "3.0.0"},
		"flag elsewhere":       {"git tag -m x python-v1.0.0; c", Request{Rules: plain, Tag: "python-v1.0.0"}, "!is on another commit"},
		"CI elsewhere":         {"git tag python-v1.0.0; c", Request{Rules: plain, CITag: "python-v1.0.0"}, "!is on another commit"},
		"another's CI tag":     {"", Request{Rules: plain, CITag: "v1.0.0"}, "0.0.1.dev1+gHEAD"},
		"short prefix":         {"", Request{Rules: Rules{Prefix: "v"}, CITag: "vscode-1.0.0"}, "0.0.1.dev1+gHEAD"},
		"no prefix":            {"git tag 1.0.0", Request{}, "1.0.0"},
		"malformed CI tag":     {"", Request{Rules: plain, CITag: "python-v1.0"}, "!is not a release tag"},
		"prerelease not taken": {"", Request{Rules: plain, Tag: "python-v1.0.0-rc.1"}, "!prereleases = true"},
		"match":                {"git tag python-v1.2.3", Request{Rules: matching}, "1.2.3"},
		"mismatch":             {"git tag python-v1.2.4", Request{Rules: matching}, `!does not match version "1.2.3"`},
		"match in TOML": {
			`printf '[project]\nversion = "1.0.0rc1"' > p.toml`,
			Request{Rules: Rules{Prefix: "v", Prereleases: true, Match: "p.toml"}, Tag: "v1.0.0-rc.1"},
			"1.0.0rc1",
		},
		"match in plain text":  {`printf '1.0.0\r\n' > VERSION`, Request{Rules: Rules{Prefix: "v", Match: "VERSION"}, Tag: "v1.0.0"}, "1.0.0"},
		"match has no version": {"echo {} > package.json", Request{Rules: matching, Tag: "python-v1.0.0"}, "!states no version"},
		"in an ignored folder": {"echo x > .git/info/exclude; mkdir x; git tag python-v1.0.0", Request{Dir: "x", Rules: plain}, "1.0.1.dev0+gHEAD.dirty"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := history(t, c.script)
			head := sh(t, dir, "git rev-parse HEAD")
			c.req.Dir = filepath.Join(dir, c.req.Dir)
			if c.req.Rules.Match != "" {
				c.req.Rules.Match = filepath.Join(dir, c.req.Rules.Match)
			}
			v, err := Resolve(t.Context(), c.req)
			expect(t, v.PEP440, err, strings.Replace(c.want, "gHEAD", "g"+head[:8], 1))
			if err == nil && (v.Commit != head || (v.Tag == "") != strings.Contains(c.want, "+")) {
				t.Errorf("got %+v at %s", v, head)
			}
		})
	}
}

func TestResolveWithoutHistory(t *testing.T) {
	bare, unborn, real := t.TempDir(), t.TempDir(), history(t, "")
	sh(t, unborn, "git init -q")
	check := func(dir string) {
		t.Helper()
		got, err := Resolve(t.Context(), Request{Dir: dir, Rules: plain})
		if want := (Version{SemVer: "0.0.1-dev.0+local", PEP440: "0.0.1.dev0+local"}); err != nil || got != want {
			t.Errorf("got %+v, %v", got, err)
		}
	}
	check(bare)
	check(unborn)
	t.Setenv("PATH", bare)
	check(bare)
	_, err := Resolve(t.Context(), Request{Dir: real, Rules: plain})
	expect(t, "", err, "!git is not on PATH")
}

func TestFind(t *testing.T) {
	dir := history(t, "git tag -m x python-v1.0.0-beta.1; c")
	for version, want := range map[string]string{
		"1.0.0b1": sh(t, dir, "git rev-parse HEAD~"), "1.0.0": "!no tag python-v1.0.0 here", "1.0.post1": "!is not a release",
	} {
		_, commit, err := Find(t.Context(), dir, lenient, version)
		expect(t, commit, err, want)
	}
}
