package target

import (
	"debug/elf"
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"
)

// program is an ELF file that holds only the name of its loader.
func program(t *testing.T, loader string) []byte {
	const headerSize, segmentSize = 64, 56
	data, err := binary.Append(nil, binary.LittleEndian, struct {
		elf.Header64
		elf.Prog64
	}{
		elf.Header64{Ident: [16]byte{0x7f, 'E', 'L', 'F', 2, 1, 1}, Version: 1, Phoff: headerSize, Phentsize: segmentSize, Phnum: 1},
		elf.Prog64{Type: uint32(elf.PT_INTERP), Off: headerSize + segmentSize, Filesz: uint64(len(loader) + 1)},
	})
	if err != nil {
		t.Fatal(err)
	}
	return append(data, loader+"\x00"...)
}

func TestTheSystemsLibc(t *testing.T) {
	glibc, musl := Loader(Glibc, X64), Loader(Musl, X64)
	for name, c := range map[string]struct {
		shell   string
		loaders []string
		want    string
	}{
		"Debian":              {glibc, []string{glibc}, Glibc},
		"Debian with musl":    {glibc, []string{glibc, musl}, Glibc},
		"Alpine":              {musl, []string{musl}, Musl},
		"Alpine with gcompat": {musl, []string{glibc, musl}, Musl},
		"a static BusyBox":    {"", []string{musl}, Musl},
		"NixOS":               {"/nix/store/ld-linux-x86-64.so.2", nil, Glibc},
	} {
		root := t.TempDir()
		for _, file := range append(c.loaders, "bin/sh") {
			path := filepath.Join(root, file)
			if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, program(t, c.shell), 0o755) != nil {
				t.Fatal("cannot write", path)
			}
		}
		if got := libcOf(root, X64); got != c.want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}
