package native

import (
	"cmp"
	"debug/pe"
	"encoding/binary"
	"fmt"
	"sort"
	"strings"

	"nodewheel/exe/target"
)

var le = binary.LittleEndian

var peArchs = map[uint16]string{
	pe.IMAGE_FILE_MACHINE_AMD64: target.X64, pe.IMAGE_FILE_MACHINE_ARM64: target.ARM64,
	pe.IMAGE_FILE_MACHINE_I386: "x86", pe.IMAGE_FILE_MACHINE_ARMNT: "arm",
}

// A peFile is a Windows program or DLL.
type peFile struct {
	*source
	wide        bool
	directories []byte // where each table is: an address and a size
	sections    []peSection
	addon       addonSymbols
	image       Image
}

type peSection struct {
	address, offset, size uint64
	writable              bool
}

// readPE returns nil unless the PE signature is there: plain text can start with "MZ".
func readPE(s *source) *Binary {
	const headerSize = 24
	if !s.holds(0, 64) {
		return nil
	}
	offset := uint64(le.Uint32(s.read(60, 4)))
	if !s.holds(offset, headerSize) {
		return nil
	}
	header := s.read(offset, headerSize)
	if string(header[:4]) != "PE\x00\x00" {
		return nil
	}
	machine, optionalSize := le.Uint16(header[4:]), uint64(le.Uint16(header[20:]))
	arch := cmp.Or(peArchs[machine], fmt.Sprintf("cpu%#x", machine))
	f := &peFile{source: s, image: Image{OS: target.Windows, Arch: arch}}
	f.readOptionalHeader(s.table(offset+headerSize, optionalSize))
	// Portable .NET assemblies claim x86, and precompiled ones for Linux or macOS a scrambled CPU number.
	portable := machine == pe.IMAGE_FILE_MACHINE_I386 || peArchs[machine] == ""
	if portable && f.directory(pe.IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR) != 0 {
		return nil
	}
	f.readSections(offset+headerSize+optionalSize, uint64(le.Uint16(header[6:])))
	if machine == pe.IMAGE_FILE_MACHINE_AMD64 && f.isHybrid() {
		f.image.Arch = "arm64ec"
	}
	f.image.Libraries, f.image.Delayed = f.readImports(importTable), f.readImports(delayImportTable)

	b := &Binary{Kind: Program, Images: []Image{f.image}}
	if le.Uint16(header[22:])&pe.IMAGE_FILE_DLL != 0 {
		b.Kind = Library
	}
	if b.Kind == Library && f.wide {
		f.readExports()
		b.NodeABI = f.addon.abi(f.staticModuleABI)
	}
	return b
}

func (f *peFile) readOptionalHeader(header []byte) {
	const wideMagic = 0x20b
	start := 96 // of the directories, which follow the header's fixed fields
	f.wide = len(header) >= 2 && le.Uint16(header) == wideMagic
	if f.wide {
		start = 112
	}
	f.directories = header[min(start, len(header)):]
}

// directory returns the address of one of the standard tables, or 0.
func (f *peFile) directory(i int) uint64 {
	if len(f.directories) < 8*i+8 {
		return 0
	}
	return uint64(le.Uint32(f.directories[8*i:]))
}

func (f *peFile) readSections(offset, count uint64) {
	const recordSize, maxSections = 40, 96 // Windows loads no more.
	if count > maxSections {
		f.fail("it has more than %d sections", maxSections)
	}
	for record := range records(f.table(offset, count*recordSize), recordSize) {
		field := func(at int) uint64 { return uint64(le.Uint32(record[at:])) }
		section := peSection{address: field(12), size: field(16), offset: field(20)}
		section.writable = field(36)&pe.IMAGE_SCN_MEM_WRITE != 0
		if section.size > 0 && f.require(section.offset, section.size) {
			f.sections = append(f.sections, section)
		}
	}
}

// isHybrid reports a file whose load configuration points to CHPE metadata. One that claims x64 is ARM64EC, which
// neither an x64 machine nor an arm64 process can load. One that claims arm64 is ARM64X, and keeps that claim.
func (f *peFile) isHybrid() bool {
	const pointerAt, pointerEnd = 0xc8, 0xd0
	address := f.directory(pe.IMAGE_DIRECTORY_ENTRY_LOAD_CONFIG)
	if address == 0 {
		return false
	}
	config := f.at(address, pointerEnd) // It starts with its own size, which has grown with each version of Windows.
	return le.Uint32(config) >= pointerEnd && le.Uint64(config[pointerAt:]) != 0
}

// at returns n bytes as they are once loaded. Those that the file does not hold are zero: a packed
// program fills them in when it runs.
func (f *peFile) at(address uint64, n int) []byte {
	loaded := make([]byte, n)
	for _, section := range f.sections {
		skip := address - section.address
		if address >= section.address && skip < section.size {
			copy(loaded, f.table(section.offset+skip, min(uint64(n), section.size-skip)))
			break
		}
	}
	return loaded
}

func (f *peFile) text(address uint64, limit int) string {
	return strings.Clone(cString(string(f.at(address, limit)), 0, limit))
}

// An importLayout says where a table of imports is, and where each record keeps its DLL's name and its symbols.
type importLayout struct{ directory, recordSize, nameAt, symbolsAt int }

var (
	importTable = importLayout{directory: pe.IMAGE_DIRECTORY_ENTRY_IMPORT, recordSize: 20, nameAt: 12, symbolsAt: 0}
	// Addons reach node.exe through delay imports.
	delayImportTable = importLayout{
		directory: pe.IMAGE_DIRECTORY_ENTRY_DELAY_IMPORT, recordSize: 32, nameAt: 4, symbolsAt: 16,
	}
)

func (f *peFile) readImports(layout importLayout) (libraries []string) {
	const maxFileName = 260
	for address := f.directory(layout.directory); address != 0 && !f.failed(); address += uint64(layout.recordSize) {
		record := f.at(address, layout.recordSize)
		name := f.text(uint64(le.Uint32(record[layout.nameAt:])), maxFileName)
		if name == "" {
			break
		}
		add(f.source, &libraries, name, maxItems)
		if f.wide && strings.EqualFold(name, "node.exe") {
			f.readNodeImports(uint64(le.Uint32(record[layout.symbolsAt:])))
		}
	}
	return libraries
}

func (f *peFile) readNodeImports(address uint64) {
	const byOrdinal, hintSize = 1 << 63, 2
	for ; !f.failed(); address += 8 {
		entry := le.Uint64(f.at(address, 8))
		if entry == 0 {
			return
		}
		if entry&byOrdinal == 0 {
			f.addon.note(f.text(entry+hintSize, maxSymbol), false)
		}
	}
}

// readExports notes the entry points of Node. The names are sorted, so a large library costs few reads.
func (f *peFile) readExports() {
	address := f.directory(pe.IMAGE_DIRECTORY_ENTRY_EXPORT)
	if address == 0 {
		return
	}
	table := f.at(address, 40)
	count, names := int(le.Uint32(table[24:])), uint64(le.Uint32(table[32:]))
	name := func(i int) string { return f.text(uint64(le.Uint32(f.at(names+4*uint64(i), 4))), maxSymbol) }
	for _, prefix := range []string{"napi_register_module_v", "node_register_module_v"} {
		if i := sort.Search(count, func(i int) bool { return name(i) >= prefix }); i < count {
			f.addon.note(name(i), true)
		}
	}
}

func (f *peFile) staticModuleABI() int {
	for _, section := range f.sections {
		if !section.writable {
			continue
		}
		// The file holds its pointers in full, so none waits for a relocation.
		abi := findModuleStruct(f.table(section.offset, section.size), func(int) bool { return false })
		if abi != 0 {
			return abi
		}
	}
	return 0
}

const pdbMagic = "Microsoft C/C++ MSF 7.00\r\n\x1aDS\x00\x00\x00"

// readPDB recognises the debug information of a Windows binary, which is often larger than the binary.
func readPDB(s *source) *Binary {
	if !s.holds(0, uint64(len(pdbMagic))) || string(s.read(0, len(pdbMagic))) != pdbMagic {
		return nil
	}
	return &Binary{Kind: Object, Images: []Image{{OS: target.Windows, Arch: "debug"}}}
}
