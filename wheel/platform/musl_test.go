package platform_test

import (
	"strings"
	"testing"

	"nodewheel/exe/target"
	. "nodewheel/internal/testkit/fakebin"
	"nodewheel/internal/testkit/fakeexe"
)

func TestMusl(t *testing.T) {
	const tag, libc = "musllinux_1_2_x86_64", "libc.musl-x86_64.so.1"
	musl := target.LinuxX64Musl
	needing := func(libraries ...string) []byte { return ELF{Library: true, Needed: libraries}.Bytes() }
	withRuntime := func(name string, data []byte) files {
		return files{"acme": fakeexe.Exe{
			Platform: musl, Links: map[string]string{"libs/libstdc++.so.6": "libstdc++-1.so.6.0"},
			Files: files{
				"node/bin/node":           ELF{Needed: []string{"libstdc++-1.so.6.0", libc}, RPath: "$ORIGIN/../../libs"}.Bytes(),
				"libs/libstdc++-1.so.6.0": needing(libc),
				name:                      data,
			},
		}.Bytes(t)}
	}
	for name, c := range map[string]struct {
		wheel        files
		stated, want string
	}{
		"a static program": {wheel: files{"acme": Program(linux)}, want: tag},
		"an addon in C++":  {wheel: withRuntime("app/a.node", needing("libstdc++.so.6", libc)), want: tag},
		"one with no runtime": {
			wheel: packed(t, musl, files{"app/a.node": needing("libstdc++.so.6", libc)}),
			want:  "needs libstdc++.so.6, which is neither",
		},
		"a program in C++": {
			wheel: withRuntime("app/tool", ELF{Needed: []string{"libstdc++.so.6", libc}}.Bytes()),
			want:  "app/tool (in acme) needs libstdc++.so.6",
		},
		"an addon for glibc": {wheel: withRuntime("app/a.node", needing("libc.so.6")), want: "is a linux-x64 (glibc) library, which is not for " + tag},
		"glibc's executable": {wheel: packed(t, linux, nil), want: "node/bin/node (in acme) is a linux-x64 (glibc) program"},
		"an unusual loader": {
			wheel: files{"acme": ELF{Loader: "/opt/ld-musl-x86_64.so.1"}.Bytes()},
			want:  "needs the loader /opt/ld-musl-x86_64.so.1, which no musllinux tag",
		},
		"a tag for an older one": {wheel: packed(t, musl, nil), stated: "musllinux_1_1_x86_64", want: "can only be " + tag},
		"a tag for glibc":        {wheel: packed(t, musl, nil), stated: "manylinux_2_28_x86_64", want: "is not a tag for linux-x64-musl"},
	} {
		got := outcome(scan(t, c.wheel), musl, c.stated)
		if !strings.Contains(got, c.want) || c.want == tag && got != tag {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
	expect(t, outcome(scan(t, packed(t, musl, nil)), linux, ""), "node/bin/node (in acme) is a linux-x64 (musl) program")
}

func TestWindowsOnArm(t *testing.T) {
	x64, arm := target.WindowsX64, target.WindowsARM64
	if got := outcome(scan(t, packed(t, arm, nil)), arm, ""); got != "win_arm64" {
		t.Error(got)
	}
	expect(t, outcome(scan(t, packed(t, arm, files{"app/a.node": Library(x64)})), arm, ""), "is a win-x64 library")
	for _, p := range []target.Platform{x64, arm} {
		hybrid := files{"app/a.node": Windows{Library: true, Hybrid: true}.Bytes()}
		expect(t, outcome(scan(t, packed(t, p, hybrid)), p, ""), "is a win-arm64ec library")
	}
}
