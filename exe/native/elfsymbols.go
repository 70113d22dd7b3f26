package native

import (
	"debug/elf"
	"slices"
	"strings"
)

// readVersions lists the symbol versions needed, and maps each one's index to its place in the list.
func (f *elfFile) readVersions() map[uint16]int {
	places := map[uint16]int{}
	address, ok := f.dynamic[elf.DT_VERNEED]
	if !ok {
		return places
	}
	for offset := f.offsetOf(address); !f.failed(); {
		need := f.read(offset, 16)
		library := f.name(f.field32(need[4:]))
		at := offset + f.field32(need[8:])
		for left := f.order.Uint16(need[2:]); left > 0 && !f.failed(); left-- {
			aux := f.read(at, 16)
			places[f.order.Uint16(aux[6:])] = len(f.image.Versions)
			version := f.name(f.field32(aux[8:]))
			add(f.source, &f.image.Versions, VersionNeed{Library: library, Version: version}, maxItems)
			at += f.field32(aux[12:])
		}
		next := f.field32(need[12:])
		if next == 0 {
			break
		}
		offset += next
	}
	return places
}

// symbolCount is the length of the dynamic symbol table, which only the hash tables reveal.
func (f *elfFile) symbolCount() uint64 {
	address, ok := f.dynamic[elf.DT_GNU_HASH]
	if !ok {
		if header := f.dynamicTable(elf.DT_HASH, 8); header != nil {
			return f.field32(header[4:])
		}
		return 0
	}
	offset := f.offsetOf(address)
	header := f.read(offset, 16)
	buckets, first, bloom := f.field32(header), f.field32(header[4:]), f.field32(header[8:])
	offset += 16 + bloom*uint64(f.wordSize)
	var last uint64
	for bucket := range records(f.table(offset, 4*buckets), 4) {
		last = max(last, f.field32(bucket))
	}
	if last < first {
		// GNU ld writes no true count for a library that exports nothing.
		return max(first, f.relocatedSymbolCount())
	}
	// The last bucket's chain runs to the end of the table. An odd hash ends a chain.
	for !f.failed() && f.order.Uint32(f.read(offset+4*(buckets+last-first), 4))&1 == 0 {
		last++
	}
	return last + 1
}

// relocatedSymbolCount counts up to the last symbol that a relocation refers to.
func (f *elfFile) relocatedSymbolCount() (count uint64) {
	words := map[elf.DynTag]int{elf.DT_REL: 2, elf.DT_RELA: 3}
	words[elf.DT_JMPREL] = words[elf.DynTag(f.dynamic[elf.DT_PLTREL])]
	shift := map[int]int{4: 8, 8: 32}[f.wordSize]
	for table, size := range map[elf.DynTag]elf.DynTag{
		elf.DT_REL: elf.DT_RELSZ, elf.DT_RELA: elf.DT_RELASZ, elf.DT_JMPREL: elf.DT_PLTRELSZ,
	} {
		for relocation := range records(f.dynamicTable(table, f.dynamic[size]), max(2, words[table])*f.wordSize) {
			count = max(count, f.word(relocation, 1)>>shift+1)
		}
	}
	return count
}

func (f *elfFile) readSymbols() addonSymbols {
	var addon addonSymbols
	places, count := f.readVersions(), f.symbolCount()
	size, infoAt := 24, 4
	if f.wordSize == 4 {
		size, infoAt = 16, 12
	}
	symbols := f.dynamicTable(elf.DT_SYMTAB, count*uint64(size))
	versions := f.dynamicTable(elf.DT_VERSYM, 2*count)
	for i := 0; i < len(symbols)/size && !f.failed(); i++ {
		symbol := symbols[i*size:]
		name := cString(f.names, f.field32(symbol), maxSymbol)
		defined := elf.SectionIndex(f.order.Uint16(symbol[infoAt+2:])) != elf.SHN_UNDEF
		addon.note(name, defined)
		if !defined && name != "" && elf.ST_BIND(symbol[infoAt]) != elf.STB_WEAK {
			add(f.source, &f.image.Imports, strings.Clone(name), maxImports)
		}
		if versions == nil {
			continue
		}
		if place, ok := places[f.order.Uint16(versions[2*i:])&0x7fff]; ok && f.image.Versions[place].Symbol == "" {
			f.image.Versions[place].Symbol = strings.Clone(name)
		}
	}
	return addon
}

// staticModuleABI searches the writable data. Some linkers leave pointers there zero, for relocations to fill.
func (f *elfFile) staticModuleABI() int {
	var relocated []uint64
	for relocation := range records(f.dynamicTable(elf.DT_RELA, f.dynamic[elf.DT_RELASZ]), 24) {
		relocated = append(relocated, f.word(relocation, 0))
	}
	slices.Sort(relocated)
	for _, seg := range f.segments {
		if seg.kind != elf.PT_LOAD || !seg.writable {
			continue
		}
		skip := min(roundUp(seg.address, 8)-seg.address, seg.size)
		abi := findModuleStruct(f.table(seg.offset+skip, seg.size-skip), func(offset int) bool {
			_, found := slices.BinarySearch(relocated, seg.address+skip+uint64(offset))
			return found
		})
		if abi != 0 {
			return abi
		}
	}
	return 0
}
