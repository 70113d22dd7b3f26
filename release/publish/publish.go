// Package publish uploads a release to a Python package index, so that however it is
// interrupted, running it again completes the release.
package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"nodewheel/internal/progress"
	"nodewheel/wheel/metadata"
)

// A Request is a complete, audited set of wheels, and where it goes.
type Request struct {
	Wheels      []Wheel
	Tag, Commit string // every wheel must have been built from this commit
	Settings    Settings
	DryRun      bool // make every check, and upload nothing
}

// A Status says where a file stands.
type Status string

// The states of a file.
const (
	Missing  Status = "to upload"
	Uploaded Status = "uploaded"
	Present  Status = "already there"
)

// A File is one wheel's outcome.
type File struct {
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
	Status Status `json:"status"`
}

// A Result describes a release on an index. Its addresses hold no credentials.
type Result struct {
	Tag           string `json:"tag"`
	RepositoryURL string `json:"repository_url"`
	IndexURL      string `json:"index_url"`
	Files         []File `json:"files"` // in upload order
}

// Run checks the wheels' origin, the credentials and the index, and then uploads what the index lacks.
// Each project is read back before the next, so that pip never sees an SDK without its runtime.
func Run(ctx context.Context, req Request) (Result, error) { return run(ctx, req, defaultRetryPolicy) }

func run(ctx context.Context, req Request, p retryPolicy) (Result, error) {
	if err := checkOrigin(req.Wheels, req.Tag, req.Commit); err != nil {
		return Result{}, err
	}
	projects, err := byProject(req.Wheels)
	if err != nil {
		return Result{}, err
	}
	where, err := req.Settings.destination()
	if err != nil {
		return Result{}, err
	}
	index, err := newClient(where, p)
	if err != nil {
		return Result{}, err
	}
	defer index.transport.CloseIdleConnections()
	job := &publication{index, &credentials{client: index, getenv: req.Settings.Getenv}, map[string]Status{}}
	if err := job.prepare(ctx, projects); err != nil {
		return Result{}, err
	}
	if !req.DryRun {
		for _, wheels := range projects {
			if err := job.complete(ctx, wheels); err != nil {
				return Result{}, job.unfinished(err, len(req.Wheels))
			}
		}
	}
	result := Result{Tag: req.Tag, RepositoryURL: where.upload.String(), IndexURL: where.simple.String()}
	for _, wheel := range slices.Concat(projects...) {
		result.Files = append(result.Files, File{wheel.name(), wheel.Size, wheel.SHA256, job.status[wheel.name()]})
	}
	return result, nil
}

// A publication is one run's progress.
type publication struct {
	index       *client
	credentials *credentials
	status      map[string]Status // by file name
}

// prepare makes the checks that need the index.
func (p *publication) prepare(ctx context.Context, projects [][]Wheel) error {
	defer progress.Start(ctx, "read "+p.index.simple.String(), 0).End()
	if err := p.credentials.find(ctx); err != nil {
		return err
	}
	if err := p.index.checkGuess(ctx); err != nil {
		return err
	}
	for _, wheels := range projects {
		absent, err := p.absent(ctx, wheels)
		if err != nil {
			return err
		}
		for _, wheel := range wheels {
			if p.status[wheel.name()] = Present; slices.Contains(absent, wheel.name()) {
				p.status[wheel.name()] = Missing
			}
		}
	}
	return nil
}

var errConflict = errors.New("the index holds another build of this version")

// absent names those of one project's wheels that the index does not list. A file of another build is an error.
func (p *publication) absent(ctx context.Context, wheels []Wheel) ([]string, error) {
	files, err := p.index.list(ctx, wheels[0].Metadata.Name)
	if err != nil {
		return nil, err
	}
	var conflicts, absent []string
	found := map[string]bool{}
	for _, file := range files {
		i := slices.IndexFunc(wheels, func(wheel Wheel) bool { return wheel.name() == file.Filename })
		if i < 0 {
			if isWheelOf(file.Filename, wheels[0].Metadata.Version) {
				conflicts = append(conflicts, p.index.quote(file.Filename)+" is there, but is not in this set")
			}
			continue
		}
		digest, err := p.index.digest(ctx, file, wheels[i].Size)
		if err != nil {
			return nil, fmt.Errorf("comparing %s with the index's copy: %w", file.Filename, err)
		}
		if found[file.Filename] = true; digest != wheels[i].SHA256 {
			conflicts = append(conflicts, fmt.Sprintf("%s has SHA-256 %s there, and %s here", file.Filename, p.index.quote(digest), wheels[i].SHA256))
		}
	}
	if len(conflicts) > 0 {
		return nil, fmt.Errorf("%w, and a published file is never replaced; publish the wheels of that build, or cut a new version:\n  %s",
			errConflict, strings.Join(conflicts, "\n  "))
	}
	for _, wheel := range wheels {
		if !found[wheel.name()] {
			absent = append(absent, wheel.name())
		}
	}
	return absent, nil
}

func isWheelOf(name, version string) bool {
	filename, err := metadata.ParseFilename(name)
	theirs, theirErr := metadata.ParseVersion(filename.Version)
	ours, ourErr := metadata.ParseVersion(version)
	return errors.Join(err, theirErr, ourErr) == nil && ours.Equal(theirs)
}

// complete uploads one project's missing wheels, and reads them back.
func (p *publication) complete(ctx context.Context, wheels []Wheel) error {
	for _, wheel := range wheels {
		if p.status[wheel.name()] != Missing {
			continue
		}
		login, err := p.credentials.current(ctx)
		if err != nil {
			return err
		}
		if err := p.index.send(ctx, wheel, login); err != nil {
			// It may have arrived even so: on a try whose reply was lost, or from another run.
			absent, lookErr := p.absent(ctx, wheels)
			if errors.Is(lookErr, errConflict) {
				return lookErr
			} else if lookErr != nil || slices.Contains(absent, wheel.name()) {
				return fmt.Errorf("uploading %s: %w", wheel.name(), err)
			}
		}
		p.status[wheel.name()] = Uploaded
	}
	return p.readBack(ctx, wheels)
}

// readBack waits for the index to list the wheels; its pages may be cached.
func (p *publication) readBack(ctx context.Context, wheels []Wheel) error {
	defer progress.Start(ctx, "read back "+wheels[0].Metadata.Name, 0).End()
	for look := 0; ; look++ {
		absent, err := p.absent(ctx, wheels)
		if err != nil || len(absent) == 0 {
			return err
		}
		if look == p.index.retry.looks {
			return fmt.Errorf("the index took %s, but %s does not list it; wait for its cache, or name the right address with --index-url",
				strings.Join(absent, ", "), p.index.simple)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(p.index.retry.wait(look, nil)):
		}
	}
}

// unfinished adds to an error how far the release got.
func (p *publication) unfinished(err error, total int) error {
	if errors.Is(err, errConflict) {
		return err
	}
	done := 0
	for _, status := range p.status {
		if status != Missing {
			done++
		}
	}
	return fmt.Errorf("%w\n%d of %d files are on the index; once the cause is gone, the same command completes the release", err, done, total)
}
