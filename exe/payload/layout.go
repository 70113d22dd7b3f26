//go:build !launcher

package payload

import (
	"cmp"
	"context"
	"encoding/binary"
	"path"
	"slices"
	"strings"
)

// A Lane keeps files that change together in the same frames, so the others' frames are reused.
type Lane uint8

// The lanes, in the stream's order.
const (
	Shared    Lane = iota // the same on every target
	PerTarget             // native binaries and platform packages
	NodeLane              // Node: worth more effort, since it is compressed once for each version
	Record                // what differs in every build
)

// An Input is an entry to pack. Folders that hold something need not be given.
type Input struct {
	Path   string
	Kind   Kind
	Link   string
	Size   int64
	Source string // the file to read, or "" for Data
	Data   []byte
	Lane   Lane
	Code   Code   // the CPU, for what is mostly machine code
	SHA256 string // of Source, if the caller has just checked it. A file that the cache knows is then not read.
}

// A piece is a file, or one frame's worth of a large one.
type piece struct {
	input    *Input
	at, size int64
	checksums
}

// A cut is the pieces of one frame.
type cut struct {
	lane   Lane
	code   Code
	pieces []piece
	size   int64
}

const (
	// A frame ends at a point that its content picks, on average meanExtra bytes past minCut.
	// A change to one file then moves few ends, and the other frames are found in the cache.
	minCut    = 4 << 20
	meanExtra = 2 << 20
)

// takes reports whether a piece may join the cut. A large program starts a frame, which aligns its instructions.
func (c cut) takes(p piece) bool {
	const largeProgram = 1 << 20
	sameSort := c.lane == p.input.Lane && c.code == p.input.Code
	mustStartFrame := c.code != NotCode && p.size >= largeProgram
	return sameSort && !mustStartFrame && c.size+p.size <= pieceSize
}

// listEntries sorts the inputs and adds their folders.
func listEntries(inputs []Input) ([]Entry, error) {
	entries := make([]Entry, 0, len(inputs)+len(inputs)/4)
	dirs := map[string]bool{".": true, "/": true}
	for _, in := range inputs {
		dir := in.Path
		if in.Kind != Dir {
			entries = append(entries, Entry{Path: in.Path, Kind: in.Kind, Size: in.Size, Link: in.Link})
			dir = path.Dir(dir)
		}
		for ; !dirs[dir]; dir = path.Dir(dir) {
			dirs[dir] = true
			entries = append(entries, Entry{Path: dir, Kind: Dir})
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Path, b.Path) })
	return entries, checkEntries(entries)
}

// layOut gives each file its place in the stream, and cuts the stream into frames.
func (p *Packer) layOut(ctx context.Context, inputs []Input, entries []Entry) ([]cut, error) {
	var files []*Input
	for i, in := range inputs {
		if in.Size > 0 {
			files = append(files, &inputs[i])
		}
	}
	slices.SortFunc(files, func(a, b *Input) int {
		return cmp.Or(cmp.Compare(a.Lane, b.Lane), strings.Compare(a.Path, b.Path))
	})
	sums, err := p.hashAll(ctx, files)
	if err != nil {
		return nil, err
	}

	var cuts []cut
	var stream int64
	open := false
	placed := make(map[string]int64, len(files))
	for i, in := range files {
		offset, seen := placed[sums[i]]
		if !seen {
			offset, placed[sums[i]] = stream, stream
			stream += in.Size
			for at, rest := int64(0), sums[i]; at < in.Size; at, rest = at+pieceSize, rest[checksumsSize:] {
				next := piece{input: in, at: at, size: min(pieceSize, in.Size-at), checksums: firstChecksums(rest)}
				if !open || !cuts[len(cuts)-1].takes(next) {
					cuts = append(cuts, cut{lane: in.Lane, code: in.Code})
				}
				last := &cuts[len(cuts)-1]
				last.pieces, last.size = append(last.pieces, next), last.size+next.size
				open = last.size < minCut || int64(binary.LittleEndian.Uint32(next.sum[:])%meanExtra) >= next.size
			}
		}
		n, _ := slices.BinarySearchFunc(entries, in.Path, byPath)
		entries[n].Offset = offset
	}
	return cuts, nil
}
