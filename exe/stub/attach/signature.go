package attach

import (
	"crypto/sha256"
	"debug/macho"
	"encoding/binary"
	"io"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

// An ad-hoc signature names no signer. It is a list of the file's pages' hashes, and macOS runs no arm64 code
// without one. The layouts and constants are those of XNU's osfmk/kern/cs_blobs.h, and are big-endian.

const (
	signedPageBits = 12
	signedPage     = 1 << signedPageBits
	identifier     = "nodewheel\x00"

	superBlobMagic     = 0xfade0cc0
	codeDirectoryMagic = 0xfade0c02
	withExecSegment    = 0x20400 // the version of codeDirectory
	adHoc              = 0x2
	linkerSigned       = 0x20000 // lets codesign replace the signature without --force
	hashIsSHA256       = 2
	mainBinary         = 1
)

// A superBlob lists the signature's parts: here only the code directory, whose slot is 0.
type superBlob struct{ Magic, Length, Count, Slot, Offset uint32 }

type codeDirectory struct {
	Magic, Length, Version, Flags                  uint32
	HashesAt, IdentifierAt                         uint32
	SpecialSlots, CodeSlots, CodeLimit             uint32
	HashSize, HashType, Platform, PageBits         uint8
	_, ScatterAt, TeamAt, _                        uint32
	CodeLimit64                                    uint64
	ExecSegmentAt, ExecSegmentSize, ExecSegmentUse uint64
}

func hashesSize(signed uint64) uint64 { return roundUp(signed, signedPage) / signedPage * sha256.Size }

func signatureSize(signed uint64) uint64 {
	return sizeOf[superBlob]() + sizeOf[codeDirectory]() + uint64(len(identifier)) + hashesSize(signed)
}

// adHocSignature covers the first signed bytes of a file, whose pages have these hashes.
func adHocSignature(hashes []byte, signed uint64, text *macho.Segment) []byte {
	size := uint32(signatureSize(signed))
	directoryAt, identifierAt := uint32(sizeOf[superBlob]()), uint32(sizeOf[codeDirectory]())
	headers, _ := binary.Append(nil, binary.BigEndian, struct {
		superBlob
		codeDirectory
	}{
		superBlob: superBlob{Magic: superBlobMagic, Length: size, Count: 1, Offset: directoryAt},
		codeDirectory: codeDirectory{
			Magic: codeDirectoryMagic, Length: size - directoryAt, Version: withExecSegment,
			Flags:        adHoc | linkerSigned,
			IdentifierAt: identifierAt, HashesAt: identifierAt + uint32(len(identifier)),
			CodeSlots: uint32(len(hashes) / sha256.Size), CodeLimit: uint32(signed),
			HashSize: sha256.Size, HashType: hashIsSHA256, PageBits: signedPageBits,
			ExecSegmentAt: text.Offset, ExecSegmentSize: text.Filesz, ExecSegmentUse: mainBinary,
		},
	})
	return slices.Concat(headers, []byte(identifier), hashes)
}

// hashPages hashes each page of the first size bytes of file, on all cores.
func hashPages(file io.ReaderAt, size uint64) ([]byte, error) {
	const step = 64 * signedPage
	hashes, workers := make([]byte, hashesSize(size)), uint64(runtime.GOMAXPROCS(0))
	var group errgroup.Group
	for worker := range workers {
		group.Go(func() error {
			buffer := make([]byte, step)
			for at := worker * step; at < size; at += workers * step {
				pages := buffer[:min(step, size-at)]
				if _, err := file.ReadAt(pages, int64(at)); err != nil {
					return err
				}
				hashInto(hashes[hashesSize(at):], pages)
			}
			return nil
		})
	}
	return hashes, group.Wait()
}

func hashInto(hashes, pages []byte) {
	for page := range slices.Chunk(pages, signedPage) {
		sum := sha256.Sum256(page)
		hashes = hashes[copy(hashes, sum[:]):]
	}
}
