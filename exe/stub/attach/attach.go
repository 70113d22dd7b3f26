// Package attach adds a payload to a finished Go program: an ELF, Mach-O or PE file that imports package attached.
//
// In each format the payload becomes a read-only section that the system maps with the rest of the program. Bytes that
// were merely appended would be lost to strip and refused by code signing. The payload is written once, straight to
// its place, and the headers that describe it are written afterwards.
package attach

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"nodewheel/exe/stub/attached"
)

// A Pack writes a payload, in any order, and returns a text that differs when the content does.
type Pack func(io.WriterAt) (id string, err error)

// An image is a program that has been read in its format.
type image interface {
	// place says where the payload will start.
	place() location
	// segments lists the parts of the file that are mapped.
	segments() []segment
	// finish writes all that surrounds a payload which is in its place.
	finish(out *os.File, size uint64, id string) error
}

// A location is a place in the file, and the address that it is mapped to.
type location struct{ offset, address uint64 }

type segment struct {
	location
	size uint64 // in the file
}

// All platforms that nodewheel builds for are little-endian.
var le = binary.LittleEndian

// Write makes the executable path from program and the payload that pack writes.
func Write(path string, program []byte, pack Pack) error {
	program = bytes.Clone(program) // The image edits it in place.
	img, err := read(program)
	if err != nil {
		return unknownLayout(err)
	}
	anchor, err := findAnchor(program, img.segments())
	if err != nil {
		return unknownLayout(err)
	}
	out, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o755)
	if err != nil {
		return err
	}
	defer out.Close()

	start := img.place()
	payload := &measuringWriter{to: io.NewOffsetWriter(out, int64(start.offset))}
	id, err := pack(payload)
	if err != nil {
		return err
	}
	put(program[anchor.offset:], attached.Anchor{
		Mark: [16]byte(attached.Mark()), Distance: int64(start.address - anchor.address), Size: payload.size,
	})
	if err := img.finish(out, uint64(payload.size), id); err != nil {
		return err
	}
	// The mode must not depend on the umask.
	return errors.Join(out.Chmod(0o755), out.Close())
}

func read(program []byte) (image, error) {
	switch {
	case bytes.HasPrefix(program, []byte("\x7fELF")):
		return readELF(program)
	case bytes.HasPrefix(program, []byte("MZ")):
		return readPE(program)
	default:
		return readMachO(program)
	}
}

// unknownLayout is what a later Go could cause. To guess would risk an executable that does not start.
func unknownLayout(err error) error {
	return fmt.Errorf("cannot attach the app's files to the launcher: %w; "+
		"install nodewheel from its wheel, which brings launchers that it knows", err)
}

var (
	errNoRoom = errors.New("its header has no room for another section")
	errTables = errors.New("its tables are not where they should be")
)

// holds reports whether data has size bytes at offset.
func holds(data []byte, offset, size uint64) bool {
	return offset <= uint64(len(data)) && size <= uint64(len(data))-offset
}

func findAnchor(program []byte, segments []segment) (location, error) {
	n := bytes.Count(program, attached.Mark())
	if n != 1 {
		return location{}, fmt.Errorf("it has %d anchors for a payload, not one", n)
	}
	at := uint64(bytes.Index(program, attached.Mark()))
	for _, s := range segments {
		if s.offset <= at && at+sizeOf[attached.Anchor]() <= s.offset+s.size {
			return location{offset: at, address: s.address + at - s.offset}, nil
		}
	}
	return location{}, errors.New("its anchor for a payload is not mapped")
}

// A measuringWriter notes how far it has written.
type measuringWriter struct {
	to    io.WriterAt
	mutex sync.Mutex
	size  int64
}

func (w *measuringWriter) WriteAt(p []byte, at int64) (int, error) {
	w.mutex.Lock()
	w.size = max(w.size, at+int64(len(p)))
	w.mutex.Unlock()
	return w.to.WriteAt(p, at)
}

func roundUp(n, unit uint64) uint64 { return (n + unit - 1) / unit * unit }

func padTo(data []byte, unit uint64) []byte {
	return append(data, make([]byte, roundUp(uint64(len(data)), unit)-uint64(len(data)))...)
}

func isZero(data []byte) bool { return len(bytes.Trim(data, "\x00")) == 0 }

// The helpers below handle structs of fixed size, at places that have been checked. So they cannot fail.

func sizeOf[T any]() uint64 { return uint64(binary.Size(new(T))) }

func get[T any](data []byte) (value T) {
	_, _ = binary.Decode(data, le, &value)
	return value
}

func encode(value any) []byte {
	data, _ := binary.Append(nil, le, value)
	return data
}

func put(data []byte, value any) { copy(data, encode(value)) }
