package attach

import (
	"bytes"
	"crypto/sha256"
	"debug/macho"
	"errors"
	"fmt"
	"os"
	"slices"
)

// The load commands that debug/macho has no name for, from <mach-o/loader.h>.
const (
	loadDylinker       macho.LoadCmd = 0xe
	loadUUID           macho.LoadCmd = 0x1b
	loadCodeSignature  macho.LoadCmd = 0x1d
	loadFunctionStarts macho.LoadCmd = 0x26
	loadDataInCode     macho.LoadCmd = 0x29
	loadBuildVersion   macho.LoadCmd = 0x32
	loadDyldInfoOnly   macho.LoadCmd = 0x80000022
	loadMain           macho.LoadCmd = 0x80000028
)

// linkEditOffsets has a row for each load command that is known to survive the change. The row says where the
// command holds file offsets into __LINKEDIT.
var linkEditOffsets = map[macho.LoadCmd][]int{
	macho.LoadCmdSymtab:   {8, 16},
	macho.LoadCmdDysymtab: {32, 40, 48, 56, 64, 72},
	loadDyldInfoOnly:      {8, 16, 24, 32, 40},
	loadFunctionStarts:    {8},
	loadDataInCode:        {8},

	macho.LoadCmdSegment64: nil, macho.LoadCmdUnixThread: nil, macho.LoadCmdDylib: nil,
	loadDylinker: nil, loadUUID: nil, loadBuildVersion: nil, loadMain: nil,
}

// linkEditData is the form of LC_CODE_SIGNATURE.
type linkEditData struct {
	Cmd               macho.LoadCmd
	Len, Offset, Size uint32
}

const (
	machHeaderSize  = 32
	uuidCommandSize = 24
	machPage        = 16 << 10 // of arm64, and a multiple of x64's
	machReadable    = 1        // VM_PROT_READ
)

// A machImage gets the payload as a segment of its own. That takes the place of __LINKEDIT, which moves behind it:
// dyld and codesign both need __LINKEDIT last, and the signature last in it.
type machImage struct {
	program []byte
	*macho.File
	commands       [][]byte // without the old signature's
	text, linkEdit *macho.Segment
	linkEditData   []byte // without the old signature
}

func readMachO(program []byte) (image, error) {
	file, err := macho.NewFile(bytes.NewReader(program))
	if err != nil {
		return nil, err
	}
	m := &machImage{program: program, File: file, text: file.Segment("__TEXT"), linkEdit: file.Segment("__LINKEDIT")}
	is64Bit := file.Magic == macho.Magic64 && file.ByteOrder == le
	if !is64Bit || m.text == nil || m.linkEdit == nil || len(file.Sections) == 0 {
		return nil, errors.New("it is not a 64-bit Mach-O program")
	}
	end := uint64(len(program)) // of __LINKEDIT's data
	for _, load := range file.Loads {
		kind := kindOf(load.Raw())
		if kind == loadCodeSignature {
			end = min(end, uint64(get[linkEditData](load.Raw()).Offset))
			continue
		}
		offsets, known := linkEditOffsets[kind]
		isCutShort := slices.ContainsFunc(offsets, func(at int) bool { return at+4 > len(load.Raw()) })
		isOddUUID := kind == loadUUID && len(load.Raw()) != uuidCommandSize
		if !known || isCutShort || isOddUUID {
			return nil, fmt.Errorf("it has the unknown load command %#x", uint32(kind))
		}
		m.commands = append(m.commands, load.Raw())
	}
	if m.linkEdit.Offset >= end || m.linkEdit.Offset < roundUp(uint64(file.Sections[0].Offset), signedPage) {
		return nil, errTables
	}
	m.linkEditData = program[m.linkEdit.Offset:end]
	if !slices.ContainsFunc(m.commands, func(command []byte) bool { return kindOf(command) == loadUUID }) {
		return nil, errors.New("it has no UUID, which recent macOS requires")
	}
	added := sizeOf[macho.Segment64]() + sizeOf[macho.Section64]() + sizeOf[linkEditData]()
	if machHeaderSize+uint64(file.Cmdsz)+added > uint64(file.Sections[0].Offset) {
		return nil, errNoRoom
	}
	return m, nil
}

func kindOf(command []byte) macho.LoadCmd { return macho.LoadCmd(le.Uint32(command)) }

func (m *machImage) segments() (mapped []segment) {
	for _, load := range m.Loads {
		if s, ok := load.(*macho.Segment); ok {
			mapped = append(mapped, segment{location: location{offset: s.Offset, address: s.Addr}, size: s.Filesz})
		}
	}
	return mapped
}

func (m *machImage) place() location {
	return location{offset: m.linkEdit.Offset, address: m.linkEdit.Addr}
}

func (m *machImage) finish(out *os.File, size uint64, _ string) error {
	const signatureAlignment = 16
	tables := padTo(bytes.Clone(m.linkEditData), signatureAlignment)
	tablesAt := m.linkEdit.Offset + roundUp(size, machPage)
	signed := tablesAt + uint64(len(tables))

	head := m.program[:m.linkEdit.Offset]
	uuid := m.writeCommands(head, size, signed)
	if _, err := out.WriteAt(head, 0); err != nil {
		return err
	}
	if _, err := out.WriteAt(tables, int64(tablesAt)); err != nil {
		return err
	}
	hashes, err := hashPages(out, signed)
	if err != nil {
		return err
	}

	// The UUID is a hash of all the pages, as in Apple's linker. Its own page must then be hashed again.
	sum := sha256.Sum256(hashes)
	copy(uuid, sum[:])
	uuid[6], uuid[8] = uuid[6]&0x0f|0x30, uuid[8]&0x3f|0x80 // RFC 4122's marks of a UUID made from a hash
	header := head[:roundUp(uint64(m.Sections[0].Offset), signedPage)]
	hashInto(hashes, header)
	if _, err := out.WriteAt(header, 0); err != nil {
		return err
	}
	_, err = out.WriteAt(adHocSignature(hashes, signed, m.text), int64(signed))
	return err
}

// writeCommands describes the new file in head, for a payload of this size and a signature that starts at signed.
// It returns the part of head that holds the UUID.
func (m *machImage) writeCommands(head []byte, size, signed uint64) (uuid []byte) {
	shift := roundUp(size, machPage)
	signature := linkEditData{
		Cmd: loadCodeSignature, Len: uint32(sizeOf[linkEditData]()),
		Offset: uint32(signed), Size: uint32(signatureSize(signed)),
	}
	var commands []byte
	for _, command := range m.commands {
		for _, at := range linkEditOffsets[kindOf(command)] {
			offset := le.Uint32(command[at:])
			if offset != 0 { // 0 stands for a table that is absent.
				le.PutUint32(command[at:], offset+uint32(shift))
			}
		}
		if bytes.Equal(command, m.linkEdit.Raw()) {
			commands = append(commands, m.payloadSegment(size)...)
			moved := get[macho.Segment64](command)
			moved.Addr, moved.Offset = moved.Addr+shift, moved.Offset+shift
			moved.Filesz = signed + uint64(signature.Size) - moved.Offset
			moved.Memsz = roundUp(moved.Filesz, machPage)
			command = encode(moved)
		}
		if kindOf(command) == loadUUID {
			uuid = head[machHeaderSize+len(commands):][8:len(command)]
		}
		commands = append(commands, command...)
	}
	commands = append(commands, encode(signature)...)
	m.Ncmd, m.Cmdsz = uint32(len(m.commands)+2), uint32(len(commands))
	put(head, m.FileHeader)
	copy(head[machHeaderSize:], commands)
	return uuid
}

func (m *machImage) payloadSegment(size uint64) []byte {
	var segmentName, sectionName [16]byte
	copy(segmentName[:], "__NODEWHEEL")
	copy(sectionName[:], "__payload")
	start := m.place()
	section := encode(macho.Section64{
		Name: sectionName, Seg: segmentName, Addr: start.address, Offset: uint32(start.offset), Size: size,
	})
	return append(encode(macho.Segment64{
		Cmd: macho.LoadCmdSegment64, Len: uint32(sizeOf[macho.Segment64]()) + uint32(len(section)), Name: segmentName,
		Addr: start.address, Memsz: roundUp(size, machPage), Offset: start.offset, Filesz: roundUp(size, machPage),
		Maxprot: machReadable, Prot: machReadable, Nsect: 1,
	}), section...)
}
