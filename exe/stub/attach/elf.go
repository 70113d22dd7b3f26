package attach

import (
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"errors"
	"os"
	"slices"
)

const elfSection = ".nodewheel"

// elfAlignment is the largest page of any Linux system: arm64 kernels use 4, 16 or 64 KiB.
const elfAlignment = 64 << 10

// An elfImage becomes: the program, new tables of section names and sections, and the payload.
// The payload gets both a segment, which the kernel maps, and a section, which strip keeps.
type elfImage struct {
	program  []byte
	header   elf.Header64
	progs    []elf.Prog64
	sections []elf.Section64
	lastLoad int    // an index of progs
	buildID  []byte // within program
}

func readELF(program []byte) (image, error) {
	file, err := elf.NewFile(bytes.NewReader(program))
	if err != nil {
		return nil, err
	}
	note := file.Section(".note.gnu.build-id")
	if file.Class != elf.ELFCLASS64 || file.ByteOrder != le || note == nil {
		return nil, errors.New("it is not a 64-bit ELF file with a build ID")
	}
	const noteHeader = 16 // two lengths, a type and "GNU\x00"
	e := &elfImage{program: program, header: get[elf.Header64](program)}
	progsSize := uint64(len(file.Progs)+1) * sizeOf[elf.Prog64]() // with the one to come
	hasID := note.Size > noteHeader && holds(program, note.Offset, note.Size)
	hasTables := holds(program, e.header.Phoff, progsSize) && e.header.Shstrndx < e.header.Shnum
	if !hasID || !hasTables {
		return nil, errTables
	}
	e.buildID = program[note.Offset+noteHeader : note.Offset+note.Size]
	for i, prog := range file.Progs {
		e.progs = append(e.progs, get[elf.Prog64](program[e.header.Phoff+uint64(i)*sizeOf[elf.Prog64]():]))
		if prog.Type == elf.PT_LOAD {
			e.lastLoad = i
		}
	}
	for i := range file.Sections {
		e.sections = append(e.sections, get[elf.Section64](program[e.header.Shoff+uint64(i)*sizeOf[elf.Section64]():]))
	}
	names := e.sections[e.header.Shstrndx]
	if !holds(program, names.Off, names.Size) {
		return nil, errTables
	}

	// Go puts the section table right behind the program headers. It moves away, so that they can grow.
	clear(program[e.header.Shoff:][:len(encode(e.sections))])
	if !isZero(program[e.header.Phoff+uint64(len(encode(e.progs))):][:sizeOf[elf.Prog64]()]) {
		return nil, errNoRoom
	}
	return e, nil
}

func (e *elfImage) segments() (mapped []segment) {
	for _, prog := range e.progs {
		if elf.ProgType(prog.Type) == elf.PT_LOAD {
			start := location{offset: prog.Off, address: prog.Vaddr}
			mapped = append(mapped, segment{location: start, size: prog.Filesz})
		}
	}
	return mapped
}

func (e *elfImage) place() location {
	const alignmentOfTable = 8
	names := e.sections[e.header.Shstrndx].Size + uint64(len(elfSection)) + 1
	table := uint64(len(e.sections)+1) * sizeOf[elf.Section64]()
	last := e.progs[e.lastLoad]
	return location{
		offset:  roundUp(uint64(len(e.program))+names+alignmentOfTable+table, elfAlignment),
		address: roundUp(last.Vaddr+last.Memsz, elfAlignment),
	}
}

func (e *elfImage) finish(out *os.File, size uint64, id string) error {
	start := e.place()
	// Tools such as rpm refuse two different programs with one build ID.
	sum := sha256.Sum256(slices.Concat(e.program, []byte(id)))
	copy(e.buildID, sum[:])

	// Loadable segments must stay in order of address.
	progs := slices.Insert(e.progs, e.lastLoad+1, elf.Prog64{
		Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_R), Off: start.offset,
		Vaddr: start.address, Paddr: start.address,
		Filesz: size, Memsz: size, Align: e.progs[e.lastLoad].Align,
	})
	for i, prog := range progs {
		if elf.ProgType(prog.Type) == elf.PT_PHDR {
			progs[i].Filesz += sizeOf[elf.Prog64]()
			progs[i].Memsz += sizeOf[elf.Prog64]()
		}
	}

	oldNames := e.sections[e.header.Shstrndx]
	names := slices.Concat(e.program[oldNames.Off:][:oldNames.Size], []byte(elfSection+"\x00"))
	sections := append(e.sections, elf.Section64{
		Name: uint32(oldNames.Size), Type: uint32(elf.SHT_PROGBITS), Flags: uint64(elf.SHF_ALLOC),
		Addr: start.address, Off: start.offset, Size: size, Addralign: 1,
	})
	sections[e.header.Shstrndx].Off, sections[e.header.Shstrndx].Size = uint64(len(e.program)), uint64(len(names))

	head := padTo(slices.Concat(e.program, names), 8)
	e.header.Shoff, e.header.Shnum, e.header.Phnum = uint64(len(head)), uint16(len(sections)), uint16(len(progs))
	put(head, e.header)
	put(head[e.header.Phoff:], progs)
	_, err := out.WriteAt(append(head, encode(sections)...), 0)
	return err
}
