package native

import (
	"cmp"
	"debug/macho"
	"encoding/binary"
	"fmt"
	"strings"

	"nodewheel/exe/target"
)

// Load commands, from mach-o/loader.h.
const (
	lcSymtab          = 0x2
	lcLoadDylib       = 0xc
	lcIDDylib         = 0xd
	lcSegment64       = 0x19
	lcCodeSignature   = 0x1d
	lcVersionMinMacOS = 0x24
	lcVersionMinIOS   = 0x25
	lcVersionMinTV    = 0x2f
	lcVersionMinWatch = 0x30
	lcBuildVersion    = 0x32
	lcRpath           = 0x8000001c
	lcReexportDylib   = 0x8000001f
	lcLoadUpwardDylib = 0x80000023
)

const magicFat64 = macho.MagicFat + 1

func machOrder(head []byte) binary.ByteOrder {
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		magic := order.Uint32(head)
		if magic == macho.Magic32 || magic == macho.Magic64 {
			return order
		}
	}
	return nil
}

// isUniversal tells a universal file from a Java class. They share a magic number, after which one
// has its count of slices, and the other its version, which is 45 or more.
func isUniversal(head []byte) bool {
	magic, count := binary.BigEndian.Uint32(head), binary.BigEndian.Uint32(head[4:])
	fat := magic == macho.MagicFat || magic == magicFat64
	return fat && count > 0 && count < 20
}

type extent struct{ offset, size uint64 }

// A machFile is one CPU's part of a Mach-O file.
type machFile struct {
	*source
	order     binary.ByteOrder
	wide      bool
	kind      Kind
	image     Image
	symtab    []byte // the load command
	data      []extent
	signature extent
}

func readMachO(s *source) *Binary {
	b := &Binary{}
	for _, f := range machSlices(s) {
		b.Kind = cmp.Or(b.Kind, f.kind)
		b.Images = append(b.Images, f.image)
		if b.NodeABI == 0 && f.kind == Library && f.wide {
			b.NodeABI = f.readSymbols().abi(f.staticModuleABI)
		}
	}
	return b
}

func machSlices(s *source) []*machFile {
	head, be := s.read(0, SniffLen), binary.BigEndian
	if !isUniversal(head) {
		return []*machFile{readSlice(s)}
	}
	size := 20
	if be.Uint32(head) == magicFat64 {
		size = 32
	}
	var files []*machFile
	for entry := range records(s.table(8, uint64(size)*uint64(be.Uint32(head[4:]))), size) {
		at := extent{uint64(be.Uint32(entry[8:])), uint64(be.Uint32(entry[12:]))}
		if size == 32 {
			at = extent{be.Uint64(entry[8:]), be.Uint64(entry[16:])}
		}
		slice := s.slice(at.offset, at.size)
		if string(slice.read(0, 8)) == "!<arch>\n" {
			image := Image{OS: target.MacOS, Arch: machArch(be.Uint32(entry))}
			files = append(files, &machFile{source: slice, kind: Object, image: image})
		} else {
			files = append(files, readSlice(slice))
		}
	}
	return files
}

func machArch(cpu uint32) string {
	names := map[macho.Cpu]string{
		macho.CpuAmd64: target.X64, macho.CpuArm64: target.ARM64, macho.Cpu386: "x86",
		macho.CpuArm: "arm", macho.CpuPpc: "ppc", macho.CpuPpc64: "ppc64",
	}
	return cmp.Or(names[macho.Cpu(cpu)], fmt.Sprintf("cpu%#x", cpu))
}

func readSlice(s *source) *machFile {
	header := s.read(0, 28)
	f := &machFile{source: s, order: machOrder(header), kind: Object}
	if f.order == nil {
		s.fail("it is not Mach-O where it should be")
		return f
	}
	f.image.Arch = machArch(f.order.Uint32(header[4:]))
	switch macho.Type(f.order.Uint32(header[12:])) {
	case macho.TypeExec:
		f.kind = Program
	case macho.TypeDylib, macho.TypeBundle:
		f.kind = Library
	}
	start := uint64(28)
	f.wide = f.order.Uint32(header) == macho.Magic64
	if f.wide {
		start = 32
	}
	commands := s.table(start, uint64(f.order.Uint32(header[20:])))
	for left := f.order.Uint32(header[16:]); left > 0 && !s.failed(); left-- {
		var size uint32
		if len(commands) >= 8 {
			size = f.order.Uint32(commands[4:])
		}
		if size < 8 || int(size) > len(commands) {
			s.fail("its load commands are invalid")
			break
		}
		f.readCommand(commands[:size])
		commands = commands[size:]
	}
	f.image.OS = cmp.Or(f.image.OS, target.MacOS)
	return f
}

func (f *machFile) readCommand(command []byte) {
	field := func(i int) uint32 {
		if len(command) < 4*i+4 {
			f.fail("a load command is cut short")
			return 0
		}
		return f.order.Uint32(command[4*i:])
	}
	text := func() string { return strings.Clone(cString(string(command), uint64(field(2)), maxName)) }
	switch field(0) {
	case lcLoadDylib, lcReexportDylib, lcLoadUpwardDylib:
		add(f.source, &f.image.Libraries, text(), maxItems)
	case lcRpath:
		add(f.source, &f.image.SearchPaths, text(), maxItems)
	case lcIDDylib:
		f.image.Name = text()
	case lcVersionMinMacOS:
		f.image.OS, f.image.MinOS = target.MacOS, OSVersion(field(2))
	case lcVersionMinIOS, lcVersionMinTV, lcVersionMinWatch:
		f.image.OS = cmp.Or(f.image.OS, IOS)
	case lcBuildVersion:
		// A library may serve macOS and Mac Catalyst at once. Apple's other systems all derive from iOS.
		if field(2) == 1 {
			f.image.OS, f.image.MinOS = target.MacOS, OSVersion(field(3))
		}
		f.image.OS = cmp.Or(f.image.OS, IOS)
	case lcSymtab:
		field(5) // To read the last field fails a command that is cut short.
		if !f.failed() {
			f.symtab = command
		}
	case lcCodeSignature:
		f.signature, f.image.Signed = extent{uint64(field(2)), uint64(field(3))}, true
	case lcSegment64:
		const writable = 2
		protection := field(15)
		if f.failed() || f.kind == Object {
			return
		}
		at := extent{f.order.Uint64(command[40:]), f.order.Uint64(command[48:])}
		if at.size > 0 && f.require(at.offset, at.size) && protection&writable != 0 {
			add(f.source, &f.data, at, maxItems)
		}
	}
}

func (f *machFile) readSymbols() addonSymbols {
	const debugBits, typeBits, external = 0xe0, 0x0e, 0x01
	var addon addonSymbols
	if f.symtab == nil {
		return addon
	}
	field := func(i int) uint64 { return uint64(f.order.Uint32(f.symtab[4*i:])) }
	// Unlike ELF's, this table holds debug symbols too. A library with that many is no addon.
	if f.spent+16*field(3)+field(5) > maxRead/2 {
		return addon
	}
	symbols := f.table(field(2), 16*field(3))
	names := string(f.table(field(4), field(5)))
	for symbol := range records(symbols, 16) {
		kind := symbol[4]
		if kind&debugBits == 0 && kind&external != 0 {
			name := cString(names, uint64(f.order.Uint32(symbol)), maxSymbol)
			addon.note(strings.TrimPrefix(name, "_"), kind&typeBits != 0)
		}
	}
	return addon
}

func (f *machFile) staticModuleABI() int {
	for _, at := range f.data {
		abi := findModuleStruct(f.table(at.offset, at.size), func(int) bool { return false })
		if abi != 0 {
			return abi
		}
	}
	return 0
}
