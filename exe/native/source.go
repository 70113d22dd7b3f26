package native

import (
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
)

// Limits on what one file can make us hold. The largest real libraries use about a tenth.
const (
	maxRead  = 128 << 20 // bytes of headers and tables
	maxItems = 4096      // libraries, search paths or symbol versions
	maxName  = 4096      // bytes in the name of a library, or in a search path
	// Longer symbols are C++ names, which are only ever shown.
	maxSymbol  = 256
	maxImports = 1 << 18
	// Each read is charged a minimum, which bounds their number too.
	minCharge = 1024
	// A sound file needs at most one read for every four of its bytes. One that needs more has tables that loop.
	maxChargePerByte = minCharge / 4
)

// A source is a file, or one slice of a universal file. It keeps the first error, so that
// parsers need check only where they loop.
type source struct {
	r          io.ReaderAt
	base, size uint64
	*tally
}

// A tally is shared by a file's slices, so that together they stay within the limits.
type tally struct {
	spent, allowed uint64
	err            error
}

func newSource(r io.ReaderAt, size int64) *source {
	return &source{r: r, size: uint64(size), tally: &tally{allowed: maxChargePerByte * uint64(size)}}
}

func (s *source) failed() bool { return s.err != nil }

func (s *source) fail(format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf("%w: %s", ErrMalformed, fmt.Sprintf(format, args...))
	}
}

func (s *source) holds(offset, n uint64) bool { return offset <= s.size && n <= s.size-offset }

// require is holds for bytes that the file itself refers to, whose absence is damage.
func (s *source) require(offset, n uint64) bool {
	if !s.holds(offset, n) {
		s.fail("it refers to bytes past its end")
	}
	return !s.failed()
}

func (s *source) slice(offset, n uint64) *source {
	s.require(offset, n)
	return &source{r: s.r, base: s.base + offset, size: n, tally: s.tally}
}

// table returns n bytes, or nil after a failure.
func (s *source) table(offset, n uint64) []byte {
	if n == 0 || !s.require(offset, n) {
		return nil
	}
	s.spent += max(n, minCharge)
	if s.spent > maxRead {
		s.fail("its tables exceed %d MiB", maxRead>>20)
		return nil
	}
	if s.spent > s.allowed {
		s.fail("its tables refer to the same bytes over and over")
		return nil
	}
	data := make([]byte, n)
	got, err := s.r.ReadAt(data, int64(s.base+offset))
	if got < len(data) {
		s.err = err
		return nil
	}
	return data
}

// read returns a small record of n bytes, all zero after a failure.
func (s *source) read(offset uint64, n int) []byte {
	data := s.table(offset, uint64(n))
	if data != nil {
		return data
	}
	return make([]byte, n)
}

// add appends to one of an image's lists.
func add[T any](s *source, list *[]T, item T, limit int) {
	if len(*list) >= limit {
		s.fail("it lists more than %d libraries, paths or symbols", limit)
		return
	}
	*list = append(*list, item)
}

// cString returns the NUL-terminated string at offset, cut to limit bytes.
func cString(table string, offset uint64, limit int) string {
	if offset >= uint64(len(table)) {
		return ""
	}
	rest := table[offset:]
	name, _, _ := strings.Cut(rest[:min(len(rest), limit)], "\x00")
	return name
}

// records iterates over a table's whole records.
func records(table []byte, size int) iter.Seq[[]byte] {
	return slices.Chunk(table[:len(table)-len(table)%size], size)
}
