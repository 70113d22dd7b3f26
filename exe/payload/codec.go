package payload

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io/fs"
	"path"
	"strings"
)

// The index and the launch record are varints, and strings and lists that start with their length.

type encoder struct{ data []byte }

func (e *encoder) number(n int64) { e.data = binary.AppendUvarint(e.data, uint64(n)) }

func (e *encoder) count(n int) { e.number(int64(n)) }

func (e *encoder) flag(isSet bool) {
	if isSet {
		e.number(1)
	} else {
		e.number(0)
	}
}

func (e *encoder) text(s string) {
	e.count(len(s))
	e.data = append(e.data, s...)
}

func (e *encoder) texts(list []string) {
	e.count(len(list))
	for _, s := range list {
		e.text(s)
	}
}

// A decoder yields zero values after its first failure, so callers check once.
type decoder struct {
	data   string
	failed bool
}

func (d *decoder) require(holds bool) { d.failed = d.failed || !holds }

func (d *decoder) number(limit int64) int64 {
	n, width := binary.Uvarint([]byte(d.data[:min(len(d.data), binary.MaxVarintLen64)]))
	d.require(width > 0 && n <= uint64(limit))
	if d.failed {
		return 0
	}
	d.data = d.data[width:]
	return int64(n)
}

// count reads a length, which the bytes that remain bound.
func (d *decoder) count(limit int) int {
	n := int(d.number(int64(limit)))
	d.require(n <= len(d.data))
	if d.failed {
		return 0
	}
	return n
}

func (d *decoder) flag() bool { return d.number(1) == 1 }

func (d *decoder) text() string {
	n := d.count(maxPath)
	s := d.data[:n]
	d.data = d.data[n:]
	return s
}

func (d *decoder) texts() (list []string) {
	for range d.count(maxPath) {
		list = append(list, d.text())
	}
	return list
}

func (d *decoder) whole() bool { return !d.failed && d.data == "" }

func encodeLaunch(l Launch) []byte {
	var e encoder
	e.text(l.Name)
	e.texts(l.NodeFlags)
	e.count(len(l.Commands))
	for _, c := range l.Commands {
		e.text(c.Name)
		e.text(c.Path)
		e.flag(c.Direct)
		e.texts(c.NodeFlags)
		e.text(c.ArgvLink)
	}
	e.texts(l.Env)
	e.text(cmp.Or(l.Node.Path, NodePath))
	e.text(l.Node.SHA256)
	e.number(int64(l.Node.CRC))
	e.flag(l.AvoidsDots)
	e.flag(l.HasSidecars)
	e.flag(l.NeedsNoNode)
	return e.data
}

func decodeLaunch(data []byte, version uint32) (Launch, error) {
	d := decoder{data: string(data)}
	l := Launch{Name: d.text(), NodeFlags: d.texts(), Node: Node{Path: NodePath}}
	for range d.count(maxPath) {
		c := Command{Name: d.text(), Path: d.text(), Direct: d.flag(), NodeFlags: d.texts()}
		if version >= 2 {
			c.ArgvLink = d.text()
		}
		// Names and paths become parts of paths on the user's disk.
		d.require(IsSafeName(c.Name) && isLocal(c.Path) && isLocal(cmp.Or(c.ArgvLink, c.Path)))
		l.Commands = append(l.Commands, c)
	}
	if version >= 2 {
		l.Env = d.texts()
		l.Node = Node{Path: d.text(), SHA256: d.text(), CRC: uint32(d.number(1<<32 - 1))}
		d.require(isLocal(l.Node.Path) && strings.Trim(l.Node.SHA256, "0123456789abcdef") == "")
	}
	l.AvoidsDots = version == 2 // Its launcher did so for every app.
	if version >= 3 {
		l.AvoidsDots, l.HasSidecars, l.NeedsNoNode = d.flag(), d.flag(), d.flag()
	}
	if !d.whole() || !IsSafeName(l.Name) || len(l.Commands) == 0 {
		return Launch{}, damaged("its launch record is not valid")
	}
	return l, nil
}

// An Index is a payload's table of contents.
type Index struct {
	Frames  []Frame
	Entries []Entry // sorted by path, with every folder listed
}

func encodeIndex(index Index) []byte {
	var e encoder
	e.count(len(index.Frames))
	for _, f := range index.Frames {
		e.number(f.Size)
		e.number(f.PackedSize())
		e.number(int64(f.crc))
		e.number(int64(f.code))
	}
	e.count(len(index.Entries))
	var next int64
	for _, entry := range index.Entries {
		e.text(entry.Path)
		e.number(int64(entry.Kind))
		if entry.Kind == Link {
			e.text(entry.Link)
		} else if entry.IsFile() {
			e.number(entry.Size)
			// Most files follow the one before, which 0 stands for.
			if entry.Offset == next {
				e.number(0)
			} else {
				e.number(entry.Offset + 1)
			}
			next = entry.Offset + entry.Size
		}
	}
	return e.data
}

func decodeIndex(data string, framesSize int64, version uint32) (Index, error) {
	d := decoder{data: data}
	var index Index
	stream, packed := int64(0), int64(headerSize)
	for range d.count(2 * MaxEntries) {
		f := Frame{Offset: stream, Size: d.number(maxFrame), packedAt: packed, packedTo: packed + d.number(2*maxFrame)}
		f.crc, f.code = uint32(d.number(1<<32-1)), Code(d.number(int64(ARM64Code)))
		index.Frames = append(index.Frames, f)
		stream, packed = stream+f.Size, f.packedTo
		d.require(f.Size > 0 && stream <= MaxBytes)
	}
	index.Entries = make([]Entry, d.count(MaxEntries))
	var next int64
	for i := range index.Entries {
		entry := Entry{Path: d.text(), Kind: Kind(d.number(int64(Dir)))}
		if entry.Kind == Link {
			entry.Link = d.text()
		} else if entry.IsFile() {
			entry.Size, entry.Offset = d.number(stream), next
			at := d.number(stream + 1)
			if at > 0 {
				entry.Offset = at - 1
			}
			next = entry.Offset + entry.Size
			d.require(next <= stream)
		}
		if entry.Kind == Executable && version == 2 {
			d.text() // the #! line, which the file itself holds too
		}
		index.Entries[i] = entry
	}
	if !d.whole() || packed != headerSize+framesSize {
		return Index{}, damaged("its index is not valid")
	}
	if err := checkEntries(index.Entries); err != nil {
		return Index{}, damaged("%v", err)
	}
	return index, nil
}

// checkEntries makes sure that unpacking stays inside its folder, and within the limits.
func checkEntries(entries []Entry) error {
	dirs := map[string]bool{".": true}
	var bytes int64
	for i, e := range entries {
		bytes += e.Size
		switch {
		case e.Path == "." || len(e.Path) > maxPath || !isLocal(e.Path):
			return fmt.Errorf("%q is not a relative path in UTF-8; rename or exclude it", e.Path)
		case i > 0 && entries[i-1].Path >= e.Path:
			return fmt.Errorf("%q is listed twice or out of order", e.Path)
		case !dirs[e.Folder()]:
			return fmt.Errorf("%q lies below something that is not a folder", e.Path)
		case e.Kind == Link && !staysInside(e):
			return fmt.Errorf("the link %q leads out of the payload, to %q", e.Path, e.Link)
		case i >= MaxEntries || bytes > MaxBytes:
			return fmt.Errorf("an executable holds at most %d files and folders and %d GB; %s",
				MaxEntries, MaxBytes/1_000_000_000, excludeSome)
		}
		if e.Kind == Dir {
			dirs[e.Path] = true
		}
	}
	return nil
}

// staysInside accepts only clean targets: their ".." all come first, so no other link can bend them.
func staysInside(link Entry) bool {
	isClean := link.Link == path.Clean(link.Link) && !path.IsAbs(link.Link)
	return isClean && isLocal(path.Join(path.Dir(link.Path), link.Link))
}

func isLocal(name string) bool { return fs.ValidPath(name) && !strings.Contains(name, "\x00") }
