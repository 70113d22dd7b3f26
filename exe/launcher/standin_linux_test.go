package launcher_test

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"nodewheel/exe/payload"
	"nodewheel/exe/stub"
	"nodewheel/internal/cache"
	"nodewheel/internal/progress"
	"nodewheel/internal/testkit/apps"
)

// withShellForNode makes an executable of the real launcher, whose Node is a script that hands the entry to the
// shell. That needs no download, so the short run has it.
func withShellForNode(t *testing.T, entry string) string {
	c, err := cache.Open(t.Context(), t.TempDir())
	must(t, err)
	defer c.Close()
	l, err := stub.Get(t.Context(), c, apps.Host())
	must(t, err)

	const node = "#!/bin/sh\nexec /bin/sh \"$@\"\n"
	inputs := []payload.Input{
		{Path: payload.NodePath, Data: []byte(node), Size: int64(len(node)), Kind: payload.Executable, Lane: payload.NodeLane},
		{Path: "app/main.sh", Data: []byte(entry), Size: int64(len(entry))},
	}
	launch := payload.Launch{
		Name: "app", Node: payload.Node{Path: payload.NodePath}, Env: []string{"GREETING=hello"},
		Commands: []payload.Command{{Name: "app", Path: "app/main.sh"}},
	}
	program := filepath.Join(t.TempDir(), "app")
	must(t, l.Attach(program, func(out io.WriterAt) (string, error) {
		return payload.NewPacker(c).Write(t.Context(), out, launch, inputs, progress.Start(t.Context(), "", 0))
	}))
	return program
}

func TestUnpackStartAndHealWithAStandInForNode(t *testing.T) {
	program, store := withShellForNode(t, `echo "$GREETING $1"`), folder(t)
	prints(t, "hello a b", in(store, program, "a b"))
	prints(t, "mine again", with(in(store, program, "again"), "GREETING=mine"))

	unpacked := trees(t, store)
	if len(unpacked) != 1 {
		t.Fatalf("the store holds %q", unpacked)
	}
	must(t, os.Remove(filepath.Join(unpacked[0], "app", "main.sh")))
	prints(t, "hello healed", in(store, program, "healed"))
	holds(t, store, unpacked...)
}
