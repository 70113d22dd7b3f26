package sign

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"testing"

	"nodewheel/exe/native"
	"nodewheel/exe/target"
	_ "nodewheel/internal/testkit/cleanenv"
	"nodewheel/internal/testkit/fakebin"
	"nodewheel/internal/testkit/toolbox"
)

// readWithin also asserts that the memory is in proportion to the file.
func readWithin(t testing.TB, data []byte, system string) (program, error) {
	allocated := toolbox.CountAllocations()
	p, err := readProgram(data, target.Platform{OS: system})
	used := allocated()
	// Go's readers take up to 10 MiB on trust.
	if used > uint64(32<<20+1024*len(data)) {
		t.Fatalf("%d bytes made it allocate %d", len(data), used)
	}
	return p, err
}

// withCertificate does to a PE file what a signer does.
func withCertificate(data []byte) []byte {
	le := binary.LittleEndian
	optional := int(le.Uint32(data[0x3c:])) + 24
	checksum, entry := optional+64, optional+144
	digest := sha256.Sum256(slices.Concat(data[:checksum], data[checksum+4:entry], data[entry+8:]))
	signed := slices.Concat(data, signedData, digest[:])
	le.PutUint32(signed[entry:], uint32(len(data)))
	le.PutUint32(signed[entry+4:], uint32(len(signed)-len(data)))
	return signed
}

func FuzzPE(f *testing.F) {
	f.Add(fakebin.PE())
	f.Add(withCertificate(fakebin.PE()))
	f.Fuzz(func(t *testing.T, data []byte) {
		unsigned, err := readWithin(t, data, target.Windows)
		if err != nil {
			return
		}
		signed := withCertificate(data)
		result, err := readWithin(t, signed, target.Windows)
		if err != nil {
			return // The file's own tables overlap the signature's address.
		}
		if !result.isSigned() || !result.holds(unsigned) {
			t.Fatalf("after signing, it is signed: %t, and holds its code: %t", result.isSigned(), result.holds(unsigned))
		}
		signed[2]++
		if changed, _ := readWithin(t, signed, target.Windows); changed.isSigned() || changed.holds(unsigned) {
			t.Fatal("a change after signing is not seen")
		}
	})
}

// FuzzMachO takes the load commands and the signature without the padding between them.
func FuzzMachO(f *testing.F) {
	const pageSize, signatureAt = 4096, 4096 + 16
	file := fakebin.MachO{}.Bytes()
	commands, adHoc := bytes.TrimRight(file[:pageSize], "\x00"), file[signatureAt:]
	certified, _ := binary.Append(nil, binary.BigEndian, []uint32{0xfade0cc0, 0, 1, 0x10000, 20, 0xfade0b01, 8 + uint32(len(signedData))})
	certified = append(certified, signedData...)
	join := func(commands, signature []byte, isUniversal bool) []byte {
		data := make([]byte, len(file))
		copy(data, commands)
		copy(data[signatureAt:], signature)
		if isUniversal {
			return append(fakebin.Universal(fakebin.MachO{})[:pageSize], data...)
		}
		return data
	}
	for _, isUniversal := range []bool{false, true} {
		for _, signature := range [][]byte{adHoc, certified} {
			p, err := readWithin(f, join(commands, signature, isUniversal), target.MacOS)
			if err != nil || p.isSigned() != bytes.Equal(signature, certified) {
				f.Fatalf("a seed is signed: %t, %v", p.isSigned(), err)
			}
			f.Add(commands, signature, isUniversal)
		}
	}
	f.Fuzz(func(t *testing.T, commands, signature []byte, isUniversal bool) {
		data := join(commands, signature, isUniversal)
		p, err := readWithin(t, data, target.MacOS)
		b, _ := native.Read(bytes.NewReader(data), int64(len(data)))
		if err != nil || b == nil {
			return
		}
		if len(p.code) != len(b.Images) {
			t.Fatalf("it has the code for %d CPUs, of %d", len(p.code), len(b.Images))
		}
		if p.isSigned() && (!b.Images[0].Signed || !bytes.Contains(data, signedData)) {
			t.Fatal("it is signed without a signature")
		}
	})
}
