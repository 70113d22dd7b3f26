package payload

import (
	"bytes"
	"encoding/binary"
)

// Code names the CPU whose machine code a frame holds. Calls to one function differ from place to
// place, since each gives a distance. Stored as positions they repeat, and Node packs 5% smaller.
// The change is reversible on any bytes, so a wrong guess costs size only.
type Code uint8

// The CPUs.
const (
	NotCode Code = iota
	X64Code
	ARM64Code
)

const (
	toPositions = 1
	toDistances = -1
)

func (c Code) convertBranches(data []byte, direction int32) {
	switch c {
	case X64Code:
		convertX64(data, direction)
	case ARM64Code:
		convertARM64(data, direction)
	}
}

// convertX64 changes the operand of each CALL whose distance fits 28 bits, and keeps it within them.
func convertX64(data []byte, direction int32) {
	const call, width, spareBits = 0xe8, 5, 4
	for at := 0; at+width <= len(data); at += width {
		skip := bytes.IndexByte(data[at:len(data)-width+1], call)
		if skip < 0 {
			return
		}
		at += skip
		operand := int32(binary.LittleEndian.Uint32(data[at+1:]))
		fits := operand<<spareBits>>spareBits == operand
		if fits {
			binary.LittleEndian.PutUint32(data[at+1:], uint32((operand+direction*int32(at))<<spareBits>>spareBits))
		}
	}
}

// convertARM64 changes the operand of each BL, which counts instructions, and of each ADRP, which counts pages.
func convertARM64(data []byte, direction int32) {
	for at := 0; at+4 <= len(data); at += 4 {
		word := binary.LittleEndian.Uint32(data[at:])
		switch {
		case word>>26 == 0x25:
			const operand = 1<<26 - 1
			word = word&^operand | (word+uint32(direction*int32(at>>2)))&operand
		case word&0x9f000000 == 0x90000000:
			const low, high = 3 << 29, (1<<19 - 1) << 5
			page := (word&low)>>29 | (word&high)>>3
			page += uint32(direction * int32(at>>12))
			word = word&^(low|high) | page<<29&low | page<<3&high
		default:
			continue
		}
		binary.LittleEndian.PutUint32(data[at:], word)
	}
}
