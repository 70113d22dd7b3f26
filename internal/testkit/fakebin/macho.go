package fakebin

import (
	"cmp"
	"crypto/sha256"
	"debug/macho"
	"encoding/binary"
	"fmt"
	"slices"

	"nodewheel/exe/target"
)

// A MachO describes a 64-bit file. The zero value is an ad hoc signed program for macOS 11.0 on x64.
type MachO struct {
	Arch             string
	Library          bool
	MinOS            string // such as 13.5
	IOS              bool
	Unsigned         bool
	InstallName      string
	Needed, RPaths   []string
	Imports, Exports []string
	Data             []byte
}

// Bytes builds the file.
func (m MachO) Bytes() []byte {
	const dataAt, pageSize = 4096, 4096
	var commands []byte
	var count uint32
	command := func(kind uint32, fields ...any) {
		body := pad(pack(fields...), 8)
		commands, count = pack(commands, kind, uint32(8+len(body)), body), count+1
	}
	var major, minor, patch uint32
	_, _ = fmt.Sscanf(cmp.Or(m.MinOS, "11.0"), "%d.%d.%d", &major, &minor, &patch) // the patch is optional
	platform := uint32(1)
	if m.IOS {
		platform = 2
	}
	command(0x32, []uint32{platform, major<<16 | minor<<8 | patch, 0, 0})
	if m.InstallName != "" {
		command(0xd, []uint32{24, 0, 0, 0}, []byte(m.InstallName+"\x00"))
	}
	for _, library := range m.Needed {
		command(uint32(macho.LoadCmdDylib), []uint32{24, 0, 0, 0}, []byte(library+"\x00"))
	}
	for _, path := range m.RPaths {
		command(uint32(macho.LoadCmdRpath), uint32(12), []byte(path+"\x00"))
	}
	data := pad(slices.Clone(m.Data), 8)
	command(uint32(macho.LoadCmdSegment64), pad([]byte("__DATA"), 16), []uint64{dataAt, uint64(len(data)), dataAt, uint64(len(data))}, []uint32{3, 3, 0, 0})

	names, symbols := stringTable{0}, []macho.Nlist64{}
	for _, name := range m.Imports {
		symbols = append(symbols, macho.Nlist64{Name: names.add("_" + name), Type: 0x01})
	}
	for _, name := range m.Exports {
		symbols = append(symbols, macho.Nlist64{Name: names.add("_" + name), Type: 0x0f, Sect: 1})
	}
	symbolsAt := uint32(dataAt + len(data))
	command(uint32(macho.LoadCmdSymtab), []uint32{symbolsAt, uint32(len(symbols)), symbolsAt + 16*uint32(len(symbols)), uint32(len(names))})
	body := pad(pack(data, symbols, []byte(names)), 16)

	limit := uint32(dataAt + len(body))
	pages := (limit + pageSize - 1) / pageSize
	directorySize := 44 + sha256.Size*pages
	if !m.Unsigned {
		command(0x1d, []uint32{limit, 20 + directorySize})
	}
	header := macho.FileHeader{Magic: macho.Magic64, Cpu: macho.CpuAmd64, Type: macho.TypeExec, Ncmd: count, Cmdsz: uint32(len(commands))}
	if m.Arch == target.ARM64 {
		header.Cpu = macho.CpuArm64
	}
	if m.Library {
		header.Type = macho.TypeDylib
	}
	file := append(pad(pack(header, uint32(0), commands), dataAt), body...)
	if m.Unsigned {
		return file
	}
	signature := bigEndian(0xfade0cc0, 20+directorySize, 1, 0, 20, 0xfade0c02, directorySize, 0x20001, 2, 44, 0, 0, pages, limit, sha256.Size<<24|2<<16|12, 0)
	for page := range slices.Chunk(file, pageSize) {
		sum := sha256.Sum256(page)
		signature = append(signature, sum[:]...)
	}
	return append(file, signature...)
}

// Universal joins Mach-O files into one.
func Universal(images ...MachO) []byte {
	const pageSize = 4096
	header, body := bigEndian(macho.MagicFat, uint32(len(images))), []byte{}
	for _, image := range images {
		slice := image.Bytes()
		header = append(header, bigEndian(le.Uint32(slice[4:]), 0, uint32(pageSize+len(body)), uint32(len(slice)), 12)...)
		body = pad(append(body, slice...), pageSize)
	}
	return append(pad(header, pageSize), body...)
}

func bigEndian(values ...uint32) (out []byte) {
	for _, value := range values {
		out = binary.BigEndian.AppendUint32(out, value)
	}
	return out
}
