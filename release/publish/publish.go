// Package publish uploads a release to a Python package index, so that however it is
// interrupted, running it again completes the release.
package publish

import (
	"context"
	"slices"
)

// A Request is a complete, audited set of wheels, and where it goes.
type Request struct {
	Wheels      []Wheel
	Tag, Commit string // every wheel must have been built from this commit
	Settings    Settings
	Only        []string // upload just these projects; the whole set is still checked
	DryRun      bool     // make every check, and upload nothing
	// ProjectLimit is the index's limit for all of one project's files, in bytes. 0 is PyPI's there, and none elsewhere.
	ProjectLimit int64
	// Warn, if set, gets each warning before the first upload, while the user can still stop.
	Warn func(string)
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
	Name     string `json:"name"`
	Size     int64  `json:"size"`
	SHA256   string `json:"sha256"`
	Status   Status `json:"status"`
	Attested bool   `json:"attested"` // attestations lie beside it, and go with its upload
}

// A Result describes a release on an index. Its addresses hold no credentials.
type Result struct {
	Tag           string `json:"tag"`
	RepositoryURL string `json:"repository_url"`
	IndexURL      string `json:"index_url"`
	Files         []File `json:"files"` // in upload order

	Quotas   []Quota  `json:"quotas,omitempty"` // where the index lists sizes and has a limit
	Warnings []string `json:"warnings,omitempty"`
}

// Run checks the wheels' origin, the credentials and the index, and then uploads what the index lacks.
// Each project is read back before the next, so that pip never sees an SDK without its runtime.
func Run(ctx context.Context, req Request) (Result, error) {
	return run(ctx, req, defaultRetryPolicy)
}

func run(ctx context.Context, req Request, policy retryPolicy) (Result, error) {
	if err := checkOrigin(req.Wheels, req.Tag, req.Commit); err != nil {
		return Result{}, err
	}
	wheels, err := withAttestations(req.Wheels)
	if err != nil {
		return Result{}, err
	}
	projects, err := byProject(wheels)
	if err != nil {
		return Result{}, err
	}
	toUpload, err := chosen(projects, req.Only)
	if err != nil {
		return Result{}, err
	}
	var warnings []string
	warn := func(warning string) {
		warnings = append(warnings, warning)
		if req.Warn != nil {
			req.Warn(warning)
		}
	}
	for _, wheel := range req.Wheels {
		if wheel.Provenance.Untraced != "" {
			warn(wheel.name() + " is not traced to the commit: " + wheel.Provenance.Untraced)
		}
	}
	index, err := newClient(req.Settings, policy)
	if err != nil {
		return Result{}, err
	}
	defer index.transport.CloseIdleConnections()
	job := &publication{
		index: index, credentials: &credentials{client: index, getenv: req.Settings.Getenv},
		status: map[string]Status{}, projectLimit: req.ProjectLimit, warn: warn,
	}
	if err := job.prepare(ctx, projects); err != nil {
		return Result{}, err
	}
	if err := job.requirePins(ctx, projects, toUpload); err != nil {
		return Result{}, err
	}
	if !req.DryRun {
		for _, wheels := range toUpload {
			if err := job.complete(ctx, wheels); err != nil {
				return Result{}, job.unfinished(err, len(req.Wheels))
			}
		}
	}
	result := Result{
		Tag: req.Tag, RepositoryURL: index.upload.String(), IndexURL: index.simple.String(),
		Quotas: job.quotas, Warnings: warnings,
	}
	for _, wheel := range slices.Concat(projects...) {
		result.Files = append(result.Files, File{
			Name: wheel.name(), Size: wheel.Size, SHA256: wheel.SHA256,
			Status: job.status[wheel.name()], Attested: wheel.attestations != "",
		})
	}
	return result, nil
}
