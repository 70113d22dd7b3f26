package contents

import (
	"fmt"
	"os"

	"nodewheel/exe/payload"
)

// An Image is an app laid out to run. An executable packs it with Node, and a thin wheel holds it as it is.
type Image struct {
	Files    []payload.Input
	Launch   payload.Launch
	Contents Contents
}

// Files are an app's files, in a payload or in an Image.
type Files interface {
	Entries() ([]payload.Entry, error)
	Extract(entries []payload.Entry, use func(payload.Part) error) error
}

// Entries lists the image's files. Each one's Offset is its index in Files.
func (im *Image) Entries() (entries []payload.Entry, err error) {
	for i, f := range im.Files {
		entries = append(entries, payload.Entry{Path: f.Path, Kind: f.Kind, Size: f.Size, Offset: int64(i), Link: f.Link})
	}
	return entries, nil
}

// Extract reads some of the Entries, each as one part.
func (im *Image) Extract(entries []payload.Entry, use func(payload.Part) error) (err error) {
	for _, e := range entries {
		f := im.Files[e.Offset]
		if f.Source != "" {
			if f.Data, err = os.ReadFile(f.Source); err != nil {
				return err
			}
		}
		if int64(len(f.Data)) != e.Size {
			return fmt.Errorf("%s changed during the build; build again", f.Source)
		}
		if err := use(payload.Part{Entry: e, Data: f.Data}); err != nil {
			return err
		}
	}
	return nil
}
