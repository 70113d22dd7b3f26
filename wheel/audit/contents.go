package audit

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/klauspost/compress/flate"
	"golang.org/x/sync/errgroup"

	"nodewheel/exe/native"
	"nodewheel/exe/target"
	"nodewheel/wheel/platform"
)

// content is what reading a member showed.
type content struct {
	intact     bool   // it unpacks to its stated size and CRC
	digest     []byte // by the algorithm of its row in RECORD
	program    bool   // a native program
	forWindows bool
	faults     []error
}

const (
	maxWorkers  = 4
	maxInMemory = 4 << 20 // a larger binary is unpacked to a temporary file
)

// An unpacker reads members one after another, with the same buffers.
type unpacker struct {
	file     io.ReaderAt
	packed   *bufio.Reader
	inflater io.ReadCloser
	buffer   []byte
}

func newUnpacker(file io.ReaderAt) *unpacker {
	packed := bufio.NewReaderSize(nil, 32<<10)
	return &unpacker{file, packed, flate.NewReader(packed), make([]byte, 64<<10)}
}

// open returns a member's bytes, and one more if it has more than it states.
func (u *unpacker) open(m *member) io.Reader {
	raw := io.NewSectionReader(u.file, m.dataAt, int64(m.packed))
	if m.method == stored {
		return raw
	}
	u.packed.Reset(raw)
	_ = u.inflater.(flate.Resetter).Reset(u.packed, nil) // it cannot fail
	return io.LimitReader(u.inflater, int64(m.size)+1)
}

// copy reads an open member to its end, and holds it to its stated size and CRC.
func (u *unpacker) copy(out io.Writer, content io.Reader, m *member) error {
	crc := crc32.NewIEEE()
	n, err := io.CopyBuffer(io.MultiWriter(out, crc), content, u.buffer)
	switch {
	case err != nil:
		return fmt.Errorf("%s cannot be unpacked: %w", m.name, err)
	case uint64(n) != m.size:
		return fmt.Errorf("%s does not unpack to its stated %d bytes", m.name, m.size)
	case crc.Sum32() != m.crc:
		return fmt.Errorf("%s fails its CRC: the wheel is damaged", m.name)
	}
	if m.method == deflated {
		if _, err := u.packed.ReadByte(); err == nil {
			return fmt.Errorf("%s has bytes after its compressed data, which uv refuses", m.name)
		}
	}
	return nil
}

// readContents unpacks every member once: to hash it, and to scan it if it is a binary.
func (a *auditor) readContents(ctx context.Context) error {
	queue := slices.DeleteFunc(slices.Clone(a.members), func(m *member) bool { return !m.readable })
	slices.SortStableFunc(queue, func(x, y *member) int { return cmp.Compare(y.size, x.size) })
	// An unpacker's buffers are larger than most members, so members share a few.
	unpackers := sync.Pool{New: func() any { return newUnpacker(a.file) }}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxWorkers)
	for _, m := range queue {
		group.Go(func() error {
			u := unpackers.Get().(*unpacker)
			defer unpackers.Put(u)
			return a.readMember(ctx, u, m)
		})
	}
	err := group.Wait()
	for _, m := range a.members {
		for _, fault := range m.faults {
			a.errorf("%v", fault)
		}
	}
	if errors.Is(err, platform.ErrTooLarge) {
		a.errorf("%v; the remaining members were not read", platform.ErrTooLarge)
		return nil
	}
	return err
}

// readMember notes the member's own faults in it. The error is for what ends the audit.
func (a *auditor) readMember(ctx context.Context, u *unpacker, m *member) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	// A member that cannot give this much fails again, with its reason, when it is copied.
	rest := u.open(m)
	head, _ := io.ReadAll(io.LimitReader(rest, native.SniffLen))
	content := struct{ io.Reader }{io.MultiReader(bytes.NewReader(head), rest)} // Its own WriteTo would make a buffer.
	isBinary := native.Sniff(head)

	var sinks []io.Writer
	var digest hash.Hash
	if newHash := recordHashes[a.record[m.name].algorithm]; newHash != nil {
		digest = newHash()
		sinks = append(sinks, digest)
	}
	var unpacked io.ReaderAt = io.NewSectionReader(a.file, m.dataAt, int64(m.size))
	var small bytes.Buffer
	if isBinary && m.method == deflated && m.size <= maxInMemory {
		sinks = append(sinks, &small)
	} else if isBinary && m.method == deflated {
		file, err := os.CreateTemp("", "nodewheel-check-")
		if err != nil {
			return err
		}
		// Unix lets it go now, so that not even a kill leaves it behind. Windows does once it is closed.
		if os.Remove(file.Name()) != nil {
			defer os.Remove(file.Name())
		}
		defer file.Close()
		sinks, unpacked = append(sinks, file), file
	}
	var outside *os.PathError // a full or failing disk is no fault of the wheel
	err := u.copy(io.MultiWriter(sinks...), content, m)
	if errors.As(err, &outside) {
		return err
	} else if err != nil {
		m.faults = append(m.faults, err)
		return nil
	}
	m.intact = true
	if digest != nil {
		m.digest = digest.Sum(nil)
	}
	if !isBinary {
		return nil
	}
	if small.Len() > 0 {
		unpacked = bytes.NewReader(small.Bytes())
	}
	binary, err := a.Binaries.Add(ctx, m.name, unpacked, int64(m.size))
	switch {
	case errors.Is(err, platform.ErrTooLarge):
		return err
	case err != nil:
		m.faults = append(m.faults, err)
	case binary != nil && binary.Kind == native.Program:
		m.program, m.forWindows = true, binary.Images[0].OS == target.Windows
		// An app's own programs are the closure's to judge, as they are inside a payload.
		if !a.Runtime().InApp(m.name) {
			m.faults = a.verifyExecutable(m.name, io.NewSectionReader(unpacked, 0, int64(m.size)), binary)
		}
	}
	return nil
}

// readSmall returns a file of .dist-info. It returns nil if the file is absent, or if a finding says why it cannot.
func (a *auditor) readSmall(name string, limit uint64) []byte {
	m := a.byName[a.distInfo+"/"+name]
	if m == nil || !m.readable {
		return nil
	}
	if m.size > limit {
		a.errorf("%s is past the limit of %d MiB, and was not checked", m.name, limit>>20)
		return nil
	}
	data := bytes.NewBuffer(make([]byte, 0, m.packed)) // The stated size is only a claim so far.
	u := newUnpacker(a.file)
	if u.copy(data, u.open(m), m) != nil {
		return nil // readContents reports it
	}
	return data.Bytes()
}
