// Package audit checks wheels, ours or anyone's, for what PyPI, pip or uv would refuse or get wrong,
// and checks that a set of them is one whole release. It works offline, within fixed limits.
package audit

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"nodewheel/exe/payload"
	"nodewheel/internal/progress"
	"nodewheel/wheel/metadata"
	"nodewheel/wheel/platform"
)

// PyPILimit is the largest file that PyPI takes, unless it has raised a project's limit.
const PyPILimit = 100 << 20

// Options adjusts an audit. The zero value is right for PyPI.
type Options struct {
	SizeLimit int64 // in bytes; 0 means PyPILimit
	// NoUpload is for wheels that are only to be installed: any size, and a local version, will do.
	NoUpload bool
	// OnPayload, if set, is shown each of our executables that is intact, possibly from several goroutines.
	// The payload can be read only during the call. An error becomes a finding.
	OnPayload func(member string, packed *payload.Reader) error
}

// A Report is what one wheel is, and what is wrong with it. What could not be read is left zero.
type Report struct {
	Path     string   `json:"path"`
	Size     int64    `json:"size"`
	SHA256   string   `json:"sha256"`
	Findings Findings `json:"findings"`

	Filename   metadata.Filename    `json:"-"`
	Metadata   metadata.Core        `json:"-"`
	Provenance *metadata.Provenance `json:"-"` // nil in a wheel that nodewheel did not build
	Files      []File               `json:"-"`
	Binaries   *platform.Scan       `json:"-"`
	Bill       []byte               `json:"-"` // a thin wheel's SBOM
}

// A File is one of a wheel's files, with the sizes that the archive states.
type File struct {
	Path   string `json:"path"`
	Bytes  uint64 `json:"bytes"`
	Packed uint64 `json:"packed_bytes"`
}

// An auditor holds the state of one wheel's audit.
type auditor struct {
	collector
	*Report
	file     io.ReaderAt
	members  []*member // in the archive's order, each name once
	byName   map[string]*member
	distInfo string
	record   map[string]recordRow
	options  Options
}

// Wheel audits one file. Its faults are findings: the error is for a file that cannot be opened, or a
// cancelled context.
func Wheel(ctx context.Context, path string, options Options) (*Report, error) {
	// Opening a named pipe would wait forever.
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	step := progress.Start(ctx, "check "+filepath.Base(path), info.Size())
	defer step.End()

	report := &Report{Path: path, Size: info.Size(), Binaries: &platform.Scan{}}
	a := &auditor{Report: report, options: options, file: cancellable{ctx: ctx, ReaderAt: file}}
	var group errgroup.Group
	group.Go(func() error {
		digest := sha256.New()
		_, err := io.CopyBuffer(io.MultiWriter(digest, stepWriter{step}), io.NewSectionReader(a.file, 0, a.Size),
			make([]byte, 256<<10))
		a.SHA256 = hex.EncodeToString(digest.Sum(nil))
		return err
	})
	err = a.run(ctx)
	hashErr := group.Wait()
	if err := cmp.Or(context.Cause(ctx), err, hashErr); err != nil {
		return nil, err
	}
	a.Findings = a.findings()
	return a.Report, nil
}

func (a *auditor) run(ctx context.Context) error {
	a.checkFilename()
	sizeLimit := cmp.Or(a.options.SizeLimit, PyPILimit)
	if a.Size > sizeLimit && !a.options.NoUpload {
		a.errorf("it has %d bytes (%s), and the index takes at most %d; `nodewheel inspect %s` shows what is large",
			a.Size, progress.Size(a.Size), sizeLimit, a.Path)
	}
	if !a.readArchive() {
		return nil
	}
	a.checkNames()
	a.readDistInfo()
	if runtime := a.Runtime(); runtime != nil {
		a.Binaries.App = runtime.App
	}
	if err := a.readContents(ctx); err != nil {
		return err
	}
	a.checkRecord()
	a.checkLayout()
	a.checkModes()
	a.checkTags()
	if a.Provenance != nil {
		a.checkOwn()
	}
	return nil
}

// conventionSeverity is the severity of what other tools do by custom, and nodewheel never does.
func (a *auditor) conventionSeverity() Severity {
	if a.Provenance != nil {
		return Error
	}
	return Warning
}

func (a *auditor) checkTags() {
	if a.Filename.Platform == "" {
		return
	}
	severities := map[platform.Level]Severity{
		platform.Broken: Error, platform.Customary: a.conventionSeverity(), platform.Harmless: Warning,
	}
	seen := map[string]bool{}
	for _, tag := range platform.Distinct(a.Filename.Platforms()) {
		for _, problem := range a.Binaries.Check(tag) {
			if !seen[problem.Message] {
				a.addf(severities[problem.Level], "tag: %s", problem.Message)
			}
			seen[problem.Message] = true
		}
	}
}

type cancellable struct {
	ctx context.Context
	io.ReaderAt
}

func (c cancellable) ReadAt(p []byte, offset int64) (int, error) {
	if err := context.Cause(c.ctx); err != nil {
		return 0, err
	}
	return c.ReaderAt.ReadAt(p, offset)
}

type stepWriter struct{ progress.Step }

func (w stepWriter) Write(p []byte) (int, error) {
	w.Advance(int64(len(p)))
	return len(p), nil
}
