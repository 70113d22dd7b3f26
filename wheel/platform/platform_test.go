package platform_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"nodewheel/exe/payload"
	"nodewheel/exe/target"
	. "nodewheel/internal/testkit/fakebin"
	"nodewheel/internal/testkit/fakeexe"
	"nodewheel/wheel/platform"
)

var linux, linuxARM, mac, macARM = target.Supported()[0], target.Supported()[1], target.Supported()[2], target.Supported()[3]

type files = map[string][]byte

func scan(t *testing.T, wheel files) *platform.Scan {
	t.Helper()
	var s platform.Scan
	for name, data := range wheel {
		if _, err := s.Add(t.Context(), name, bytes.NewReader(data), int64(len(data))); err != nil {
			t.Fatal(err)
		}
	}
	return &s
}

func packed(t *testing.T, p target.Platform, inside files) files {
	return files{"acme": fakeexe.Exe{Platform: p, Files: inside}.Bytes(t)}
}

// outcome is the tag, or else the error.
func outcome(s *platform.Scan, p target.Platform, stated string) string {
	choice, err := s.Choose(p, stated)
	if err != nil {
		return "error: " + err.Error()
	}
	return choice.Tag
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) || strings.HasPrefix(got, "error") == (strings.HasPrefix(want, "manylinux_") || strings.HasPrefix(want, "macosx_")) {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAnyExecutableIsTaggedByItsBytes(t *testing.T) {
	for _, c := range []struct {
		p    target.Platform
		data []byte
		want string
	}{
		{linux, Program(linux), "manylinux_2_17_x86_64"},
		{linux, Needing("x64", "GLIBC_2.2.5", "GLIBC_2.25").Bytes(), "manylinux_2_26_x86_64"},
		{linux, Needing("x64", "GLIBC_2.29").Bytes(), "manylinux_2_31_x86_64"},
		{linux, Needing("x64", "GLIBC_2.43").Bytes(), "manylinux_2_43_x86_64"},
		{linux, Needing("x64", "GLIBCXX_3.4.24").Bytes(), "manylinux_2_27_x86_64"},
		{linuxARM, Needing("arm64", "GLIBCXX_3.4.24").Bytes(), "manylinux_2_26_aarch64"},
		{linux, Needing("x64", "CXXABI_1.3.13", "GLIBC_2.28").Bytes(), "manylinux_2_34_x86_64"},
		{linux, ELF{Needed: []string{"libmvec.so.1"}}.Bytes(), "manylinux_2_24_x86_64"},
		{linux, ELF{Needed: []string{"libz.so.1"}, Imports: []string{"uncompress2"}}.Bytes(), "manylinux_2_34_x86_64"},
		{linux, ELF{Imports: []string{"zcalloc"}}.Bytes(), "manylinux_2_17_x86_64"},
		{linux, ELF{Needed: []string{"libz.so.1"}, Imports: []string{"zcalloc"}}.Bytes(), "acme needs zcalloc (in libz.so.1), which no"},
		{linux, Needing("x64", "GLIBC_PRIVATE").Bytes(), "needs GLIBC_PRIVATE (fn in libc.so.6), which no"},
		{linux, Needing("x64", "GLIBCXX_3.4.99").Bytes(), "needs GLIBCXX_3.4.99"},
		{linux, ELF{ISALevel: 3}.Bytes(), "needs an x86-64-v3 CPU"},
		{linux, ELF{Loader: "/nix/store/x/ld-linux-x86-64.so.2"}.Bytes(), "needs the loader /nix/store"},
		{linux, ELF{Needed: []string{"libssl.so.3"}}.Bytes(), "acme needs libssl.so.3, which is neither packed nor allowed"},
		{linux, Program(linux)[:100], "acme is a damaged native binary"},
		{linux, []byte("#!/bin/sh\n"), "holds no native binary"},
		{mac, MachO{MinOS: "10.7"}.Bytes(), "macosx_10_9_x86_64"},
		{mac, MachO{MinOS: "10.13.4"}.Bytes(), "macosx_10_14_x86_64"},
		{mac, MachO{MinOS: "10.15.4"}.Bytes(), "macosx_11_0_x86_64"},
		{mac, MachO{MinOS: "13.0"}.Bytes(), "macosx_13_0_x86_64"},
		{mac, MachO{MinOS: "13.0.1"}.Bytes(), "macosx_14_0_x86_64"},
		{mac, MachO{MinOS: "15.1"}.Bytes(), "macosx_26_0_x86_64"},
		{mac, MachO{MinOS: "26.1"}.Bytes(), "acme needs macOS 26.1"},
		{mac, Universal(MachO{MinOS: "10.12"}, MachO{Arch: "arm64", MinOS: "12.0"}), "macosx_10_12_x86_64"},
		{macARM, Universal(MachO{MinOS: "10.12"}, MachO{Arch: "arm64", MinOS: "12.0"}), "macosx_12_0_arm64"},
		{
			macARM,
			MachO{Arch: "arm64", Needed: []string{"/usr/lib/libz.1.dylib", "/opt/homebrew/lib/libssl.dylib"}}.Bytes(),
			"needs /opt/homebrew/lib/libssl.dylib",
		},
	} {
		expect(t, outcome(scan(t, files{"acme": c.data}), c.p, ""), c.want)
	}
}

func TestTheFileThatRaisesTheTagIsNamed(t *testing.T) {
	// The padding makes one addon span frames.
	large := Needing("x64", "GLIBC_2.34")
	large.Data = make([]byte, 9<<20)
	for _, c := range []struct {
		p      target.Platform
		inside files
		want   platform.Choice
	}{
		{
			linux,
			files{"app/a.node": Needing("x64", "GLIBC_2.28").Bytes()},
			platform.Choice{Tag: "manylinux_2_28_x86_64", SetBy: payload.NodePath, Need: "GLIBC_2.28 (fn in libc.so.6)"},
		},
		{
			linux,
			files{"app/a.txt": large.Bytes()},
			platform.Choice{Tag: "manylinux_2_34_x86_64", SetBy: "app/a.txt", Need: "GLIBC_2.34 (fn in libc.so.6)", NodeFloor: "manylinux_2_28_x86_64"},
		},
		{macARM, nil, platform.Choice{Tag: "macosx_14_0_arm64", SetBy: payload.NodePath, Need: "macOS 13.5"}},
		{
			mac,
			files{"app/a.node": MachO{MinOS: "15.0"}.Bytes()},
			platform.Choice{Tag: "macosx_15_0_x86_64", SetBy: "app/a.node", Need: "macOS 15.0", NodeFloor: "macosx_14_0_x86_64"},
		},
	} {
		got, err := scan(t, packed(t, c.p, c.inside)).Choose(c.p, "")
		if err != nil || got != c.want || strings.Contains(got.Raised(), got.SetBy) != (c.want.NodeFloor != "") {
			t.Errorf("got %+v, %v; want %+v", got, err, c.want)
		}
	}
}

func TestStatedTags(t *testing.T) {
	s := scan(t, packed(t, linux, files{"app/a.node": Needing("x64", "GLIBC_2.29").Bytes()}))
	for stated, want := range map[string]string{
		"manylinux_2_39_x86_64":  "manylinux_2_39_x86_64",
		"manylinux_2_29_x86_64":  "manylinux_2_29_x86_64",
		"manylinux_2_28_x86_64":  "app/a.node (in acme) needs GLIBC_2.29 (fn in libc.so.6), which manylinux_2_28_x86_64 does not promise",
		"manylinux2014_x86_64":   "node/bin/node (in acme) needs GLIBC_2.28",
		"manylinux_2_39_aarch64": "is not a tag for linux-x64",
		"linux_x86_64":           "is not a tag for linux-x64",
	} {
		expect(t, outcome(s, linux, stated), want)
	}
	s = scan(t, packed(t, macARM, nil))
	expect(t, outcome(s, macARM, "macosx_13_0_arm64"), "needs macOS 13.5")
	expect(t, outcome(s, macARM, "macosx_14_5_arm64"), "PyPI refuses")
}

func TestForeignBinariesAreRefusedWhateverTheirName(t *testing.T) {
	for what, data := range (files{"linux-arm64": Library(linuxARM), "macos-x64": Library(mac), "linux-x64 (musl)": Musl("x64"), "win-x64": PE()}) {
		expect(t, outcome(scan(t, packed(t, linux, files{"app/logo.png": data})), linux, ""), "app/logo.png (in acme) is a "+what)
		expect(t, outcome(scan(t, files{"acme": Program(linux), "notes.txt": data}), linux, ""), "notes.txt is a "+what)
		if err := scan(t, files{"sdk/data.bin": data}).Require("any"); err == nil || !strings.Contains(err.Error(), "sdk/data.bin is a "+what) {
			t.Errorf("%s in a pure wheel: %v", what, err)
		}
	}
	two := packed(t, linux, nil)
	two["other"] = packed(t, macARM, nil)["acme"]
	problems := scan(t, two).Check("manylinux_2_28_x86_64")
	if len(problems) != 1 || !strings.HasPrefix(problems[0].Message, "other is a macos-arm64 program") {
		t.Errorf("two platforms' executables: %v", problems)
	}
}

func TestLibrariesAreFoundAsTheLoaderFindsThem(t *testing.T) {
	so := func(rpath, runpath string, needed ...string) []byte {
		return ELF{Library: true, RPath: rpath, RunPath: runpath, Needed: needed}.Bytes()
	}
	named := func(name string, needed ...string) []byte {
		return ELF{Library: true, SOName: name, Needed: needed}.Bytes()
	}
	dylib := func(rpath string, needed ...string) []byte {
		return MachO{Library: true, RPaths: []string{rpath}, Needed: needed}.Bytes()
	}
	const ok, macOK = "manylinux_2_28", "macosx_14_0"
	for name, c := range map[string]struct {
		p      target.Platform
		inside files
		links  map[string]string
		want   string
	}{
		"RUNPATH":             {linux, files{"app/a/x.node": so("", "/nowhere:${ORIGIN}/../b", "l.so"), "app/b/l.so": so("", "")}, nil, ok},
		"no path":             {linux, files{"app/x.node": so("", "", "l.so"), "app/l.so": so("", "")}, nil, "its search path does not lead to app/l.so"},
		"relative to the cwd": {linux, files{"app/x.node": so("app", "", "l.so"), "app/l.so": so("", "")}, nil, "does not lead to"},
		"out of the payload":  {linux, files{"app/x.node": so("$ORIGIN/../../app", "", "l.so"), "app/l.so": so("", "")}, nil, "does not lead to"},
		"RPATH is inherited": {
			linux,
			files{"app/x.node": so("$ORIGIN", "", "l.so"), "app/l.so": so("", "", "m.so"), "app/m.so": so("", "", "l.so")},
			nil,
			ok,
		},
		"RUNPATH is not": {
			linux,
			files{"app/x.node": so("", "$ORIGIN", "l.so"), "app/l.so": so("", "", "m.so"), "app/m.so": so("", "")},
			nil,
			"app/l.so (in acme) needs m.so",
		},
		"already loaded": {
			linux,
			files{"app/x.node": so("", "$ORIGIN", "l.so", "m.so"), "app/l.so": named("l.so", "m.so"), "app/m.so": named("m.so")},
			nil,
			ok,
		},
		"through links": {
			linux,
			files{"app/a/x.node": so("$ORIGIN/dep/../lib", "", "l.so.1"), "app/s/dep/f": nil, "app/s/lib/l.so.1.2": so("", "")},
			map[string]string{"app/a/dep": "../s/dep", "app/s/lib/l.so.1": "l.so.1.2"},
			ok,
		},
		"not a library": {linux, files{"app/x.node": so("$ORIGIN", "", "l.so"), "app/l.so": []byte("INPUT(l.so.1)")}, nil, "neither packed nor allowed"},
		"@rpath": {
			mac,
			files{"app/x.node": dylib("@loader_path/lib", "@rpath/l.dylib"), "app/lib/l.dylib": dylib("/x", "@rpath/m.dylib"), "app/lib/m.dylib": dylib("/x")},
			nil,
			macOK,
		},
		"@loader_path": {
			mac,
			files{"app/x.node": dylib("/usr/lib/swift", "@loader_path/l.dylib", "@rpath/libswiftCore.dylib"), "app/l.dylib": dylib("/x")},
			nil,
			macOK,
		},
		"@rpath leads nowhere": {
			mac,
			files{"app/x.node": dylib("@executable_path", "@rpath/l.dylib"), "app/l.dylib": dylib("/x")},
			nil,
			"needs @rpath/l.dylib",
		},
	} {
		t.Run(name, func(t *testing.T) {
			exe := fakeexe.Exe{Platform: c.p, Files: c.inside, Links: c.links}.Bytes(t)
			expect(t, outcome(scan(t, files{"acme": exe}), c.p, ""), c.want)
		})
	}
	installed := files{"a-1.data/scripts/a": so("$ORIGIN/../lib/python3.12/site-packages/a.libs", "", "l.so"), "a.libs/l.so": so("", "")}
	expect(t, outcome(scan(t, installed), linux, ""), "manylinux_2_17")
}

func TestDLLsThatWindowsLacksAreNamed(t *testing.T) {
	dll := func(needed ...string) []byte { return Windows{Library: true, Needed: needed}.Bytes() }
	delaying := func(delayed ...string) []byte { return Windows{Library: true, Delayed: delayed}.Bytes() }
	for _, c := range []struct {
		inside  files
		want    string
		refused bool
	}{
		{inside: files{"app/x.node": dll("KERNEL32.dll", "api-ms-win-crt-heap-l1-1-0.dll", "NODE.EXE", "WINSPOOL.DRV")}},
		{inside: files{"app/x.node": dll("LibVips.dll", "VCRUNTIME140.dll"), "app/libvips.DLL": dll(), "app/vcruntime140.dll": dll()}},
		{inside: files{"app/x.node": delaying("node.exe", "dbghelp.dll")}},
		{files{"app/x.node": dll("libssl-3.dll")}, "app/x.node (in acme) needs libssl-3.dll, which Windows lacks", true},
		{files{"app/x.node": dll("python312.dll")}, "needs python312.dll", true},
		{files{"app/x.node": dll("ucrtbased.dll")}, "needs ucrtbased.dll", true},
		{files{"app/x.node": dll("MSVCP140D.dll")}, "needs MSVCP140D.dll", true},
		{files{"app/x.node": dll("MSVCP140.dll")}, "MSVCP140.dll, which comes with the Visual C++ Redistributable", false},
		{files{"app/x.node": delaying("nvcuda.dll")}, "may load nvcuda.dll", false},
		{files{"app/x.node": dll("y.dll"), "app/lib/y.dll": dll()}, "app/lib/y.dll (in acme) is not beside it", false},
		{files{"app/x.node": Windows{Arch: "arm64", Library: true}.Bytes()}, "is a win-arm64 library", true},
		{files{"app/x.node": Library(linux)}, "is a linux-x64 library", true},
	} {
		s := scan(t, packed(t, target.WindowsX64, c.inside))
		problems := s.Check("win_amd64")
		if !strings.Contains(fmt.Sprint(problems), c.want) || len(problems) != min(len(c.want), 1) {
			t.Errorf("got %v, want %q", problems, c.want)
		}
		if choice, err := s.Choose(target.WindowsX64, ""); (err != nil) != c.refused || choice.Tag != "win_amd64" {
			t.Errorf("%s: %+v, %v", c.want, choice, err)
		}
	}
	if problems := scan(t, files{"a.pyd": dll("python312.dll", "vcruntime140.dll")}).Check("win_amd64"); problems != nil {
		t.Errorf("an extension of Python: %v", problems)
	}
}

func TestOtherToolsCustomsAreToldFromFaults(t *testing.T) {
	both := Universal(MachO{MinOS: "10.9"}, MachO{Arch: "arm64"})
	for _, c := range []struct {
		tag   string
		wheel files
		want  []platform.Level
	}{
		{"macosx_10_9_universal2", files{"a": both}, nil},
		{"macosx_11_0_universal2", files{"a": Program(mac)}, []platform.Level{platform.Broken}},
		{"macosx_13_0_x86_64", files{"a": fakeexe.Node(mac)}, []platform.Level{platform.Customary}},
		{"macosx_12_0_x86_64", files{"a": fakeexe.Node(mac)}, []platform.Level{platform.Broken}},
		{"macosx_11_0_arm64", files{"a": MachO{Arch: "arm64", Unsigned: true}.Bytes()}, []platform.Level{platform.Harmless}},
		{"musllinux_1_2_x86_64", files{"a": Musl("x64"), "static": Program(linux)}, nil},
		{"musllinux_1_2_x86_64", files{"a": fakeexe.Node(linux)}, []platform.Level{platform.Broken}},
		{"manylinux_2_17_riscv64", files{"a": Needing("riscv64", "GLIBC_2.27").Bytes()}, []platform.Level{platform.Broken}},
		{"win_amd64", files{"a.exe": PE()}, nil},
		{"any", files{"t64.exe": PE()}, []platform.Level{platform.Customary}},
		{"any", files{"a.so": Library(linux)}, []platform.Level{platform.Broken}},
	} {
		problems := scan(t, c.wheel).Check(c.tag)
		if len(problems) != len(c.want) || len(problems) > 0 && problems[0].Level != c.want[0] {
			t.Errorf("%s: %v, want the levels %v", c.tag, problems, c.want)
		}
	}
}

func TestTagsThatPyPITakes(t *testing.T) {
	for _, tag := range strings.Fields("any win32 manylinux1_i686 manylinux2014_aarch64 manylinux_2_99_s390x musllinux_1_2_armv7l " +
		"macosx_10_13_x86_64 macosx_26_0_arm64 ios_13_0_arm64_iphoneos") {
		if err := platform.CheckTag(tag); err != nil {
			t.Error(err)
		}
	}
	for _, tag := range strings.Fields("linux_x86_64 manylinux1_aarch64 manylinux_2_28_arm64 musllinux_1_2_ppc64 " +
		"macosx_13_5_arm64 macosx_16_0_arm64 macosx_10_9_arm64 macosx_14_0_aarch64 darwin") {
		if platform.CheckTag(tag) == nil {
			t.Errorf("%s passed", tag)
		}
	}
}

func TestAScanStops(t *testing.T) {
	noise := make([]byte, 10_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	exe := packed(t, linux, files{"app/noise": noise})["acme"]
	add := func(ctx context.Context, s *platform.Scan, data []byte, times int) (err error) {
		for i := 0; i < times && err == nil; i++ {
			_, err = s.Add(ctx, fmt.Sprint(i), bytes.NewReader(data), int64(len(data)))
		}
		return err
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	damaged := bytes.Clone(exe)
	damaged[len(damaged)/2]++
	for i, c := range [][2]error{
		{add(cancelled, &platform.Scan{}, exe, 1), context.Canceled},
		{add(t.Context(), &platform.Scan{}, damaged, 1), payload.ErrDamaged},
		{add(t.Context(), &platform.Scan{}, exe, 9), platform.ErrTooLarge},
		{add(t.Context(), &platform.Scan{}, Library(linux), 20_001), platform.ErrTooLarge},
	} {
		if !errors.Is(c[0], c[1]) {
			t.Errorf("case %d: %v, want %v", i, c[0], c[1])
		}
	}
}
