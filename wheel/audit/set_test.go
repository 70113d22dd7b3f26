package audit

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"nodewheel/exe/target"
	"nodewheel/internal/testkit/toolbox"
)

func TestSets(t *testing.T) {
	want := &Expectation{
		Runtime: "Acme-Bin", Platforms: []target.Platform{linux, linuxARM}, SDKs: []string{"acme", "acme-plugin"},
		Sidecars: map[target.Platform][]string{linux: {"-rg"}, linuxARM: {"-rg"}},
	}
	type drafts map[string]*draft
	retagged := runtimeDraft(t, linux, "1.0", "-rg").replace("WHEEL", "2_28", "2_34")
	retagged.name = strings.Replace(retagged.name, "2_28", "2_34", 1)
	for name, c := range map[string]struct {
		changes             drafts
		file                string
		configured, unaided string // the findings with an expectation, and without
	}{
		"whole":            {nil, "release.json", "", ""},
		"sdist":            {nil, "acme-1.0.tar.gz", "looks like an sdist", "looks like an sdist"},
		"other file":       {nil, "notes.txt", "no part of a release", "no part of a release"},
		"missing platform": {drafts{"arm": nil}, "", "no wheel of Acme-Bin for linux-arm64", ""},
		"no runtime":       {drafts{"arm": nil, "x64": nil}, "", "for linux-x64 | for linux-arm64", "no wheel of the runtime, acme-bin"},
		"extra platform":   {drafts{"mac": runtimeDraft(t, macARM, "1.0")}, "", "none of the release's platforms", ""},
		"two for one":      {drafts{"again": retagged}, "", "2 runtime wheels for linux-x64", "2 runtime wheels for linux-x64"},
		"missing SDK":      {drafts{"plugin": nil}, "", "0 wheels of the SDK acme-plugin", ""},
		"stray":            {drafts{"other": newDraft("a", "7.0", "any")}, "", "is a stray", "is a stray"},
		"two versions": {
			drafts{"arm": runtimeDraft(t, linuxARM, "1.1", "-rg"), "x64": runtimeDraft(t, linux, "1.1", "-rg")},
			"",
			"different versions",
			"different versions",
		},
		"two commits": {
			drafts{"plugin": sdkDraft("acme_plugin").replace("nodewheel.json", "c0ffee", "decaf")},
			"",
			"different commits",
			"different commits",
		},
		"missing sidecar": {drafts{"arm": runtimeDraft(t, linuxARM, "1.0")}, "", "lacks the sidecar -rg", "lacks the sidecar -rg"},
		"extra sidecar":   {drafts{"arm": runtimeDraft(t, linuxARM, "1.0", "-fd", "-rg")}, "", "has the extra sidecar -fd", "lacks the sidecar -fd"},
		"loose pin":       {drafts{"sdk": sdkDraft("acme").replace("METADATA", "==", ">=")}, "", "must require acme-bin==1.0", "must require acme-bin==1.0"},
		"no pin":          {drafts{"sdk": sdkDraft("acme").replace("METADATA", "acme-bin", "x")}, "", "does not require", "does not require"},
		"pin among SDKs": {
			drafts{"plugin": sdkDraft("acme_plugin").replace("METADATA", "\nName", "\nRequires-Dist: acme==0.9\nName")}, "",
			"must require acme==1.0", "must require acme==1.0",
		},
		"other requirements": {
			drafts{"arm": runtimeDraft(t, linuxARM, "1.0", "-rg").replace("METADATA", "\nName", "\nRequires-Python: >=3.12\nName")}, "",
			"different requirements", "different requirements",
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := toolbox.Tree(t, map[string]string{".gitignore": "*", cmp.Or(c.file, "SHA256SUMS"): ""})
			wheels := drafts{
				"x64": runtimeDraft(t, linux, "1.0", "-rg"), "arm": runtimeDraft(t, linuxARM, "1.0", "-rg"),
				"sdk": sdkDraft("acme"), "plugin": sdkDraft("acme_plugin"),
			}
			maps.Copy(wheels, c.changes)
			for _, d := range wheels {
				if d != nil {
					d.write(t, dir)
				}
			}
			for expectation, findings := range map[*Expectation]string{want: c.configured, nil: c.unaided} {
				set, err := Folder(t.Context(), dir, expectation, Options{})
				if err != nil {
					t.Fatal(err)
				}
				expect(t, set.Findings, strings.FieldsFunc(strings.ReplaceAll(findings, " | ", "|"), func(r rune) bool { return r == '|' })...)
				if (set.Err() == nil) != (findings == "") {
					t.Errorf("the error is %v", set.Err())
				}
			}
		})
	}
}

func TestAStatedVersionAndTagAreHeldTo(t *testing.T) {
	want := &Expectation{
		Version:   "2.0",
		Runtime:   "acme-bin",
		Platforms: []target.Platform{linux},
		Tags:      map[target.Platform]string{linux: "manylinux_2_34_x86_64"},
	}
	set, err := Set(t.Context(), []string{runtimeDraft(t, linux, "1.0").write(t, t.TempDir())}, want, Options{})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, set.Findings, "the tag that the config states", "the release is 2.0")
}

func TestAnEmptyFolderIsNoRelease(t *testing.T) {
	set, err := Folder(t.Context(), t.TempDir(), nil, Options{})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, set.Findings, "there are no wheels")
}

// These come from maturin, auditwheel and Apple's linker, so they also hold our readers to files that we did not write.
func TestPublishedWheelsRaiseNoAlarm(t *testing.T) {
	dir := t.TempDir()
	download := []string{toolbox.Python(t, "pip"), "download", "--quiet", "--no-deps", "--only-binary=:all:", "--python-version=3.12"}
	toolbox.Run(t, dir, append(download, "--platform=manylinux_2_28_aarch64", "numpy==2.6.0")...)
	toolbox.Run(t, dir, append(download, "--platform=macosx_14_0_arm64", "numpy==2.6.0", "ruff==0.17.8")...)
	set, err := Folder(t.Context(), dir, nil, Options{})
	if err != nil || len(set.Wheels) != 3 || set.Count(Error)+set.Count(Warning) > 0 {
		t.Fatalf("%+v: %v", set, cmp.Or(err, set.Err()))
	}

	older := filepath.Join(dir, "numpy-2.6.0-cp312-cp312-manylinux2014_aarch64.whl")
	if err := os.Rename(set.Wheels[1].Path, older); err != nil {
		t.Fatal(err)
	}
	if set, _ = Wheels(t.Context(), []string{older}, Options{}); !strings.Contains(fmt.Sprint(set.Err()), "needs GLIBC_2.27") {
		t.Errorf("under an older tag: %v", set.Err())
	}
}
