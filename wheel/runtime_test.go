package wheel_test

import (
	"archive/zip"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	cdx "github.com/CycloneDX/cyclonedx-go"
	"github.com/google/go-cmp/cmp"

	"nodewheel/exe/target"
	"nodewheel/internal/testkit/fakebin"
	"nodewheel/internal/testkit/fakeexe"
	"nodewheel/internal/testkit/toolbox"
	"nodewheel/wheel"
	"nodewheel/wheel/metadata"
)

func buildRuntime(t *testing.T, r wheel.Runtime, e wheel.Executable) (wheel.Built, error) {
	t.Helper()
	r.ExeName = "acme"
	set, err := wheel.Load(r, nil)
	if err != nil {
		return wheel.Built{}, err
	}
	dir := t.TempDir()
	built, err := set.BuildRuntime(t.Context(), release, e, dir)
	if left := must(os.ReadDir(dir)); err != nil && len(left) > 0 {
		t.Errorf("a refusal left %v", left)
	}
	return built, err
}

func TestRuntimeWheel(t *testing.T) {
	sources := toolbox.Tree(t, map[string]string{"cordis.yml": "config", "LICENSE": "Ours", "more/LICENSE": "More"})
	e := pack(t, fakeexe.Exe{Platform: mac, Files: map[string][]byte{"app/new.node": fakebin.MachO{Arch: target.ARM64, Library: true, MinOS: "15.0"}.Bytes()}})
	put(t, e.Path+"-rg", fakebin.Program(mac))
	built := must(buildRuntime(t, wheel.Runtime{
		License: "UNLICENSED", Summary: "Two\nlines: " + strings.Repeat("é", 600), Homepage: "git@example.invalid:a",
		DefaultConfig: sources + "/cordis.yml", LicenseFiles: []string{sources + "/LICENSE", sources + "/more/LICENSE"},
		Sidecars: map[target.Platform][]string{mac: {"-rg"}, linux: {"-other"}},
	}, e))
	if filepath.Base(built.Path) != "acme-1.2.3-py3-none-macosx_15_0_arm64.whl" || !strings.Contains(built.Raised(), "new.node") {
		t.Errorf("got %+v", built)
	}
	files := unzip(t, built)
	wantInstalled(t, files, append(supportFiles("acme_runtime"), "acme_runtime/__init__.py", "acme_runtime/py.typed",
		"acme-1.2.3.data/scripts/acme", "acme-1.2.3.data/scripts/acme-rg", "acme_runtime/runtime/cordis.yml")...)

	core := coreOf(files)
	if core.License != "UNLICENSED" || !strings.HasPrefix(core.Summary, "Two lines: é") || core.ProjectURLs != nil {
		t.Errorf("got %+v", core)
	}
	licenses := ""
	for _, name := range core.LicenseFiles {
		licenses += files["INFO/licenses/"+name]
	}
	for _, want := range []string{"OursMoreNode's terms", "Go's terms", "@s/dep 1.0.0+b ((mit OR ISC)): LICENSE.md", "Dep's terms", "acme (UNLICENSED)"} {
		if !strings.Contains(licenses, want) || strings.Contains(licenses, "license.js") {
			t.Errorf("want %q and no code in:\n%s", want, licenses)
		}
	}
	want := metadata.Provenance{Commit: "c0ffee", Clean: true, Untraced: "it was built from a working tree", Runtime: &metadata.RuntimeRecord{
		Platform: "macos-arm64", Executable: "acme-1.2.3.data/scripts/acme", Sidecars: []string{"-rg"},
		Name: "acme-macos-arm64", Module: "acme_runtime", Commands: []string{"acme"},
	}}
	if diff := cmp.Diff(want, must(metadata.ParseProvenance([]byte(files["INFO/nodewheel.json"])))); diff != "" {
		t.Error(diff)
	}
	z := must(zip.OpenReader(built.Path))
	defer z.Close()
	for _, f := range z.File {
		if isProgram := strings.Contains(f.Name, "/scripts/"); (f.Mode() == 0o755) != isProgram || f.Method != zip.Deflate {
			t.Errorf("%s has mode %v and method %d", f.Name, f.Mode(), f.Method)
		}
	}
}

func TestADevelopmentWheelDoesNotCompressTheExecutableAgain(t *testing.T) {
	set := must(wheel.Load(wheel.Runtime{ExeName: "acme"}, nil))
	z := must(zip.OpenReader(must(set.BuildRuntime(t.Context(), wheel.Release{Version: "1.dev1+g1"}, fake(t, linux), t.TempDir())).Path))
	defer z.Close()
	for _, f := range z.File {
		if (f.Method == zip.Store) != strings.HasSuffix(f.Name, "/scripts/acme") {
			t.Errorf("%s has method %d", f.Name, f.Method)
		}
	}
}

func TestSBOM(t *testing.T) {
	var bom cdx.BOM
	if err := json.Unmarshal([]byte(unzip(t, must(buildRuntime(t, wheel.Runtime{}, fake(t, linux))))["INFO/sboms/nodewheel.cdx.json"]), &bom); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, c := range *bom.Components {
		got = append(got, fmt.Sprint(c.Name, " ", c.PackageURL, " ", (*c.Licenses)[0].Expression, " ", c.Hashes != nil))
	}
	for _, d := range *bom.Dependencies {
		if d.Dependencies != nil {
			got = append(got, fmt.Sprint(d.Ref, " needs ", *d.Dependencies))
		}
	}
	want := []string{
		"node pkg:generic/node@24.18.1 MIT true", "std pkg:golang/stdlib@1.26.8 BSD-3-Clause false", "acme   false",
		"@s/dep pkg:npm/%40s/dep@1.0.0%2Bb (MIT OR ISC) true",
		"pkg:pypi/acme@1.2.3 needs [node launcher/std app]", "app needs [app/node_modules/@s/dep]",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAnyNativeExecutable(t *testing.T) {
	program := fakebin.ELF{Needed: []string{"libc.so.6"}, Versions: []fakebin.Version{{Library: "libc.so.6", Version: "GLIBC_2.34", Symbol: "dlopen"}}}
	e := wheel.Executable{Platform: linux, Path: put(t, t.TempDir()+"/tool", program.Bytes())}
	put(t, e.Path+"-unrelated", nil)
	built := must(buildRuntime(t, wheel.Runtime{}, e))
	if files := unzip(t, built); built.Tag != "manylinux_2_34_x86_64" || !strings.Contains(files["INFO/sboms/nodewheel.cdx.json"], "acme-linux-x64") {
		t.Errorf("got %+v", built)
	}
	e.Tag = "manylinux_2_28_x86_64"
	_, err := buildRuntime(t, wheel.Runtime{}, e)
	wantError(t, err, "scripts/acme", "GLIBC_2.34")
}

func TestRuntimeRefusals(t *testing.T) {
	loose := func(data []byte) wheel.Executable {
		return wheel.Executable{Platform: linux, Path: put(t, t.TempDir()+"/file", data)}
	}
	beside := func(suffix string, data []byte) wheel.Executable {
		e := fake(t, linux)
		put(t, e.Path+suffix, data)
		return e
	}
	damaged := fakeexe.Exe{Platform: linux, Program: fakebin.Program(linux)}.Bytes(t)
	damaged[len(fakebin.Program(linux))+80] ^= 1
	withRg := wheel.Runtime{Sidecars: map[target.Platform][]string{linux: {"-rg"}}}
	own := func(name string, data []byte) wheel.Runtime {
		return wheel.Runtime{Project: sdkProject(t, "own", "", map[string]string{"src/own/" + name: string(data)})}
	}
	for _, c := range []struct {
		want string
		r    wheel.Runtime
		e    wheel.Executable
	}{
		{"there is no linux-x64 executable", wheel.Runtime{}, wheel.Executable{Platform: linux, Path: "absent"}},
		{"not a native executable", wheel.Runtime{}, loose([]byte("#!/bin/sh\n"))},
		{"it is a macos-arm64 program", wheel.Runtime{}, loose(fakebin.Program(mac))},
		{"library, and this wheel needs", wheel.Runtime{}, loose(fakebin.Library(linux))},
		{"damaged", wheel.Runtime{}, loose(damaged)},
		{"app/notes.txt", wheel.Runtime{}, pack(t, fakeexe.Exe{Platform: linux, Files: map[string][]byte{"app/notes.txt": fakebin.PE()}})},
		{"-rg is missing", withRg, fake(t, linux)},
		{"-fd is an extra sidecar", wheel.Runtime{Sidecars: map[target.Platform][]string{mac: {"-fd"}}}, beside("-fd", nil)},
		{"macos-arm64", withRg, beside("-rg", fakebin.Program(mac))},
		{"own/runtime/renamed", own("runtime/renamed", fakebin.Program(mac)), fake(t, linux)},
		{`has no command "third"`, wheel.Runtime{Commands: []string{"acme", "third"}}, fake(t, linux)},
		{`"acme" and "second" would both run`, wheel.Runtime{Commands: []string{"acme", "second"}}, loose(fakebin.Program(linux))},
		{"runtime.license-files: absent is not a file", wheel.Runtime{LicenseFiles: []string{"absent"}}, wheel.Executable{}},
		{"runtime.command", wheel.Runtime{Commands: []string{"python"}}, wheel.Executable{}},
		{"runtime.name", wheel.Runtime{Name: "a b"}, wheel.Executable{}},
		{"runtime.module", wheel.Runtime{Module: "a-b"}, wheel.Executable{}},
		{"runtime.mode-env", wheel.Runtime{ModeEnv: "A=B"}, wheel.Executable{}},
		{"runtime.default-config: absent is not a file", wheel.Runtime{DefaultConfig: "absent"}, wheel.Executable{}},
	} {
		_, err := buildRuntime(t, c.r, c.e)
		wantError(t, err, c.want)
	}
}

func TestAFailingBuildHookNamesItsRemedy(t *testing.T) {
	toolbox.SkipIfShort(t, "downloads hatchling")
	project := sdkProject(t, "own", "[tool.hatch.build.hooks.custom]", nil)
	_, err := buildRuntime(t, wheel.Runtime{Project: project}, fake(t, linux))
	wantError(t, err, "hatch_build.py", "set skip-hooks = true")
}

func TestExecutableFromOtherSourcesIsNotClean(t *testing.T) {
	later := release
	later.Commit = "decade"
	built := must(must(wheel.Load(wheel.Runtime{ExeName: "acme"}, nil)).BuildRuntime(t.Context(), later, fake(t, linux), t.TempDir()))
	if must(metadata.ParseProvenance([]byte(unzip(t, built)["INFO/nodewheel.json"]))).Clean {
		t.Error("the wheel claims a commit that its executable was not built from")
	}
}

func TestSameInputsGiveTheSameBytes(t *testing.T) {
	build := func(when time.Time, mode os.FileMode) []string {
		e, project := fake(t, linux), sdkProject(t, "sdk", "urls = { b = 'https://example.invalid', a = 'https://example.invalid' }", nil)
		for _, file := range []string{e.Path, project + "/src/sdk/__init__.py"} {
			if err := os.Chmod(file, mode); err != nil {
				t.Fatal(err)
			}
		}
		set, stamped := must(wheel.Load(wheel.Runtime{ExeName: "acme"}, []wheel.SDK{{Project: project}})), release
		stamped.Time = when
		return []string{must(set.BuildRuntime(t.Context(), stamped, e, t.TempDir())).SHA256, must(set.BuildSDKs(t.Context(), stamped, t.TempDir()))[0].SHA256}
	}
	first := build(time.Time{}, 0o600)
	if again := build(time.Time{}, 0o775); !slices.Equal(first, again) {
		t.Error("the wheels depend on the folder or on modes")
	}
	if dated := build(time.Unix(1700000000, 0), 0o600); dated[0] == first[0] || dated[1] == first[1] {
		t.Error("SOURCE_DATE_EPOCH is not honoured")
	}
}

func TestDefaultNames(t *testing.T) {
	sdks := []wheel.SDK{{Project: sdkProject(t, "sdk", "", nil)}}
	for want, set := range map[string]*wheel.Set{
		"json json_runtime":                 must(wheel.Load(wheel.Runtime{ExeName: "json"}, nil)),
		"11ty _11ty_runtime":                must(wheel.Load(wheel.Runtime{ExeName: "11ty"}, nil)),
		"My-app-runtime-bin my_app_runtime": must(wheel.Load(wheel.Runtime{ExeName: "My-app"}, sdks)),
		"own-bin own_bin":                   must(wheel.Load(wheel.Runtime{ExeName: "acme", Project: sdkProject(t, "own-bin", "", nil)}, sdks)),
	} {
		if got := set.RuntimeName() + " " + set.Runtime().Settings.Module; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestProvenanceClaimsOnlyWhatIsKnown(t *testing.T) {
	fresh, vouched, outside := release, release, release
	fresh.Fresh, vouched.Fresh, vouched.Ignored, outside.Commit = true, true, []string{"dist"}, ""
	ours, own := wheel.SDK{Project: sdkProject(t, "sdk", "", nil)}, wheel.SDK{Wheel: backendWheel(t, "old-0.1-py3-none-any.whl", "")}
	fromTree, fromCheckout := fake(t, linux), pack(t, fakeexe.Exe{Platform: linux, Fresh: true})
	foreign := wheel.Executable{Platform: linux, Path: put(t, t.TempDir()+"/acme", fakebin.Program(linux))}
	for _, c := range []struct {
		release          wheel.Release
		e                wheel.Executable
		sdk              wheel.SDK
		ofRuntime, ofSDK string
	}{
		{fresh, fromCheckout, ours, "", ""},
		{fresh, fromTree, own, "working tree", "handed in"},
		{fresh, foreign, ours, "another tool", ""},
		{release, fromCheckout, ours, "working tree", "working tree"},
		{vouched, fromCheckout, ours, "git ignores", "git ignores"},
		{outside, fromCheckout, ours, "other sources", "outside git"},
	} {
		set, dir := must(wheel.Load(wheel.Runtime{ExeName: "acme"}, []wheel.SDK{c.sdk})), t.TempDir()
		built := []wheel.Built{must(set.BuildRuntime(t.Context(), c.release, c.e, dir)), must(set.BuildSDKs(t.Context(), c.release, dir))[0]}
		for i, want := range []string{c.ofRuntime, c.ofSDK} {
			got := must(metadata.ParseProvenance([]byte(unzip(t, built[i])["INFO/nodewheel.json"])))
			// `publish` goes by Clean, so a wheel that is not traced can still go up.
			if got.Traced != (want == "") || !strings.Contains(got.Untraced, want) || got.Clean == (want == "other sources") {
				t.Errorf("want %q, got %+v", want, got)
			}
		}
	}
}
