package audit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"nodewheel/exe/target"
)

// An Expectation is what a release should hold.
type Expectation struct {
	Version   string                       // empty for any one version
	Runtime   string                       // the runtime's project name, which every SDK must pin
	Platforms []target.Platform            // exactly one runtime wheel serves each
	Sidecars  map[target.Platform][]string // their suffixes; a platform that is left out has none
	Tags      map[target.Platform]string   // those that the config states
	SDKs      []string                     // project names
}

// A SetReport is the audit of several wheels. Its own findings are about the set as a whole.
type SetReport struct {
	Wheels   []*Report `json:"wheels"`
	Findings Findings  `json:"findings"`
}

// Count is the number of findings of one severity, in the set and in its wheels.
func (s *SetReport) Count(severity Severity) int {
	count := s.Findings.Count(severity)
	for _, wheel := range s.Wheels {
		count += wheel.Findings.Count(severity)
	}
	return count
}

// Err lists every error, each with its wheel. It is nil if there are only warnings.
func (s *SetReport) Err() error {
	var failures []error
	for _, wheel := range s.Wheels {
		for _, finding := range wheel.Findings.of(Error) {
			failures = append(failures, fmt.Errorf("%s: %s", printable(wheel.name()), finding.Message))
		}
	}
	for _, finding := range s.Findings.of(Error) {
		failures = append(failures, errors.New(finding.Message))
	}
	return errors.Join(failures...)
}

func (r *Report) name() string { return filepath.Base(r.Path) }

// Wheels audits each wheel on its own.
func Wheels(ctx context.Context, paths []string, options Options) (*SetReport, error) {
	set := &SetReport{Wheels: make([]*Report, len(paths)), Findings: Findings{}}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2) // each audit is parallel in itself, and holds decoded frames
	for i, path := range paths {
		group.Go(func() (err error) {
			set.Wheels[i], err = Wheel(ctx, path, options)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return set, nil
}

// Set audits the wheels, and then checks that they are one release. With no expectation, it goes by what they record.
func Set(ctx context.Context, paths []string, want *Expectation, options Options) (*SetReport, error) {
	return auditSet(ctx, &collector{}, paths, want, options)
}

// Folder is Set for the wheels in a folder, which may hold nothing else but hidden files, release.json and SHA256SUMS.
func Folder(ctx context.Context, dir string, want *Expectation, options Options) (*SetReport, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var c collector
	var paths []string
	for _, entry := range entries {
		name := entry.Name()
		switch {
		case strings.HasPrefix(name, "."), slices.Contains([]string{"release.json", "SHA256SUMS"}, name):
		case strings.Contains(name, ".whl.") && strings.HasSuffix(name, ".attestation"): // publish holds it to its wheel
		case entry.IsDir():
			c.warnf("the folder %s was not checked; a release's wheels belong side by side", name)
		case strings.HasSuffix(name, ".whl"):
			paths = append(paths, filepath.Join(dir, name))
		case strings.HasSuffix(name, ".tar.gz"), strings.HasSuffix(name, ".zip"):
			c.errorf("%s looks like an sdist, which pip would try to build where no wheel fits; remove it", name)
		default:
			c.errorf("%s is no part of a release; remove it", name)
		}
	}
	return auditSet(ctx, &c, paths, want, options)
}

func auditSet(ctx context.Context, c *collector, paths []string, want *Expectation, options Options) (*SetReport, error) {
	set, err := Wheels(ctx, paths, options)
	if err != nil {
		return nil, err
	}
	checkRelease(c, set.Wheels, want)
	set.Findings = c.findings()
	return set, nil
}
