package audit

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
)

// The archive is parsed here because archive/zip forgives what PyPI and uv refuse, and hides the local headers.

// Limits of an archive.
const (
	maxMembers   = 200_000
	maxDirectory = 64 << 20
)

// Signatures and fixed sizes of ZIP's records.
const (
	localSignature, localSize         = "PK\x03\x04", 30
	centralSignature, centralSize     = "PK\x01\x02", 46
	endSignature, endSize             = "PK\x05\x06", 22
	end64Signature, end64Size         = "PK\x06\x06", 56
	locator64Signature, locator64Size = "PK\x06\x07", 20
)

const (
	flagEncrypted  = 1 << 0
	flagDescriptor = 1 << 3
	flagPatch      = 1 << 5
	flagStrong     = 1 << 6 // another kind of encryption
	flagUTF8       = 1 << 11

	extraZip64       = 0x0001
	extraUnicodePath = 0x7075
)

var le = binary.LittleEndian

// A zipHeader is what a member's local header and its central record both state.
type zipHeader struct {
	name         string
	version      uint8 // of the format that a reader needs, times ten
	flags        uint16
	method       uint16
	crc          uint32
	packed, size uint64
}

// A member is a file or folder in the archive.
type member struct {
	zipHeader
	mode     uint32 // Unix type and permissions
	offset   uint64 // of its local header
	dataAt   int64
	readable bool // false once a finding says why not
	content
}

// readAt returns n bytes of the wheel, or nil if it does not have them.
func (a *auditor) readAt(offset uint64, n int) []byte {
	if offset > uint64(a.Size) || int64(n) > a.Size-int64(offset) {
		return nil
	}
	data := make([]byte, n)
	if _, err := io.ReadFull(io.NewSectionReader(a.file, int64(offset), int64(n)), data); err != nil {
		return nil
	}
	return data
}

func hasSignature(record []byte, signature string) bool {
	return bytes.HasPrefix(record, []byte(signature))
}

// A directoryPlace is what the end records say about the central directory.
type directoryPlace struct {
	offset, size, count uint64
	end                 uint64 // where the end records start
}

func (a *auditor) findDirectory() (directoryPlace, error) {
	tailAt := uint64(max(0, a.Size-endSize-math.MaxUint16))
	tail := a.readAt(tailAt, int(a.Size-int64(tailAt)))
	i := bytes.LastIndex(tail[:max(0, len(tail)-endSize+len(endSignature))], []byte(endSignature))
	if i < 0 {
		return directoryPlace{}, errors.New("it is not a ZIP archive, or is cut short")
	}
	end := tail[i:]
	if comment, rest := int(le.Uint16(end[20:])), end[endSize:]; len(rest) > comment {
		a.errorf("ZIP: %d bytes follow the end record, which PyPI and uv refuse", len(rest)-comment)
	} else if len(rest) < comment {
		a.errorf("ZIP: the archive's comment is cut short")
	} else if bytes.ContainsFunc(rest, func(r rune) bool { return r >= 1 && r <= 8 }) {
		a.errorf("ZIP: the archive's comment looks like ZIP records, which uv refuses")
	}
	place := directoryPlace{
		uint64(le.Uint32(end[16:])), uint64(le.Uint32(end[12:])), uint64(le.Uint16(end[10:])), tailAt + uint64(i),
	}
	if le.Uint16(end[8:]) != le.Uint16(end[10:]) {
		a.errorf("ZIP: the end record's two counts of members differ")
	}
	locator := a.readAt(place.end-locator64Size, locator64Size)
	if !hasSignature(locator, locator64Signature) {
		return place, nil
	}
	if le.Uint32(locator[4:]) != 0 || le.Uint32(locator[16:]) > 1 {
		a.errorf("ZIP: it claims to span several disks, which pip refuses")
	}
	at := le.Uint64(locator[8:])
	end64 := a.readAt(at, end64Size)
	if !hasSignature(end64, end64Signature) {
		return place, errors.New("its ZIP64 end record is missing")
	}
	if le.Uint64(end64[4:]) != end64Size-12 || at+end64Size+locator64Size != place.end {
		a.errorf("ZIP: the ZIP64 end record has extra data, which PyPI and uv refuse")
	}
	wide := directoryPlace{le.Uint64(end64[48:]), le.Uint64(end64[40:]), le.Uint64(end64[32:]), at}
	agree := func(narrow, wide, full uint64) bool { return narrow == wide || narrow == full }
	if !agree(place.offset, wide.offset, math.MaxUint32) || !agree(place.size, wide.size, math.MaxUint32) ||
		!agree(place.count, wide.count, math.MaxUint16) || le.Uint64(end64[24:]) != wide.count {
		a.errorf("ZIP: the end record and the ZIP64 end record disagree")
	}
	return wide, nil
}

// readDirectory returns the members, and the offset at which their data must end.
func (a *auditor) readDirectory() ([]*member, uint64, error) {
	place, err := a.findDirectory()
	if err != nil {
		return nil, 0, err
	}
	if place.size > maxDirectory || place.count > maxMembers {
		return nil, 0, errTooManyMembers
	}
	// Like Python, find the directory from its end, so that bytes put before the archive shift every offset.
	start := place.end - place.size
	directory := a.readAt(start, int(place.size))
	if directory == nil {
		return nil, 0, errors.New("its end record gives the wrong size for the central directory")
	}
	if start != place.offset {
		a.errorf("ZIP: the central directory is at byte %d, not %d: bytes were added or lost before it, "+
			"which PyPI refuses", start, place.offset)
	}
	var members []*member
	for len(directory) > 0 {
		if len(members) == maxMembers {
			return nil, 0, errTooManyMembers
		}
		m, size := a.readCentralRecord(directory)
		if m == nil {
			return nil, 0, errors.New("its central directory is damaged")
		}
		m.offset += start - place.offset
		members, directory = append(members, m), directory[size:]
	}
	if uint64(len(members)) != place.count {
		a.errorf("ZIP: the end record counts %d members, but there are %d", place.count, len(members))
	}
	return members, start, nil
}

var errTooManyMembers = fmt.Errorf("it is past the limit of %d members and %d MiB of names",
	maxMembers, maxDirectory>>20)

// parseHeader reads the fields from the version to the sizes, which both kinds of record lay out alike.
func parseHeader(fields, name []byte) zipHeader {
	return zipHeader{
		name: string(name), version: fields[0], flags: le.Uint16(fields[2:]), method: le.Uint16(fields[4:]),
		crc: le.Uint32(fields[10:]), packed: uint64(le.Uint32(fields[14:])), size: uint64(le.Uint32(fields[18:])),
	}
}

func (a *auditor) readCentralRecord(record []byte) (m *member, size int) {
	if len(record) < centralSize || !hasSignature(record, centralSignature) {
		return nil, 0
	}
	nameEnd := centralSize + int(le.Uint16(record[28:]))
	extraEnd := nameEnd + int(le.Uint16(record[30:]))
	size = extraEnd + int(le.Uint16(record[32:]))
	if size > len(record) {
		return nil, 0
	}
	m = &member{
		zipHeader: parseHeader(record[6:], record[centralSize:nameEnd]),
		mode:      le.Uint32(record[38:]) >> 16, offset: uint64(le.Uint32(record[42:])),
	}
	if size > extraEnd {
		a.errorf("ZIP: %s has a comment, which PyPI refuses", m.name)
	}
	a.readExtra(&m.zipHeader, record[nameEnd:extraEnd], &m.offset)
	return m, size
}

// readExtra checks a record's extra fields, and takes its 64-bit numbers from them. Only central records
// have an offset.
func (a *auditor) readExtra(h *zipHeader, extra []byte, offset *uint64) {
	seen := map[uint16]bool{}
	for len(extra) > 0 {
		if len(extra) < 4 || 4+int(le.Uint16(extra[2:])) > len(extra) {
			a.errorf("ZIP: %s has an extra field that is cut short", h.name)
			return
		}
		id, data := le.Uint16(extra), extra[4:4+int(le.Uint16(extra[2:]))]
		extra = extra[4+len(data):]
		if id != extraZip64 && id != extraUnicodePath {
			continue
		}
		if seen[id] {
			a.errorf("ZIP: %s has the extra field %#04x twice", h.name, id)
			return
		}
		seen[id] = true
		if id == extraUnicodePath {
			// From Python 3.12 on, pip installs the member under this name, which no other check sees.
			if len(data) < 5 || string(data[5:]) != h.name {
				a.errorf("ZIP: %s has another name in its Unicode path field, so installers disagree on it", h.name)
			}
			continue
		}
		// PyPI takes up to three numbers and a disk number, but one size alone only for a stored member.
		loneSize := len(data) == 8 && offset == nil && h.method != stored
		valid := slices.Contains([]int{0, 8, 16, 24, 28}, len(data)) && !loneSize
		for _, number := range []*uint64{&h.size, &h.packed, offset} {
			if number != nil && *number == math.MaxUint32 {
				valid = valid && len(data) >= 8
				if valid {
					*number, data = le.Uint64(data), data[8:]
				}
			}
		}
		if !valid {
			a.errorf("ZIP: %s has a ZIP64 field of the wrong length", h.name)
		}
	}
}
