package attach

import (
	"bytes"
	"debug/pe"
	"errors"
	"os"
)

// A peImage becomes the program with one more section, the payload. Authenticode adds its signature behind that.
type peImage struct {
	program []byte
	*pe.File
	optional               *pe.OptionalHeader64
	headerAt, newSectionAt uint64 // of the file header, and of the free row in the section table
}

func readPE(program []byte) (image, error) {
	file, err := pe.NewFile(bytes.NewReader(program))
	if err != nil {
		return nil, err
	}
	optional, is64Bit := file.OptionalHeader.(*pe.OptionalHeader64)
	if !is64Bit || optional.DataDirectory[pe.IMAGE_DIRECTORY_ENTRY_SECURITY].Size != 0 {
		return nil, errors.New("it is not an unsigned 64-bit PE file")
	}
	const signatureOffsetAt, signature = 0x3c, "PE\x00\x00"
	p := &peImage{program: program, File: file, optional: optional}
	p.headerAt = uint64(le.Uint32(program[signatureOffsetAt:])) + uint64(len(signature))
	tableAt := p.headerAt + sizeOf[pe.FileHeader]() + uint64(file.SizeOfOptionalHeader)
	p.newSectionAt = tableAt + uint64(file.NumberOfSections)*sizeOf[pe.SectionHeader32]()
	end := p.newSectionAt + sizeOf[pe.SectionHeader32]()
	isAlignment := func(unit uint32) bool { return unit > 0 && unit <= 64<<10 }
	if !isAlignment(optional.FileAlignment) || !isAlignment(optional.SectionAlignment) || end > uint64(len(program)) {
		return nil, errTables
	}
	if end > uint64(optional.SizeOfHeaders) || !isZero(program[p.newSectionAt:end]) {
		return nil, errNoRoom
	}
	return p, nil
}

func (p *peImage) segments() (mapped []segment) {
	for _, s := range p.Sections {
		start := location{offset: uint64(s.Offset), address: uint64(s.VirtualAddress)}
		mapped = append(mapped, segment{location: start, size: uint64(s.Size)})
	}
	return mapped
}

func (p *peImage) place() location {
	// Windows wants each section to start where the one before it ends.
	return location{
		offset:  roundUp(uint64(len(p.program)), uint64(p.optional.FileAlignment)),
		address: uint64(p.optional.SizeOfImage),
	}
}

func (p *peImage) finish(out *os.File, size uint64, _ string) error {
	start, stored := p.place(), roundUp(size, uint64(p.optional.FileAlignment))
	put(p.program[p.newSectionAt:], pe.SectionHeader32{
		Name:           [8]byte([]byte(".payload")),
		VirtualAddress: uint32(start.address), VirtualSize: uint32(size),
		PointerToRawData: uint32(start.offset), SizeOfRawData: uint32(stored),
		Characteristics: pe.IMAGE_SCN_CNT_INITIALIZED_DATA | pe.IMAGE_SCN_MEM_READ,
	})
	p.NumberOfSections++
	p.optional.SizeOfInitializedData += uint32(stored)
	p.optional.SizeOfImage += uint32(roundUp(size, uint64(p.optional.SectionAlignment)))
	put(p.program[p.headerAt:], p.FileHeader)
	put(p.program[p.headerAt+sizeOf[pe.FileHeader]():], p.optional)
	if _, err := out.WriteAt(p.program, 0); err != nil {
		return err
	}
	return out.Truncate(int64(start.offset + stored))
}
