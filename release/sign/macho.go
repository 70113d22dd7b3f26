package sign

import (
	"bytes"
	"debug/macho"
	"encoding/binary"
	"errors"
	"slices"
)

// readMachO divides a file into code and signatures. Whether a signature's hashes fit the code is for the audit to check.
func readMachO(data []byte) (p program, err error) {
	images := [][]byte{data}
	universal, err := macho.NewFatFile(bytes.NewReader(data))
	if err == nil {
		images = nil
		for _, arch := range universal.Arches {
			images = append(images, span(data, uint64(arch.Offset), uint64(arch.Size)))
		}
	} else if !errors.Is(err, macho.ErrNotFat) {
		return p, err
	}
	for _, image := range images {
		code, signature, err := splitImage(image)
		if err != nil {
			return p, err
		}
		p.code, p.signatures = append(p.code, code), append(p.signatures, cmsMessage(signature))
	}
	return p, nil
}

// splitImage returns what lies between one CPU's load commands and its signature, and that signature.
func splitImage(image []byte) (code, signature []byte, err error) {
	file, err := macho.NewFile(bytes.NewReader(image))
	if err != nil {
		return nil, nil, err
	}
	const headerSize, codeSignature, commandSize = 32, 0x1d, 16
	// The command that points to a signature counts even before a signer adds it.
	start, end := headerSize+uint64(file.Cmdsz)+commandSize, uint64(len(image))
	for _, load := range file.Loads {
		command := load.Raw()
		if len(command) == commandSize && file.ByteOrder.Uint32(command) == codeSignature {
			start, end = start-commandSize, uint64(file.ByteOrder.Uint32(command[8:]))
			signature = span(image, end, uint64(file.ByteOrder.Uint32(command[12:])))
		}
	}
	code = span(image, start, end-start)
	if code == nil {
		return nil, nil, errLayout
	}
	return code, signature, nil
}

// cmsMessage is the part of a code signature that a certificate makes. An ad-hoc one has none, or an empty one.
func cmsMessage(signature []byte) []byte {
	const indexAt, entrySize, signatureSlot = 12, 8, 0x10000
	number := func(at uint64) uint64 {
		field := span(signature, at, 4)
		if field == nil {
			return 0
		}
		return uint64(binary.BigEndian.Uint32(field))
	}
	for entry := range slices.Chunk(span(signature, indexAt, entrySize*number(8)), entrySize) {
		if binary.BigEndian.Uint32(entry) == signatureSlot {
			at := uint64(binary.BigEndian.Uint32(entry[4:]))
			return span(signature, at, number(at+4))
		}
	}
	return nil
}
