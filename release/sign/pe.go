package sign

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"debug/pe"
	"encoding/binary"
	"hash"
)

// readPE divides a file as Authenticode does. It covers all but the checksum, the certificates and their address.
func readPE(data []byte) (program, error) {
	file, err := pe.NewFile(bytes.NewReader(data))
	if err != nil {
		return program{}, err
	}
	header, is64 := file.OptionalHeader.(*pe.OptionalHeader64)
	if !is64 {
		return program{}, errLayout
	}
	const headerAt, beforeOptional, toChecksum, toEntry = 0x3c, 24, 64, 112 + 8*pe.IMAGE_DIRECTORY_ENTRY_SECURITY
	optional := uint64(binary.LittleEndian.Uint32(data[headerAt:])) + beforeOptional
	checksum, entry, end := optional+toChecksum, optional+toEntry, uint64(len(data))
	table := header.DataDirectory[pe.IMAGE_DIRECTORY_ENTRY_SECURITY]
	certificates := span(data, uint64(table.VirtualAddress), uint64(table.Size)) // This address is an offset.
	if len(certificates) > 0 {
		end = uint64(table.VirtualAddress)
	}
	if end < entry+8 {
		return program{}, errLayout
	}
	p := program{code: [][]byte{data[:checksum], data[checksum+4 : entry], data[entry+8 : end]}}
	if !namesDigest(certificates, p.code) {
		certificates = nil
	}
	p.signatures = [][]byte{certificates}
	return p, nil
}

// namesDigest tells a signature of this code from one that was made before the file was changed, as Node's is in a
// single executable application.
func namesDigest(certificates []byte, code [][]byte) bool {
	if len(certificates) == 0 {
		return false
	}
	for _, digest := range []hash.Hash{sha256.New(), sha512.New384(), sha512.New(), sha1.New()} {
		for _, part := range code {
			digest.Write(part)
		}
		if bytes.Contains(certificates, digest.Sum(nil)) {
			return true
		}
	}
	return false
}
