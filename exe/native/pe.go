package native

import (
	"cmp"
	"debug/pe"
	"encoding/binary"
	"fmt"

	"nodewheel/exe/target"
)

var peArchs = map[uint16]string{
	pe.IMAGE_FILE_MACHINE_AMD64: target.X64, pe.IMAGE_FILE_MACHINE_ARM64: target.ARM64,
	pe.IMAGE_FILE_MACHINE_I386: "x86", pe.IMAGE_FILE_MACHINE_ARMNT: "arm",
}

// readPE returns nil unless the PE signature is there: plain text can start with "MZ".
func readPE(s *source) *Binary {
	const headerSize = 24
	le := binary.LittleEndian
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
	machine, kind := le.Uint16(header[4:]), Program
	if le.Uint16(header[22:])&pe.IMAGE_FILE_DLL != 0 {
		kind = Library
	}
	// Portable .NET assemblies claim x86, and precompiled ones for Linux or macOS a scrambled CPU number.
	portable := machine == pe.IMAGE_FILE_MACHINE_I386 || peArchs[machine] == ""
	if portable && isDotNet(s.table(offset+headerSize, uint64(le.Uint16(header[20:])))) {
		return nil
	}
	arch := cmp.Or(peArchs[machine], fmt.Sprintf("cpu%#x", machine))
	return &Binary{Kind: kind, Images: []Image{{OS: Windows, Arch: arch}}}
}

func isDotNet(optionalHeader []byte) bool {
	at := 96 + 8*pe.IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR
	if len(optionalHeader) >= 2 && binary.LittleEndian.Uint16(optionalHeader) == 0x20b { // PE32+
		at += 16
	}
	return len(optionalHeader) >= at+8 && binary.LittleEndian.Uint32(optionalHeader[at:]) != 0
}

const pdbMagic = "Microsoft C/C++ MSF 7.00\r\n\x1aDS\x00\x00\x00"

// readPDB recognises the debug information of a Windows binary, which is often larger than the binary.
func readPDB(s *source) *Binary {
	if !s.holds(0, uint64(len(pdbMagic))) || string(s.read(0, len(pdbMagic))) != pdbMagic {
		return nil
	}
	return &Binary{Kind: Object, Images: []Image{{OS: Windows, Arch: "debug"}}}
}
