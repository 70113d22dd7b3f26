package target_test

import (
	"fmt"
	"strings"
	"testing"

	"nodewheel/exe/target"
	_ "nodewheel/internal/testkit/cleanenv"
)

func TestParseList(t *testing.T) {
	for names, want := range map[string]string{
		"node24-macos-arm64 NODE24-Linux-x64":       "[macos-arm64 linux-x64] <nil>",
		"macos-x64 node24-linux-x64":                "[macos-x64 linux-x64] <nil>",
		"linux-x64 node24-linux-x64":                "node24-linux-x64 is repeated",
		"linux-x64 node24-linux-x64-musl win-arm64": "[linux-x64 linux-x64-musl win-arm64] <nil>",
		"node24-alpine-x64":                         `did you mean "node24-linux-x64-musl"`,
		"darwin-x64":                                `did you mean "macos-x64"`,
		"":                                          "no target is named",
		"node24-linux-x64 Node24-linux-x64":         "node24-linux-x64 is repeated",
		"windows-amd64":                             `did you mean "win-x64"`,
		"node24-darwin-aarch64":                     `did you mean "node24-macos-arm64"`,
		"node22-linux-x64":                          `did you mean "node24-linux-x64"`,
		"solaris":                                   `"solaris"; valid targets: node24-linux-x64, node24-linux-arm64, node24-macos-x64, node24-macos-arm64`,
	} {
		if got := fmt.Sprint(target.ParseList(strings.Fields(names), 24)); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", names, got, want)
		}
	}
}
