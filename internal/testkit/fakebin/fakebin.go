// Package fakebin builds tiny ELF, Mach-O and PE files for tests. They have true headers and no code.
package fakebin

import (
	"bytes"
	"debug/elf"
	"encoding/binary"

	"nodewheel/exe/target"
)

var le = binary.LittleEndian

// Program is a program that needs nothing beyond its platform.
func Program(p target.Platform) []byte { return build(p, false) }

// Library is a shared library that needs nothing beyond its platform.
func Library(p target.Platform) []byte { return build(p, true) }

// Addon is a Node addon that exports node_register_module_vN, or some other entry point.
func Addon(p target.Platform, entryPoint string) []byte { return build(p, true, entryPoint) }

// Musl is a shared library linked to musl.
func Musl(arch string) []byte {
	p, _ := target.ParsePlatform(target.Linux + "-" + arch)
	return ELF{Arch: arch, Library: true, Needed: []string{"libc.musl-" + p.WheelArch + ".so.1"}}.Bytes()
}

func build(p target.Platform, library bool, exports ...string) []byte {
	if p.OS == target.Windows {
		return Windows{Arch: p.Arch, Library: library, Exports: exports}.Bytes()
	}
	if p.OS == target.MacOS {
		return MachO{Arch: p.Arch, Library: library, Exports: exports}.Bytes()
	}
	return ELF{Arch: p.Arch, Library: library, Exports: exports}.Bytes()
}

// PE is a Windows program for x64.
func PE() []byte { return Windows{}.Bytes() }

// ModuleStruct is the data by which an old-style addon states its Node ABI.
func ModuleStruct(abi int) []byte {
	return pack([8]uint64{0: uint64(abi), 2: 0x1000, 3: 0x1100, 5: 0x1200})
}

var elfMachines = map[string]elf.Machine{"": elf.EM_X86_64, target.X64: elf.EM_X86_64, target.ARM64: elf.EM_AARCH64, "riscv64": elf.EM_RISCV, "bpf": elf.EM_BPF}

func pack(values ...any) []byte {
	var out bytes.Buffer
	for _, value := range values {
		if err := binary.Write(&out, le, value); err != nil {
			panic(err)
		}
	}
	return out.Bytes()
}

func pad(data []byte, unit int) []byte {
	return append(data, make([]byte, (unit-len(data)%unit)%unit)...)
}

// A stringTable starts with a NUL, so that offset 0 is the empty name.
type stringTable []byte

func (t *stringTable) add(s string) uint32 {
	offset := len(*t)
	*t = append(append(*t, s...), 0)
	return uint32(offset)
}
