package exe

import (
	"path/filepath"
	"strings"
	"testing"

	"nodewheel/exe/nodedist"
	"nodewheel/exe/target"
	"nodewheel/internal/testkit/fakebin"
	"nodewheel/internal/testkit/toolbox"
)

func TestUnusualLibrariesOfNodeAreNamed(t *testing.T) {
	needed := []string{"libatomic.so.1", "libstdc++.so.6", "libm.so.6", "libgcc_s.so.1", "libc.so.6", "ld-linux-x86-64.so.2"}
	dir := toolbox.Tree(t, map[string]string{"node": string(fakebin.ELF{Arch: target.X64, Needed: needed}.Bytes())})
	notes, err := noteLibraries(nodedist.Node{Version: "25.9.0", Binary: filepath.Join(dir, "node")}, target.LinuxX64)
	if err != nil || len(notes) != 1 || !strings.Contains(notes[0], "Node 25.9.0 needs libatomic.so.1") {
		t.Errorf("got %q, %v", notes, err)
	}
}
