package release

import (
	"path/filepath"
	"testing"

	"nodewheel/exe/target"
	"nodewheel/internal/testkit/fakebin"
	"nodewheel/internal/testkit/fakeexe"
	"nodewheel/internal/testkit/toolbox"
)

func TestEveryPlatformsExecutableNamesOneProject(t *testing.T) {
	for _, file := range []string{
		"big-apple", "big-apple-macos-arm64", "big-apple-linux", "big-apple_Darwin_x86_64", "big-apple-linux-amd64",
		"big-apple-x86_64-unknown-linux-musl", "big-apple-aarch64-apple-darwin", "big-apple-linux-x64-musl", "big-apple-win-arm64.exe",
		"big-apple.exe", "big-apple-win-x64.exe", "big-apple_Windows_x86_64.EXE", "big-apple-x86_64-pc-windows-msvc.exe",
	} {
		if name := platformSuffix.ReplaceAllString(file, ""); name != "big-apple" {
			t.Errorf("%s gives %s", file, name)
		}
	}
}

func TestAnExecutableTellsItsPlatform(t *testing.T) {
	for i, c := range []struct {
		data []byte
		want target.Platform
	}{
		{fakebin.Program(target.LinuxARM64), target.LinuxARM64}, // static
		{fakeexe.Node(target.LinuxARM64Musl), target.LinuxARM64Musl},
		{fakeexe.Exe{Platform: target.LinuxX64}.Bytes(t), target.LinuxX64},
		{fakeexe.Exe{Platform: target.LinuxX64Musl}.Bytes(t), target.LinuxX64Musl},
		{fakebin.Program(target.WindowsARM64), target.WindowsARM64},
	} {
		got, err := PlatformOf(filepath.Join(toolbox.Tree(t, map[string]string{"app": string(c.data)}), "app"))
		if got != c.want || err != nil {
			t.Errorf("case %d: got %s (%v), want %s", i, got, err, c.want)
		}
	}
}
