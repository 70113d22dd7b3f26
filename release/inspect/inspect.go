// Package inspect describes an executable or a wheel: what is inside, what is large, and which binary set the tag.
package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"nodewheel/exe/contents"
	"nodewheel/exe/payload"
	"nodewheel/exe/target"
	"nodewheel/wheel/audit"
	"nodewheel/wheel/metadata"
	"nodewheel/wheel/platform"
)

// A Report describes one file.
type Report struct {
	Path     string `json:"path"`
	Bytes    int64  `json:"bytes"`
	Platform string `json:"platform,omitempty"` // when it is one that nodewheel builds for
	// Lowest is the lowest tag that the binaries' versions allow. It is nil when Platform is empty.
	Lowest      *platform.Choice `json:"lowest_tag,omitempty"`
	Wheel       *Wheel           `json:"wheel,omitempty"`
	Executables []*Executable    `json:"executables"` // those that nodewheel built
	Binaries    []Binary         `json:"binaries"`
	Errors      []string         `json:"errors"` // what would stop a release
}

// A Wheel is what only a wheel has.
type Wheel struct {
	Project    string               `json:"project"`
	Version    string               `json:"version"`
	Tag        string               `json:"tag"`
	Requires   []string             `json:"requires"`
	Provenance *metadata.Provenance `json:"provenance,omitempty"`
	Files      []audit.File         `json:"files"` // the largest first
}

// A Binary is a native file, and what it needs.
type Binary struct {
	Path      string   `json:"path"`
	Inside    string   `json:"inside,omitempty"` // the executable that holds it
	Bytes     int64    `json:"bytes"`
	What      string   `json:"what"`
	Need      string   `json:"need,omitempty"` // the hardest of its needs
	LowestTag string   `json:"lowest_tag,omitempty"`
	Libraries []string `json:"libraries"`
	NodeABI   int      `json:"node_abi,omitempty"`
}

// File describes a wheel, or any native executable.
func File(ctx context.Context, path string) (*Report, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist; name an executable or a wheel, "+
			"or make some with `nodewheel build`", path)
	} else if err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file; name one executable or wheel", path)
	}
	r := &Report{Path: path, Bytes: info.Size(), Executables: []*Executable{}, Binaries: []Binary{}, Errors: []string{}}
	read := r.readExecutable
	if strings.HasSuffix(path, ".whl") {
		read = r.readWheel
	}
	if err := read(ctx); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *Report) readWheel(ctx context.Context) error {
	var mutex sync.Mutex
	wheel, err := audit.Wheel(ctx, r.Path, audit.Options{OnPayload: func(member string, packed *payload.Reader) error {
		mutex.Lock()
		defer mutex.Unlock()
		return r.addExecutable(member, packed)
	}})
	if err != nil {
		return err
	}
	for _, finding := range wheel.Findings {
		if finding.Severity == audit.Error {
			r.Errors = append(r.Errors, finding.Message)
		}
	}
	if len(wheel.Files) == 0 {
		return fmt.Errorf("%s cannot be read: %s", r.Path, strings.Join(r.Errors, "; "))
	}
	if wheel.Runtime().IsThin() {
		if err := r.addThinApp(wheel); err != nil {
			return err
		}
	}
	slices.SortFunc(r.Executables, func(a, b *Executable) int { return cmp.Compare(a.Path, b.Path) })
	slices.SortStableFunc(wheel.Files, func(a, b audit.File) int { return cmp.Compare(b.Packed, a.Packed) })
	core := wheel.Metadata
	r.Wheel = &Wheel{
		Project: core.Name, Version: core.Version, Tag: wheel.Filename.Platform,
		Requires: append([]string{}, core.RequiresDist...), Provenance: wheel.Provenance, Files: wheel.Files,
	}
	p, known := platform.Of(wheel.Filename.Platforms()[0])
	r.addBinaries(wheel.Binaries, p, known)
	return nil
}

func (r *Report) readExecutable(ctx context.Context) error {
	file, err := os.Open(r.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	var scan platform.Scan
	binary, err := scan.Add(ctx, filepath.Base(r.Path), file, r.Bytes)
	if err != nil {
		return err
	} else if binary == nil {
		// A damaged binary is a problem under every tag.
		return cmp.Or(scan.Require(metadata.AnyPlatform),
			fmt.Errorf("%s is neither a native executable nor a wheel", r.Path))
	}
	packed, err := payload.Find(file, r.Bytes)
	if err == nil {
		err = cmp.Or(packed.Verify(), r.addExecutable(filepath.Base(r.Path), packed))
	}
	if err != nil && !errors.Is(err, payload.ErrNotFound) {
		return fmt.Errorf("%s: %w", r.Path, err)
	}
	platforms := contents.PlatformsOf(file, r.Bytes)
	r.addBinaries(&scan, append(platforms, target.LinuxX64)[0], len(platforms) > 0)
	if r.Lowest != nil {
		for _, problem := range scan.Check(r.Lowest.Tag) {
			if problem.Level != platform.Harmless {
				r.Errors = append(r.Errors, problem.Message)
			}
		}
	}
	return nil
}

func (r *Report) addBinaries(scan *platform.Scan, p target.Platform, known bool) {
	if known {
		r.Platform, r.Lowest = p.String(), new(scan.Lowest(p))
	}
	for _, f := range scan.Files() {
		b := Binary{Path: f.Path, Inside: f.Inside, Bytes: f.Size, What: f.Describe(), NodeABI: f.NodeABI}
		b.Libraries = append([]string{}, cmp.Or(f.Image(p), &f.Images[0]).Libraries...)
		if known {
			b.Need, b.LowestTag = f.Needs(p)
		}
		r.Binaries = append(r.Binaries, b)
	}
}
