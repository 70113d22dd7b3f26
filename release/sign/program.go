package sign

import (
	"bytes"
	"errors"
	"slices"

	"nodewheel/exe/target"
)

// A program is a Windows or macOS binary, as far as signing concerns it.
type program struct {
	// code is the parts of the file that a signer must leave as they are. They hold any payload.
	code [][]byte
	// signatures has the CMS message for each CPU's code. It is empty where no certificate has signed that very code.
	signatures [][]byte
}

var errLayout = errors.New("its headers cannot be read")

func readProgram(data []byte, p target.Platform) (program, error) {
	if p.OS == target.Windows {
		return readPE(data)
	}
	return readMachO(data)
}

// isSigned does not ask whose certificate it was, or whether any system trusts it.
func (p program) isSigned() bool {
	return !slices.ContainsFunc(p.signatures, func(message []byte) bool { return !bytes.Contains(message, signedData) })
}

func (p program) hasTimestamp() bool {
	return !slices.ContainsFunc(p.signatures, func(message []byte) bool {
		return !slices.ContainsFunc(timestamps, func(kind []byte) bool { return bytes.Contains(message, kind) })
	})
}

// holds reports whether all the code of the unsigned program is still in place. A signer may pad its end.
func (p program) holds(unsigned program) bool {
	return slices.EqualFunc(p.code, unsigned.code, bytes.HasPrefix)
}

// Object identifiers, as DER spells them.
var (
	signedData = []byte("\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07\x02") // 1.2.840.113549.1.7.2
	timestamps = [][]byte{
		[]byte("\x06\x0b\x2a\x86\x48\x86\xf7\x0d\x01\x09\x10\x02\x0e"), // RFC 3161's: 1.2.840.113549.1.9.16.2.14
		[]byte("\x06\x0a\x2b\x06\x01\x04\x01\x82\x37\x03\x03\x01"),     // the same in Authenticode: 1.3.6.1.4.1.311.3.3.1
		[]byte("\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x09\x06"),         // a countersignature: 1.2.840.113549.1.9.6
	}
)

// span is data[at:at+size], or nil if that lies outside.
func span(data []byte, at, size uint64) []byte {
	if at > uint64(len(data)) || size > uint64(len(data))-at {
		return nil
	}
	return data[at : at+size]
}
