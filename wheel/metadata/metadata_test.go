package metadata

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func validCore() Core {
	return Core{
		MetadataVersion: "2.4", Name: "Acme.SDK", Version: "1.2.3", Summary: "Größe ✓",
		Description: "# Title\n\nName: not a header\n", DescriptionContentType: "text/markdown; charset=UTF-8",
		AuthorEmail: `"Test, Jr." <test@example.com>, other@example.com`, LicenseExpression: "MIT", LicenseFiles: []string{"a/LICENSE"},
		Classifiers: []string{"Typing :: Typed"}, ProjectURLs: []string{"Home, https://example.invalid/a,b"},
		RequiresPython: ">=3.9", RequiresDist: []string{"httpx>=1"}, ProvidesExtra: []string{"cli"},
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

func TestCoreRoundTrip(t *testing.T) {
	want := validCore()
	if problems := want.Validate(); len(problems) > 0 {
		t.Fatal(problems)
	}
	want.License = "one\n\n  indented"
	got, err := Parse(want.Bytes())
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(Core{})); err != nil || diff != "" {
		t.Error(err, diff)
	}
	if form := got.Form(); form.Get("project_urls") != want.ProjectURLs[0] || form.Get("description") != want.Description || form.Has("keywords") {
		t.Errorf("form: %v", form)
	}
}

func TestValidate(t *testing.T) {
	for want, spoil := range map[string]func(*Core){
		"Name: it is missing":           func(c *Core) { c.Name = "" },
		`not "2.6"`:                     func(c *Core) { c.MetadataVersion = "2.6" },
		"needs Metadata-Version 2.5":    func(c *Core) { c.ImportNames = []string{"acme"} },
		"must be one line":              func(c *Core) { c.Author = "a\u2028Requires-Dist: b" },
		"at most 512":                   func(c *Core) { c.Summary = strings.Repeat("é", 513) },
		`did you mean "Typing :: Typed`: func(c *Core) { c.Classifiers = []string{"Typing :: Typd"} },
		"not an http or https URL":      func(c *Core) { c.ProjectURLs = []string{"Code, git@example.invalid:a"} },
		"1 to 32 characters":            func(c *Core) { c.ProjectURLs = []string{strings.Repeat("a", 33) + ", https://example.invalid"} },
		"used twice":                    func(c *Core) { c.ProjectURLs = append(c.ProjectURLs, c.ProjectURLs[0]) },
		"not an email address":          func(c *Core) { c.AuthorEmail = "Test <nobody>" },
		"beside License-Expression":     func(c *Core) { c.License = "MIT" },
		"not an SPDX expression":        func(c *Core) { c.LicenseExpression = "Apache 2" },
		"must be a relative path":       func(c *Core) { c.LicenseFiles = []string{"../LICENSE"} },
		"required by URL":               func(c *Core) { c.RequiresDist = []string{"a @ https://example.invalid/a.whl"} },
		"not a version specifier":       func(c *Core) { c.RequiresPython = "3.9" },
		"must be text/markdown":         func(c *Core) { c.DescriptionContentType = "text/html" },
		"may be dynamic":                func(c *Core) { c.Dynamic = []string{"Version"} },
		"Python can import":             func(c *Core) { c.MetadataVersion, c.ImportNames = "2.5", []string{"a.class"} },
	} {
		c := validCore()
		spoil(&c)
		problems := c.Validate()
		if len(problems) != 1 {
			t.Errorf("%s: got %v", want, problems)
		}
		wantError(t, errors.Join(problems...), want)
	}
}

func TestParseOtherToolsMetadata(t *testing.T) {
	c, err := Parse([]byte("Metadata-Version: 2.1\r\nname: a\r\nVersion: 1\r\nHome-page: UNKNOWN\r\nLicense-File: ../L\r\nX-Own: b\r\n\r\n\r\n"))
	if problems := c.Validate(); err != nil || len(problems) > 0 || c.Name != "a" || c.Form().Has("license_file") {
		t.Errorf("got %+v, %v, %v", c, err, problems)
	}
	c, _ = Parse([]byte("Metadata-Version: 2.1\nName: a\nName: b\nVersion: 1\n"))
	wantError(t, errors.Join(c.Validate()...), "Name: it may be given only once")
	_, err = Parse([]byte("Name: a\nstray text\n"))
	wantError(t, err, "line 2")
}

func TestEqualVersionsAndPins(t *testing.T) {
	v, _ := ParseVersion("1.20")
	for text, want := range map[string]bool{
		"a==1.20.0":                   true,
		"a[x] (==1.20); os_name=='a'": true,
		"a==1.2":                      false,
		"a>=1.20":                     false,
		"a==1.20.*":                   false,
		"a==1.20+x":                   false,
		"a":                           false,
	} {
		if r, err := ParseRequirement(text); err != nil || r.Pins(v) != want {
			t.Errorf("%s: Pins is not %v (%v)", text, want, err)
		}
	}
}

func TestFilename(t *testing.T) {
	const name = "acme_sdk-1.0+g1-2b-py2.py3-none-macosx_14_0_arm64.whl"
	f, err := ParseFilename(name)
	if err != nil || f.String() != name || f.DistInfo() != "acme_sdk-1.0+g1.dist-info" ||
		!slices.Equal(f.Tags(), []string{"py2-none-macosx_14_0_arm64", "py3-none-macosx_14_0_arm64"}) {
		t.Errorf("got %+v, %v", f, err)
	}
	for _, bad := range []string{"a-1.0.tar.gz", "a-b-1.0-py3-none-any.whl", "a-x-py3-none-any.whl", "d/a-1-py3-none-any.whl"} {
		_, err := ParseFilename(bad)
		wantError(t, err, "not a wheel's file name")
	}
}

func TestEntryPoints(t *testing.T) {
	want := EntryPoints{ConsoleScripts: {"a-b": "a.b:main"}, "acme.plugins": {"Some name": "a [extra]"}}
	got, err := ParseEntryPoints(want.Bytes())
	if diff := cmp.Diff(want, got); err != nil || diff != "" || len(got.Validate()) > 0 {
		t.Error(err, diff, got.Validate())
	}
	for want, points := range map[string]EntryPoints{
		"installers reserve it":    {ConsoleScripts: {"python3": "a:b"}},
		"cannot be a command's":    {GUIScripts: {"../a": "a:b"}},
		"form module:object":       {ConsoleScripts: {"a": "a"}},
		"an entry point's name":    {"g": {"a\n[console_scripts]\nb": "a:b"}},
		"must be dotted words":     {"g]\n[h": {"a": "a:b"}},
		`"a:b\nc = d:e" must have`: {"g": {"a": "a:b\nc = d:e"}},
	} {
		wantError(t, errors.Join(points.Validate()...), want)
	}
	_, err = ParseEntryPoints([]byte("[g]\na = b\na = c\n"))
	wantError(t, err, `:3: the name "a" is repeated`)
}

func TestProvenance(t *testing.T) {
	want := Provenance{
		Commit:  "abc",
		Clean:   true,
		Runtime: &RuntimeRecord{Platform: "linux-x64", Executable: "a/runtime/a-linux-x64", Sidecars: []string{"-rg"}},
	}
	got, err := ParseProvenance(want.Bytes())
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
	_, err = ParseProvenance([]byte(`{"format": 2}`))
	wantError(t, err, "has format 2")
}
