package attach

import (
	"bytes"
	"debug/elf"
	"debug/macho"
	"debug/pe"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"nodewheel/exe/native"
	"nodewheel/exe/stub/attached"
	"nodewheel/internal/testkit/fakebin"
)

// These have the parts of a launcher that attaching needs, and no code.

func tinyAnchor() []byte { return padTo(slices.Clone(attached.Mark()), sizeOf[attached.Anchor]()) }

func tinyELF() []byte {
	const names, sectionsAt, namesAt, noteAt = "\x00.note.gnu.build-id\x00", 120, 312, 332
	return slices.Concat(
		encode(elf.Header64{
			Ident: [16]byte{0x7f, 'E', 'L', 'F', 2, 1, 1}, Type: uint16(elf.ET_EXEC), Machine: uint16(elf.EM_X86_64), Version: 1,
			Phoff: 64, Phentsize: 56, Phnum: 1, Shoff: sectionsAt, Shentsize: 64, Shnum: 3, Shstrndx: 2,
		}),
		encode(elf.Prog64{Type: uint32(elf.PT_LOAD), Filesz: signedPage, Memsz: signedPage}),
		encode([]elf.Section64{
			{}, {Name: 1, Type: uint32(elf.SHT_NOTE), Off: noteAt, Size: 36}, {Type: uint32(elf.SHT_STRTAB), Off: namesAt, Size: uint64(len(names))},
		}),
		[]byte(names), make([]byte, 36), tinyAnchor())
}

func tinyMachO() []byte {
	name := func(text string) [16]byte { return [16]byte(padTo([]byte(text), 16)) }
	commands := slices.Concat(
		encode(macho.Segment64{Cmd: macho.LoadCmdSegment64, Len: 152, Name: name("__TEXT"), Filesz: signedPage, Nsect: 1}),
		encode(macho.Section64{Offset: 512}),
		encode(macho.Segment64{Cmd: macho.LoadCmdSegment64, Len: 72, Name: name("__LINKEDIT"), Addr: signedPage, Offset: signedPage, Filesz: 32}),
		encode([6]uint32{uint32(loadUUID), 24}),
		encode(linkEditData{Cmd: loadFunctionStarts, Len: 16, Offset: signedPage, Size: 16}),
		encode(linkEditData{Cmd: loadCodeSignature, Len: 16, Offset: signedPage + 16, Size: 16}))
	header := macho.FileHeader{Magic: macho.Magic64, Cpu: macho.CpuArm64, Type: macho.TypeExec, Ncmd: 5, Cmdsz: uint32(len(commands))}
	return append(padTo(append(padTo(encode(header), machHeaderSize), commands...), 512), tinyAnchor()...)
}

func tinyPE() []byte {
	const optionalAt = 88
	program := fakebin.Windows{Data: tinyAnchor()}.Bytes()
	optional := get[pe.OptionalHeader64](program[optionalAt:])
	optional.FileAlignment, optional.SectionAlignment, optional.SizeOfImage = 512, 4096, 8192
	put(program[optionalAt:], optional)
	return bytes.TrimRight(program, "\x00")
}

// FuzzWrite shows that a launcher of an unknown layout is refused, and does not crash the build.
func FuzzWrite(f *testing.F) {
	path := filepath.Join(f.TempDir(), "out")
	payload := []byte("all the files of the app")
	attaches := func(t testing.TB, start []byte) bool {
		program := make([]byte, signedPage+32) // Mach-O needs a whole page, where nearly every mutation would be lost.
		copy(program, start)
		defer os.Remove(path)
		err := Write(path, program, func(w io.WriterAt) (string, error) {
			_, err := w.WriteAt(payload, 0)
			return "id", err
		})
		info, statErr := os.Stat(path)
		if (err == nil) != (statErr == nil) {
			t.Fatalf("wrote with the error %v, and then: %v", err, statErr)
		}
		if err != nil {
			return false
		}
		if info.Size() > 256<<10 {
			t.Fatalf("wrote %d bytes", info.Size())
		}
		out, _ := os.ReadFile(path)
		if !bytes.Contains(out, payload) {
			t.Fatal("the payload is overwritten")
		}
		b, _ := native.Read(bytes.NewReader(out), info.Size())
		if b != nil && b.Images[0].Signed {
			if err := native.VerifySignature(bytes.NewReader(out), info.Size(), b.Images[0].Arch); err != nil {
				t.Fatal(err)
			}
		}
		return true
	}
	for _, seed := range [][]byte{tinyELF(), tinyMachO(), tinyPE()} {
		if !attaches(f, seed) {
			f.Fatalf("the seed %.4q is refused", seed)
		}
		f.Add(seed)
	}
	// A size or an offset past the end, a table that is missing or empty, and an alignment of zero.
	with := func(seed []byte, at int, value byte) []byte { seed[at] = value; return seed }
	const buildIDSizeAt, sectionCountAt, linkEditAt, signatureAt = 217, 96, 224, 305
	f.Add(with(tinyELF(), buildIDSizeAt, 0xff))
	f.Add(with(tinyMachO(), sectionCountAt, 0))
	f.Add(with(tinyMachO(), linkEditAt+2, 1))
	f.Add(with(tinyMachO(), linkEditAt, 16))
	f.Add(with(tinyMachO(), signatureAt, 0))
	f.Add(fakebin.Windows{Data: tinyAnchor()}.Bytes())
	f.Fuzz(func(t *testing.T, start []byte) { attaches(t, start) })
}
