package stub_test

import (
	"os"
	"strings"
	"testing"

	"nodewheel/exe/payload"
)

func TestLauncherModuleMatchesTheRoot(t *testing.T) {
	read := func(name string) string {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	for own, root := range map[string]string{"go.mod.txt": "go.mod", "go.sum.txt": "go.sum", "LICENSE": "LICENSE"} {
		for line := range strings.Lines(read(own)) {
			if !strings.Contains(read("../../"+root), strings.TrimSpace(line)) {
				t.Errorf("%s has %q, and %s does not", own, line, root)
			}
		}
	}
	if !strings.Contains(read("../../go.mod"), payload.Compressor) {
		t.Errorf("payload.Compressor is %q, which go.mod does not require", payload.Compressor)
	}
}
