package native

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"nodewheel/internal/testkit/fakebin"
)

// postject keeps all the files of a Node SEA in one note, which may be larger than any table that we read.
func TestANoteAfterAHugeOneIsRead(t *testing.T) {
	const huge = 2 * maxRead
	le, program := binary.LittleEndian, fakebin.ELF{Note: "Android"}.Bytes()
	parsed, err := elf.NewFile(bytes.NewReader(program))
	if err != nil {
		t.Fatal(err)
	}
	i := slices.IndexFunc(parsed.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_NOTE })
	android := slices.Clone(program[parsed.Progs[i].Off:][:parsed.Progs[i].Filesz])
	blob := append(le.AppendUint32(le.AppendUint32(le.AppendUint32(nil, 4), huge), 0), "SEA\x00"...)
	header := program[le.Uint64(program[32:])+uint64(i)*56:]
	le.PutUint64(header[8:], uint64(len(program)))
	le.PutUint64(header[32:], uint64(len(blob)+huge+len(android)))

	file, err := os.Create(filepath.Join(t.TempDir(), "sparse"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	last := int64(len(program) + len(blob) + huge)
	for at, data := range map[int64][]byte{0: append(program, blob...), last: android} {
		if _, err := file.WriteAt(data, at); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := Read(file, last+int64(len(android))); err != nil || got.Describe() != "android-x64 program" {
		t.Errorf("got %+v, %v", got, err)
	}
}
