package publish

import (
	"context"
	"fmt"
	"slices"

	"nodewheel/internal/progress"
)

// Names says how the projects' names stand on an index.
type Names struct {
	Unused   []string // those that hold no files
	Warnings []string // one for each that holds files, none of them a wheel of a released version
}

// CheckNames looks up the projects' names. It needs neither wheels nor the right to upload, so it can run before the
// first tag.
//
// An index does not tell who owns a name, and the files may be the user's own from before nodewheel. So a name that
// is taken is no error.
func CheckNames(ctx context.Context, settings Settings, projects, released []string) (names Names, err error) {
	index, err := newClient(settings, defaultRetryPolicy)
	if err != nil {
		return Names{}, err
	}
	defer index.transport.CloseIdleConnections()
	defer progress.Start(ctx, "look up the project's name", 0).End()
	if err := index.locate(ctx); err != nil {
		return Names{}, err
	}
	isOurs := func(file listed) bool {
		return slices.ContainsFunc(released, func(version string) bool { return isWheelOf(file.Filename, version) })
	}
	for _, project := range projects {
		files, err := index.list(ctx, project)
		if err != nil {
			return Names{}, err
		}
		switch {
		case len(files) == 0:
			names.Unused = append(names.Unused, project)
		case !slices.ContainsFunc(files, isOurs):
			names.Warnings = append(names.Warnings, fmt.Sprintf("the name %s is taken on %s: it holds files such as %s, "+
				"and none comes from a release tag here. Unless they are yours, choose another name "+
				"(runtime.name, or the name in an SDK's pyproject.toml)",
				project, index.simple.Host, index.quote(files[len(files)-1].Filename)))
		}
	}
	return names, nil
}
