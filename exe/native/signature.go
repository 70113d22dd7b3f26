package native

import (
	"bufio"
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"io"
)

// ErrUnsigned says that a Mach-O file has no code signature. macOS runs such a file on x64, but not on arm64.
var ErrUnsigned = errors.New("it has no code signature")

// The hash types of a code directory, from XNU's cs_blobs.h. A higher number is preferred.
var pageHashes = map[byte]func() hash.Hash{1: sha1.New, 2: sha256.New, 3: sha256.New, 4: sha512.New384}

// VerifySignature checks each page of a Mach-O file's code for one CPU against its signature, as
// macOS does when it loads the page. It does not check who signed.
func VerifySignature(r io.ReaderAt, size int64, arch string) error {
	s := newSource(r, size)
	for _, f := range machSlices(s) {
		if f.image.Arch == arch && !s.failed() {
			return f.verifySignature()
		}
	}
	if s.failed() {
		return s.err
	}
	return fmt.Errorf("it has no code for %s", arch)
}

func (f *machFile) verifySignature() error {
	if !f.image.Signed {
		return ErrUnsigned
	}
	directory := bestCodeDirectory(f.table(f.signature.offset, f.signature.size))
	if directory == nil {
		f.fail("its code signature has no readable code directory")
		return f.err
	}
	field := func(at int) uint64 { return uint64(binary.BigEndian.Uint32(directory[at:])) }
	hashesAt, pages, limit := field(16), field(28), field(32)
	hashSize, digest, pageBits := uint64(directory[36]), pageHashes[directory[37]](), directory[39]
	pagesAddUp := pageBits >= 9 && pageBits <= 20 && pages == roundUp(limit, 1<<pageBits)>>pageBits
	hashesFit := hashSize >= sha1.Size && hashSize <= uint64(digest.Size())
	hashesFit = hashesFit && hashesAt+pages*hashSize <= uint64(len(directory))
	if limit != f.signature.offset || !pagesAddUp || !hashesFit {
		return errors.New("its code signature does not cover the file")
	}
	code := bufio.NewReaderSize(io.NewSectionReader(f.r, int64(f.base), int64(limit)), int(min(limit, 1<<20)))
	page, sum := make([]byte, 1<<pageBits), []byte(nil)
	for i := range pages {
		offset, want := i<<pageBits, directory[hashesAt+i*hashSize:][:hashSize]
		page = page[:min(uint64(len(page)), limit-offset)]
		if _, err := io.ReadFull(code, page); err != nil {
			return err
		}
		digest.Reset()
		digest.Write(page)
		sum = digest.Sum(sum[:0])
		if !bytes.HasPrefix(sum, want) {
			return fmt.Errorf("it was changed after signing: the page at byte %d does not match its signature", offset)
		}
	}
	return nil
}

// bestCodeDirectory returns the signature's code directory with the strongest hash, up to the signature's end.
func bestCodeDirectory(signature []byte) (best []byte) {
	const superBlob, codeDirectory, hashType, headerSize = 0xfade0cc0, 0xfade0c02, 37, 44
	be := binary.BigEndian
	if len(signature) < 12 || be.Uint32(signature) != superBlob {
		return nil
	}
	index := signature[12:min(12+8*uint64(be.Uint32(signature[8:])), uint64(len(signature)))]
	for entry := range records(index, 8) {
		blob := signature[min(int(be.Uint32(entry[4:])), len(signature)):]
		readable := len(blob) >= headerSize && be.Uint32(blob) == codeDirectory && pageHashes[blob[hashType]] != nil
		if readable && (best == nil || blob[hashType] > best[hashType]) {
			best = blob
		}
	}
	return best
}
