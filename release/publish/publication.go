package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"nodewheel/internal/progress"
	"nodewheel/wheel/metadata"
)

// A publication is one run's progress.
type publication struct {
	index       *client
	credentials *credentials
	status      map[string]Status // by file name

	projectLimit int64 // in bytes; 0 if the config states none
	quotas       []Quota
	warn         func(string)
}

// prepare makes the checks that need the index.
func (p *publication) prepare(ctx context.Context, projects [][]Wheel) error {
	defer progress.Start(ctx, "read "+p.index.simple.String(), 0).End()
	if err := p.credentials.find(ctx); err != nil {
		return err
	}
	if err := p.index.locate(ctx); err != nil {
		return err
	}
	for _, wheels := range projects {
		listing, err := p.index.list(ctx, wheels[0].Metadata.Name)
		if err != nil {
			return err
		}
		absent, err := p.absent(ctx, wheels, listing)
		if err != nil {
			return err
		}
		for _, wheel := range wheels {
			status := Present
			if slices.Contains(absent, wheel.name()) {
				status = Missing
			}
			p.status[wheel.name()] = status
		}
		if err := p.checkQuota(wheels, listing); err != nil {
			return err
		}
	}
	return nil
}

// requirePins makes sure that a run for some projects publishes no SDK before the projects that it pins.
func (p *publication) requirePins(ctx context.Context, projects, toUpload [][]Wheel) error {
	var names, pins []string
	for _, wheels := range toUpload {
		names, pins = append(names, wheels[0].Metadata.Name), append(pins, wheels[0].Provenance.Pins...)
	}
	for _, wheels := range projects {
		name := wheels[0].Metadata.Name
		if !isAmong(name, pins) || isAmong(name, names) {
			continue
		}
		// The job before this one saw the files, but this one may be served an older page.
		absent, err := p.await(ctx, wheels, wheels)
		if err != nil {
			return err
		}
		if len(absent) > 0 {
			return fmt.Errorf("the index lacks %s, so pip could not install what pins it; publish %s first", absent[0],
				name)
		}
		for _, wheel := range wheels {
			p.status[wheel.name()] = Present
		}
	}
	return nil
}

var errConflict = errors.New("the index holds another build of this version")

// absent names those of one project's wheels that the index does not list. A file of another build is an error.
func (p *publication) absent(ctx context.Context, wheels []Wheel, files []listed) ([]string, error) {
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
		found[file.Filename] = true
		if digest != wheels[i].SHA256 {
			conflicts = append(conflicts, fmt.Sprintf("%s has SHA-256 %s there, and %s here",
				file.Filename, p.index.quote(digest), wheels[i].SHA256))
		}
	}
	if len(conflicts) > 0 {
		return nil, fmt.Errorf("%w, and a published file is never replaced; "+
			"publish the wheels of that build, or cut a new version:\n  %s", errConflict,
			strings.Join(conflicts, "\n  "))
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
			if err := p.confirmArrival(ctx, wheels, wheel, err); err != nil {
				return err
			}
		}
		p.status[wheel.name()] = Uploaded
	}
	absent, err := p.await(ctx, wheels, wheels)
	if len(absent) > 0 {
		return fmt.Errorf("the index took %s, but %s does not list it; "+
			"wait for its cache, or name the right address with --index-url", strings.Join(absent, ", "),
			p.index.simple)
	}
	return err
}

// confirmArrival forgives a failed upload if the index comes to list the very file.
func (p *publication) confirmArrival(ctx context.Context, project []Wheel, wheel Wheel, failure error) error {
	if mayHaveArrived(failure) {
		absent, err := p.await(ctx, project, []Wheel{wheel})
		hasArrived := err == nil && len(absent) == 0
		if hasArrived || errors.Is(err, errConflict) {
			return err
		}
	}
	return fmt.Errorf("uploading %s: %w", wheel.name(), failure)
}

// await waits for a project's page, which may be cached, to list the wanted wheels. It names those that never show.
func (p *publication) await(ctx context.Context, project, wanted []Wheel) ([]string, error) {
	defer progress.Start(ctx, "wait for the index to list "+project[0].Metadata.Name, 0).End()
	for look := 0; ; look++ {
		listing, err := p.index.list(ctx, project[0].Metadata.Name)
		if err != nil {
			return nil, err
		}
		absent, err := p.absent(ctx, project, listing)
		absent = slices.DeleteFunc(absent, func(name string) bool {
			return !slices.ContainsFunc(wanted, func(wheel Wheel) bool { return wheel.name() == name })
		})
		if len(absent) == 0 || look == p.index.retry.looks {
			return absent, err
		}
		if err := p.index.retry.pause(ctx, look); err != nil {
			return nil, err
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
	return fmt.Errorf("%w\n%d of %d files are on the index; "+
		"once the cause is gone, the same command completes the release", err, done, total)
}
