package exe

import (
	"errors"
	"path/filepath"
	"testing"

	"nodewheel/exe/native"
	"nodewheel/exe/target"
	"nodewheel/internal/testkit/fakebin"
	"nodewheel/internal/testkit/toolbox"
)

func TestASidecarForAppleSiliconMustBeSigned(t *testing.T) {
	for unsigned, want := range map[bool]error{false: nil, true: native.ErrUnsigned} {
		dir := toolbox.Tree(t, map[string]string{"rg": string(fakebin.MachO{Arch: target.ARM64, Unsigned: unsigned}.Bytes())})
		if err := copySidecar(filepath.Join(dir, "rg"), filepath.Join(dir, "copy"), target.MacOSARM64); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}
