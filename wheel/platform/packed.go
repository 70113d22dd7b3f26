package platform

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"nodewheel/exe/contents"
	"nodewheel/exe/native"
	"nodewheel/exe/payload"
)

func packedFile(executable string, launch payload.Launch, path string, size int64) *File {
	return &File{Path: path, Inside: executable, Size: size, ofApp: true, node: launch.Node.Path}
}

// addImage looks at the files that an executable was packed from.
func (s *Scan) addImage(ctx context.Context, name string, image *contents.Image) error {
	for _, in := range image.Files {
		if in.Kind == payload.Link {
			s.addLink(place{name, in.Path}, in.Link)
		}
		if in.Lane == payload.Shared { // Native files have lanes of their own.
			continue
		}
		err := in.Read(func(content io.ReaderAt) error {
			_, err := s.add(ctx, packedFile(name, image.Launch, in.Path, in.Size), content)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// addPayload looks at every file in an executable, if it is one of ours.
func (s *Scan) addPayload(ctx context.Context, name string, r io.ReaderAt, size int64) error {
	var readsLeft atomic.Int64
	readsLeft.Store(spareFrameReads)
	packed, err := payload.Find(guardedReader{r, func(int) error {
		left := readsLeft.Add(-1)
		if left < 0 {
			return ErrTooLarge
		}
		return nil
	}}, size)
	if errors.Is(err, payload.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	payloads := s.payloads.Add(1)
	if payloads > maxPayloads {
		return ErrTooLarge
	}
	index, err := packed.Index()
	if err != nil {
		return err
	}
	readsLeft.Add(3 * int64(len(index.Frames)))
	for _, frame := range index.Frames {
		if err := s.countRead(frame.Size); err != nil {
			return err
		}
	}

	// A file within one frame is read while that frame is decoded. Of a larger one, such as Node,
	// only the frames that hold its tables are.
	var small, large []payload.Entry
	for _, e := range index.Entries {
		switch {
		case e.Kind == payload.Link:
			s.addLink(place{name, e.Path}, e.Link)
		case !e.IsFile() || e.Size < native.SniffLen:
		case index.InOneFrame(e):
			small = append(small, e)
		default:
			large = append(large, e)
		}
	}
	slices.SortFunc(large, func(a, b payload.Entry) int { return cmp.Compare(a.Offset, b.Offset) })
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		for _, e := range large {
			if _, err := s.add(ctx, packedFile(name, packed.Launch, e.Path, e.Size), packed.Open(e)); err != nil {
				return err
			}
		}
		return nil
	})
	group.Go(func() error {
		return packed.Extract(small, func(part payload.Part) error {
			if !native.Sniff(part.Data) {
				return context.Cause(ctx)
			}
			_, err := s.add(ctx, packedFile(name, packed.Launch, part.Path, part.Size), bytes.NewReader(part.Data))
			return err
		})
	})
	return group.Wait()
}

func (s *Scan) addLink(at place, destination string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.links == nil {
		s.links = map[place]string{}
	}
	// Past the limit, the next binary ends the scan.
	s.kept += overhead + len(at.path) + len(destination)
	if s.kept <= maxKeptBytes {
		s.links[at] = destination
	}
}
