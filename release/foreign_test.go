package release

import "testing"

func TestEveryPlatformsExecutableNamesOneProject(t *testing.T) {
	for _, file := range []string{
		"big-apple", "big-apple-macos-arm64", "big-apple-linux", "big-apple_Darwin_x86_64", "big-apple-linux-amd64",
		"big-apple-x86_64-unknown-linux-musl", "big-apple-aarch64-apple-darwin",
		"big-apple.exe", "big-apple-win-x64.exe", "big-apple_Windows_x86_64.EXE", "big-apple-x86_64-pc-windows-msvc.exe",
	} {
		if name := platformSuffix.ReplaceAllString(file, ""); name != "big-apple" {
			t.Errorf("%s gives %s", file, name)
		}
	}
}
