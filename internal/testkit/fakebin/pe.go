package fakebin

import (
	"debug/pe"
	"slices"

	"nodewheel/exe/target"
)

// A Windows describes a PE file with one section. The zero value is a program for x64.
type Windows struct {
	Arch            string
	Library, DotNet bool
	Hybrid          bool // ARM64EC if it claims x64, and ARM64X if it claims arm64
	Needed, Delayed []string
	Imports         []string // taken from each DLL
	Exports         []string
	Data            []byte
}

var peMachines = map[string]uint16{
	"": pe.IMAGE_FILE_MACHINE_AMD64, target.X64: pe.IMAGE_FILE_MACHINE_AMD64,
	target.ARM64: pe.IMAGE_FILE_MACHINE_ARM64, "x86": pe.IMAGE_FILE_MACHINE_I386,
}

// Bytes builds the file.
func (w Windows) Bytes() []byte {
	const headersSize, sectionAddress = 512, 0x1000
	section := slices.Clone(w.Data)
	place := func(values ...any) uint32 {
		section = pad(section, 8)
		address := sectionAddress + len(section)
		section = append(section, pack(values...)...)
		return uint32(address)
	}
	text := func(s string) uint32 { return place([]byte(s + "\x00")) }

	var symbols []uint64
	for _, name := range w.Imports {
		symbols = append(symbols, uint64(text("\x00\x00"+name)))
	}
	symbolsAt := place(symbols, uint64(0))
	var imports, delayed, names []uint32
	for _, library := range w.Needed {
		imports = append(imports, symbolsAt, 0, 0, text(library), symbolsAt)
	}
	for _, library := range w.Delayed {
		delayed = append(delayed, 1, text(library), 0, symbolsAt, symbolsAt, 0, 0, 0)
	}
	for _, name := range slices.Sorted(slices.Values(w.Exports)) {
		names = append(names, text(name))
	}
	optional := pe.OptionalHeader64{Magic: 0x20b, SizeOfHeaders: headersSize, NumberOfRvaAndSizes: 16}
	tables := &optional.DataDirectory
	tables[pe.IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress = place(imports, [5]uint32{})
	tables[pe.IMAGE_DIRECTORY_ENTRY_DELAY_IMPORT].VirtualAddress = place(delayed, [8]uint32{})
	tables[pe.IMAGE_DIRECTORY_ENTRY_EXPORT].VirtualAddress = place([10]uint32{6: uint32(len(names)), 8: place(names)})
	loadConfig := [26]uint64{0: 26 * 8} // its size, and at its end the address of the CHPE metadata
	if w.Hybrid {
		loadConfig[25] = sectionAddress
	}
	tables[pe.IMAGE_DIRECTORY_ENTRY_LOAD_CONFIG].VirtualAddress = place(loadConfig)
	if w.DotNet {
		tables[pe.IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR].VirtualAddress = sectionAddress
	}

	header := pe.FileHeader{Machine: peMachines[w.Arch], NumberOfSections: 1, SizeOfOptionalHeader: 240}
	if w.Library {
		header.Characteristics = pe.IMAGE_FILE_DLL
	}
	size := uint32(len(section))
	data := pe.SectionHeader32{
		VirtualAddress: sectionAddress, VirtualSize: size, SizeOfRawData: size, PointerToRawData: headersSize,
		Characteristics: pe.IMAGE_SCN_MEM_READ | pe.IMAGE_SCN_MEM_WRITE,
	}
	headers := pack(pad([]byte("MZ"), 60), uint32(64), []byte("PE\x00\x00"), header, optional, data)
	return append(pad(headers, headersSize), section...)
}
