package fakebin

import (
	"debug/elf"
	"strings"
)

// An ELF describes a 64-bit file with no sections. The zero value is a static linux-x64 program.
type ELF struct {
	Arch           string
	Library        bool
	OSABI          elf.OSABI
	Note           string // a note's owner, such as Android
	Loader, SOName string
	RPath, RunPath string
	Needed         []string
	Versions       []Version
	Imports        []string
	Exports        []string
	ISALevel       int
	Data           []byte
	Pointers       []uint64 // offsets in Data that relocations fill
}

// A Version is an import of Symbol@Version from Library, which must also be in Needed.
type Version struct{ Library, Version, Symbol string }

// Needing is a program that imports the symbol "fn" at each version of glibc or libstdc++, such as GLIBC_2.28.
func Needing(arch string, versions ...string) ELF {
	e := ELF{Arch: arch, Needed: []string{"libc.so.6", "libstdc++.so.6"}}
	for _, version := range versions {
		library := "libstdc++.so.6"
		if strings.HasPrefix(version, "GLIBC_") {
			library = "libc.so.6"
		}
		e.Versions = append(e.Versions, Version{library, version, "fn"})
	}
	return e
}

// Bytes builds the file.
func (e ELF) Bytes() []byte {
	const headerSize, maxSegments = 64, 5
	file := make([]byte, headerSize+56*maxSegments)
	place := func(data []byte) uint64 {
		file = pad(file, 8)
		file = append(file, data...)
		return uint64(len(file) - len(data))
	}
	var segments []elf.Prog64
	segment := func(kind elf.ProgType, data []byte) {
		at, size := place(data), uint64(len(data))
		segments = append(segments, elf.Prog64{Type: uint32(kind), Off: at, Vaddr: at, Filesz: size, Memsz: size, Align: 4})
	}
	if e.Loader != "" {
		segment(elf.PT_INTERP, []byte(e.Loader+"\x00"))
	}
	if e.Note != "" {
		segment(elf.PT_NOTE, pack([]uint32{uint32(len(e.Note) + 1), 0, 1}, pad([]byte(e.Note+"\x00"), 4)))
	}
	if e.ISALevel > 0 {
		segment(elf.PT_NOTE, pack([]uint32{4, 16, 5}, []byte("GNU\x00"), []uint32{0xc0008002, 4, 1 << (e.ISALevel - 1), 0}))
	}
	segment(elf.PT_DYNAMIC, e.dynamic(place, place(e.Data)))
	size := uint64(len(file))
	segments = append(segments, elf.Prog64{Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_R | elf.PF_W), Filesz: size, Memsz: size})

	header := elf.Header64{
		Ident: [16]byte{0x7f, 'E', 'L', 'F', 2, 1, 1, byte(e.OSABI)}, Type: uint16(elf.ET_EXEC), Machine: uint16(elfMachines[e.Arch]),
		Version: 1, Phoff: headerSize, Ehsize: headerSize, Phentsize: 56, Phnum: uint16(len(segments)),
	}
	if e.Library {
		header.Type = uint16(elf.ET_DYN)
	}
	copy(file, pack(header, segments))
	return file
}

// dynamic places the dynamic tables in the file, and returns the section that points to them.
func (e ELF) dynamic(place func([]byte) uint64, dataAt uint64) []byte {
	names := stringTable{0}
	var entries []elf.Dyn64
	entry := func(tag elf.DynTag, value uint64) { entries = append(entries, elf.Dyn64{Tag: int64(tag), Val: value}) }
	text := func(tag elf.DynTag, value string) {
		if value != "" {
			entry(tag, uint64(names.add(value)))
		}
	}
	for _, library := range e.Needed {
		text(elf.DT_NEEDED, library)
	}
	text(elf.DT_SONAME, e.SOName)
	text(elf.DT_RPATH, e.RPath)
	text(elf.DT_RUNPATH, e.RunPath)

	symbols, indexes := []elf.Sym64{{}}, []uint16{0}
	symbol := func(name string, section, index uint16) {
		symbols = append(symbols, elf.Sym64{Name: names.add(name), Info: elf.ST_INFO(elf.STB_GLOBAL, elf.STT_FUNC), Shndx: section})
		indexes = append(indexes, index)
	}
	var needs []byte
	for i, v := range e.Versions {
		index, next := uint16(i+2), uint32(32)
		if i == len(e.Versions)-1 {
			next = 0
		}
		symbol(v.Symbol, 0, index)
		needs = pack(needs, []uint16{1, 1}, []uint32{names.add(v.Library), 16, next, 0}, []uint16{0, index}, []uint32{names.add(v.Version), 0})
	}
	for _, name := range e.Imports {
		symbol(name, 0, 1)
	}
	for _, name := range e.Exports {
		symbol(name, 1, 1)
	}
	if needs != nil {
		entry(elf.DT_VERNEED, place(needs))
		entry(elf.DT_VERNEEDNUM, uint64(len(e.Versions)))
		entry(elf.DT_VERSYM, place(pack(indexes)))
	}
	if e.Exports != nil {
		entry(elf.DT_HASH, place(pack([]uint32{1, uint32(len(symbols))}, make([]uint32, 1+len(symbols)))))
	} else { // what GNU ld writes when nothing is exported
		entry(elf.DT_GNU_HASH, place(pack([]uint32{1, 1, 1, 0, 0, 0, 0})))
	}
	var relocations []elf.Rela64
	for i := range symbols {
		relocations = append(relocations, elf.Rela64{Info: elf.R_INFO(uint32(i), 0)})
	}
	for _, offset := range e.Pointers {
		relocations = append(relocations, elf.Rela64{Off: dataAt + offset})
	}
	entry(elf.DT_RELA, place(pack(relocations)))
	entry(elf.DT_RELASZ, uint64(24*len(relocations)))
	entry(elf.DT_SYMTAB, place(pack(symbols)))
	entry(elf.DT_STRTAB, place(names))
	entry(elf.DT_STRSZ, uint64(len(names)))
	entry(elf.DT_NULL, 0)
	return pack(entries)
}
