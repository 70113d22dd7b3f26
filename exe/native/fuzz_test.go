package native_test

import (
	"bytes"
	"debug/elf"
	"debug/macho"
	"debug/pe"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"nodewheel/exe/native"
	"nodewheel/exe/target"
	"nodewheel/internal/testkit/fakebin"
	"nodewheel/internal/testkit/toolbox"
)

// checkReading asserts what holds for any bytes in any format. It returns nil for what is no sound binary.
func checkReading(t *testing.T, data []byte) *native.Binary {
	allocated := toolbox.CountAllocations()
	b, err := read(data)
	used := allocated()
	if used > uint64(256<<10+1024*len(data)) {
		t.Fatalf("%d bytes made it allocate %d", len(data), used)
	}
	if err != nil && !errors.Is(err, native.ErrMalformed) {
		t.Fatalf("damage is reported as %v", err)
	}
	if b == nil {
		return nil
	}
	if !native.Sniff(data) || b.Kind == "" || len(b.Images) == 0 {
		t.Fatalf("read %+v", b)
	}
	// Signers and packers append to a file, and a download can stop early. Neither may lead to another tag.
	if longer, err := read(slices.Concat(data, data)); !reflect.DeepEqual(longer, b) {
		t.Fatalf("read %+v, but with bytes appended %+v, %v", b, longer, err)
	}
	if shorter, _ := read(data[:len(data)*7/8]); shorter != nil && !reflect.DeepEqual(shorter, b) {
		t.Fatalf("read %+v, but cut short %+v", b, shorter)
	}
	return b
}

func FuzzELF(f *testing.F) {
	f.Add(needyELF.Bytes())
	f.Add(fakebin.Musl(target.ARM64))
	f.Add(fakebin.ELF{Loader: target.Loader(target.Glibc, target.X64), Note: "Android"}.Bytes())
	f.Add(fakebin.ELF{Library: true, Exports: []string{"node_register_module_v127"}, Data: make([]byte, 8), Pointers: []uint64{0}}.Bytes())
	f.Add(withOneVersionOverAndOver())
	f.Fuzz(func(t *testing.T, data []byte) {
		b := checkReading(t, data)
		file, err := elf.NewFile(bytes.NewReader(data))
		if b == nil || err != nil {
			return
		}
		isX64 := file.Machine == elf.EM_X86_64 && file.Class == elf.ELFCLASS64 && file.Data == elf.ELFDATA2LSB
		if isX64 != (b.Images[0].Arch == target.X64) || file.Type == elf.ET_EXEC && b.Kind != native.Program {
			t.Fatalf("read %+v, but debug/elf %+v", b, file.FileHeader)
		}
	})
}

// withOneVersionOverAndOver counts thousands of versions, in a list that ends after the first.
func withOneVersionOverAndOver() []byte {
	const oneVersionNeeded = "\x01\x00\x01\x00"
	version := fakebin.Version{Library: "libc.so.6", Version: strings.Repeat("v", 1000), Symbol: "fn"}
	data := fakebin.ELF{Needed: []string{version.Library}, Versions: []fakebin.Version{version}}.Bytes()
	return bytes.Replace(data, []byte(oneVersionNeeded), []byte("\x01\x00\x00\x10"), 1)
}

// FuzzMachO takes a file's pages apart and without their padding, where nearly every mutation would be lost.
func FuzzMachO(f *testing.F) {
	const pageSize = 4096
	for _, file := range [][]byte{
		needyMachO.Bytes(), fakebin.Universal(needyMachO), fakebin.MachO{Arch: target.ARM64, IOS: true, Unsigned: true}.Bytes(),
		fakebin.MachO{Library: true, Exports: []string{"napi_register_module_v1"}}.Bytes(),
	} {
		var pages [3][]byte
		for i, page := range slices.Collect(slices.Chunk(file, pageSize)) {
			pages[i] = bytes.TrimRight(page, "\x00")
		}
		f.Add(pages[0], pages[1], pages[2], uint16(len(file)))
	}
	f.Fuzz(func(t *testing.T, first, second, third []byte, size uint16) {
		data := make([]byte, 3*pageSize)
		for i, page := range [][]byte{first, second, third} {
			copy(data[i*pageSize:], page)
		}
		data = data[:min(int(size), len(data))]
		b := checkReading(t, data)
		if b == nil {
			return
		}
		image := b.Images[0]
		verifies := func() bool { return native.VerifySignature(bytes.NewReader(data), int64(len(data)), image.Arch) == nil }
		wasValid := verifies()
		file, err := macho.NewFile(bytes.NewReader(data))
		if err != nil {
			return
		}
		if (file.Cpu == macho.CpuArm64) != (image.Arch == target.ARM64) || (file.Type == macho.TypeExec) != (b.Kind == native.Program) {
			t.Fatalf("read %+v, but debug/macho %+v", b, file.FileHeader)
		}
		const flagsAt = 24
		data[flagsAt]++
		if wasValid && verifies() {
			t.Fatal("the signature holds for a changed header")
		}
	})
}

func FuzzPE(f *testing.F) {
	f.Add(needyPE.Bytes())
	f.Add(fakebin.Windows{Hybrid: true}.Bytes())
	f.Add(fakebin.Windows{Arch: "x86", DotNet: true}.Bytes())
	f.Add(fakebin.Windows{Arch: target.ARM64, Library: true, Exports: []string{"a", "node_register_module_v127"}}.Bytes())
	sharesOneListOfImports := fakebin.Windows{Needed: slices.Repeat([]string{"node.exe"}, 200), Imports: slices.Repeat([]string{"a"}, 300)}
	f.Add(sharesOneListOfImports.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		b := checkReading(t, data)
		if b == nil || !bytes.HasPrefix(data, []byte("MZ")) {
			return
		}
		file, err := pe.NewFile(bytes.NewReader(data))
		if err != nil {
			return
		}
		isARM64, isDLL := file.Machine == pe.IMAGE_FILE_MACHINE_ARM64, file.Characteristics&pe.IMAGE_FILE_DLL != 0
		if isARM64 != (b.Images[0].Arch == target.ARM64) || isDLL != (b.Kind == native.Library) {
			t.Fatalf("read %+v, but debug/pe %+v", b, file.FileHeader)
		}
	})
}
