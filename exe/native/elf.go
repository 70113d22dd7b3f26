package native

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
	"math/bits"
	"path"
	"slices"
	"strings"

	"nodewheel/exe/target"
)

// An elfFile is read as the loader reads it: through its segments, never its sections.
type elfFile struct {
	*source
	order    binary.ByteOrder
	wordSize int
	segments []segment
	dynamic  map[elf.DynTag]uint64
	names    string
	image    Image
}

type segment struct {
	kind                  elf.ProgType
	writable              bool
	offset, address, size uint64
}

// word returns the i'th address-sized field of a record.
func (f *elfFile) word(record []byte, i int) uint64 {
	if f.wordSize == 8 {
		return f.order.Uint64(record[8*i:])
	}
	return f.field32(record[4*i:])
}

func (f *elfFile) field32(field []byte) uint64 { return uint64(f.order.Uint32(field)) }

func readELF(s *source) *Binary {
	ident := s.read(0, elf.EI_NIDENT)
	f := &elfFile{source: s, wordSize: 4 * int(ident[elf.EI_CLASS]), dynamic: map[elf.DynTag]uint64{}}
	f.order = elfOrders[elf.Data(ident[elf.EI_DATA])]
	if f.order == nil || f.wordSize != 4 && f.wordSize != 8 {
		s.fail("its ELF class or byte order is unknown")
		return nil
	}
	header := s.read(0, 40+3*f.wordSize)
	fileType, machine := elf.Type(f.order.Uint16(header[16:])), elf.Machine(f.order.Uint16(header[18:]))
	isForNoCPU := slices.Contains([]elf.Machine{elf.EM_NONE, elf.EM_BPF, elf.EM_CUDA, elf.EM_AMDGPU}, machine)
	if isForNoCPU {
		return nil
	}
	f.image = Image{Arch: f.arch(machine), OS: elfABIs[elf.OSABI(ident[elf.EI_OSABI])]}

	b := &Binary{Kind: Object}
	if fileType == elf.ET_EXEC || fileType == elf.ET_DYN {
		f.readSegments(f.word(header[24:], 1), header[30+3*f.wordSize:])
		f.readDynamic()
		b.Kind = f.kind(fileType)
		addon := f.readSymbols()
		if b.Kind == Library && f.wordSize == 8 {
			b.NodeABI = addon.abi(f.staticModuleABI)
		}
	}
	f.identifySystem()
	b.Images = []Image{f.image}
	return b
}

var elfOrders = map[elf.Data]binary.ByteOrder{elf.ELFDATA2LSB: binary.LittleEndian, elf.ELFDATA2MSB: binary.BigEndian}

var elfABIs = map[elf.OSABI]string{
	elf.ELFOSABI_FREEBSD: "freebsd", elf.ELFOSABI_NETBSD: "netbsd",
	elf.ELFOSABI_OPENBSD: "openbsd", elf.ELFOSABI_SOLARIS: "solaris",
}

var elfNoteOwners = map[string]string{
	"Android": Android, "FreeBSD": "freebsd", "NetBSD": "netbsd", "OpenBSD": "openbsd",
	"DragonFly": "dragonfly", "OHOS": "openharmony",
}

// arch names a CPU. One machine number can stand for several, which differ in width or byte order.
func (f *elfFile) arch(machine elf.Machine) string {
	names := map[elf.Machine]string{elf.EM_386: "x86", elf.EM_X86_64: "x32"}
	if f.wordSize == 8 && f.order == binary.LittleEndian {
		names = map[elf.Machine]string{
			elf.EM_X86_64: target.X64, elf.EM_AARCH64: target.ARM64,
			elf.EM_PPC64: "ppc64le", elf.EM_RISCV: "riscv64", elf.EM_LOONGARCH: "loongarch64",
		}
	} else if f.wordSize == 8 {
		names[elf.EM_S390] = "s390x"
	}
	return cmp.Or(names[machine], strings.ToLower(strings.TrimPrefix(machine.String(), "EM_")))
}

// readSegments takes the program headers' offset, and the header's fields from e_phentsize on.
func (f *elfFile) readSegments(offset uint64, counts []byte) {
	size, count := int(f.order.Uint16(counts)), uint64(f.order.Uint16(counts[2:]))
	const maxSegments = 256 // Real files have about a dozen.
	hasWrongSize := count > 0 && size != 8+6*f.wordSize
	if hasWrongSize || count > maxSegments {
		f.fail("its program headers are invalid")
		return
	}
	for h := range records(f.table(offset, count*uint64(size)), 8+6*f.wordSize) {
		flags, align := f.order.Uint32(h[4:]), f.word(h, 6)
		if f.wordSize == 4 {
			flags, align = f.order.Uint32(h[24:]), f.word(h, 7)
		}
		seg := segment{kind: elf.ProgType(f.order.Uint32(h)), offset: f.word(h, 1), address: f.word(h, 2)}
		seg.size, seg.writable = f.word(h, 4), elf.ProgFlag(flags)&elf.PF_W != 0
		if seg.size == 0 {
			continue
		}
		f.segments = append(f.segments, seg)
		switch seg.kind {
		case elf.PT_LOAD:
			f.require(seg.offset, seg.size)
		case elf.PT_INTERP:
			f.image.Loader = cString(string(f.table(seg.offset, min(seg.size, maxName))), 0, maxName)
		case elf.PT_NOTE:
			f.readNotes(seg, align)
		}
	}
}

func roundUp(n, unit uint64) uint64 { return (n + unit - 1) / unit * unit }

// readNotes skips the data of the notes that it does not know: Node's single executables keep all their files in one.
func (f *elfFile) readNotes(notes segment, align uint64) {
	const headerSize, propertyNote = 12, 5
	if align != 8 {
		align = 4
	}
	f.require(notes.offset, notes.size)
	for at := uint64(0); at+headerSize <= notes.size && f.err == nil; {
		header := f.read(notes.offset+at, headerSize)
		nameSize, size := f.field32(header), f.field32(header[4:])
		start := at + roundUp(headerSize+nameSize, align)
		if start+size > notes.size {
			return
		}
		owner := strings.TrimRight(string(f.table(notes.offset+at+headerSize, min(nameSize, maxName))), "\x00")
		f.image.OS = cmp.Or(f.image.OS, elfNoteOwners[owner])
		if owner == "GNU" && f.order.Uint32(header[8:]) == propertyNote && f.image.Arch == target.X64 {
			f.readProperties(f.table(notes.offset+start, size))
		}
		at = roundUp(start+size, align)
	}
}

func (f *elfFile) readProperties(properties []byte) {
	const isaNeeded = 0xc0008002 // bit N-1 stands for x86-64-vN
	for len(properties) >= 12 {
		kind, level := f.order.Uint32(properties), bits.Len32(f.order.Uint32(properties[8:]))
		if kind == isaNeeded && level > 1 {
			f.image.ISALevel = level
		}
		next := 8 + roundUp(f.field32(properties[4:]), 8)
		properties = properties[min(next, uint64(len(properties))):]
	}
}

// offsetOf finds a virtual address in the file.
func (f *elfFile) offsetOf(address uint64) uint64 {
	for _, seg := range f.segments {
		if seg.kind == elf.PT_LOAD && address >= seg.address && address-seg.address < seg.size {
			return seg.offset + address - seg.address
		}
	}
	f.fail("its dynamic section points outside its segments")
	return 0
}

// dynamicTable reads the table that a dynamic entry points to, if there is one.
func (f *elfFile) dynamicTable(tag elf.DynTag, size uint64) []byte {
	address, ok := f.dynamic[tag]
	if !ok || size == 0 {
		return nil
	}
	return f.table(f.offsetOf(address), size)
}

func (f *elfFile) readDynamic() {
	i := slices.IndexFunc(f.segments, func(seg segment) bool { return seg.kind == elf.PT_DYNAMIC })
	if i < 0 {
		return
	}
	var needed []uint64
	for entry := range records(f.table(f.segments[i].offset, min(f.segments[i].size, 1<<20)), 2*f.wordSize) {
		tag := elf.DynTag(f.word(entry, 0))
		if tag == elf.DT_NULL {
			break
		}
		f.dynamic[tag] = f.word(entry, 1)
		if tag == elf.DT_NEEDED {
			add(f.source, &needed, f.dynamic[tag], maxItems)
		}
	}
	f.names = string(f.dynamicTable(elf.DT_STRTAB, f.dynamic[elf.DT_STRSZ]))
	for _, name := range needed {
		f.image.Libraries = append(f.image.Libraries, f.name(name))
	}
	if name, ok := f.dynamic[elf.DT_SONAME]; ok {
		f.image.Name = f.name(name)
	}
	paths, ok := f.dynamic[elf.DT_RUNPATH]
	f.image.RunPath = ok
	if !ok { // The loader reads RPATH only where there is no RUNPATH.
		paths, ok = f.dynamic[elf.DT_RPATH]
	}
	if ok {
		f.image.SearchPaths = strings.FieldsFunc(f.name(paths), func(r rune) bool { return r == ':' })
	}
}

// name copies a string, so that the result does not keep the whole table alive.
func (f *elfFile) name(offset uint64) string { return strings.Clone(cString(f.names, offset, maxName)) }

func (f *elfFile) kind(fileType elf.Type) Kind {
	_, debuggable := f.dynamic[elf.DT_DEBUG] // linkers give this entry to programs only
	markedAsProgram := debuggable || elf.DynFlag1(f.dynamic[elf.DT_FLAGS_1])&elf.DF_1_PIE != 0
	// A library can have a loader too, as libc does, but then it also has a name.
	startable := f.image.Loader != "" && f.image.Name == ""
	switch {
	case fileType == elf.ET_EXEC, markedAsProgram, startable:
		return Program
	case len(f.dynamic) == 0:
		return Object
	}
	return Library
}

// identifySystem settles the OS and libc. Most ELF files do not name theirs, so their loader and libraries tell.
func (f *elfFile) identifySystem() {
	image := &f.image
	loader := path.Base(image.Loader)
	links := func(prefix string) bool {
		return slices.ContainsFunc(image.Libraries, func(name string) bool { return strings.HasPrefix(name, prefix) })
	}
	needsGlibc := slices.ContainsFunc(image.Versions, func(v VersionNeed) bool {
		// Alpine's libgcc_s defines a GLIBC_2.0 of its own.
		return strings.HasPrefix(v.Version, "GLIBC_") && !strings.HasPrefix(v.Library, "libgcc_s")
	})
	logsAsAndroid := slices.Contains(image.Libraries, "liblog.so") && !needsGlibc
	namesMusl := strings.HasPrefix(loader, "ld-musl") || links("libc.musl") || links("ld-musl")
	switch {
	case image.OS != "":
	case strings.HasPrefix(image.Loader, "/system/bin/linker"), logsAsAndroid:
		image.OS = Android
	case namesMusl, slices.Contains(image.Libraries, "libc.so"): // only musl's libc has no number
		image.OS, image.Libc = target.Linux, target.Musl
	case needsGlibc, strings.HasPrefix(loader, "ld-linux"), links("libc.so.6"):
		image.OS, image.Libc = target.Linux, target.Glibc
	case links("libc.so."):
		image.OS = "unix" // a BSD or Solaris, each of which numbers its libc in its own way
	default:
		image.OS = target.Linux
	}
}
