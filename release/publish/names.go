package publish

import (
	"context"
	"fmt"
	"slices"

	"nodewheel/internal/progress"
)

// CheckNames returns a warning for each project whose name on the index holds files, none of them a wheel of the
// released versions. It needs neither wheels nor the right to upload, so it can run before the first tag.
//
// An index does not tell who owns a name, and the files may be the user's own from before nodewheel. So this is
// no error.
func CheckNames(ctx context.Context, settings Settings, projects, released []string) (warnings []string, err error) {
	index, err := newClient(settings, defaultRetryPolicy)
	if err != nil {
		return nil, err
	}
	defer index.transport.CloseIdleConnections()
	defer progress.Start(ctx, "look up the project's name", 0).End()
	if err := index.locate(ctx); err != nil {
		return nil, err
	}
	isOurs := func(file listed) bool {
		return slices.ContainsFunc(released, func(version string) bool { return isWheelOf(file.Filename, version) })
	}
	for _, project := range projects {
		files, err := index.list(ctx, project)
		if err != nil {
			return nil, err
		}
		if len(files) > 0 && !slices.ContainsFunc(files, isOurs) {
			warnings = append(warnings, fmt.Sprintf("the name %s is taken on %s: it holds files such as %s, "+
				"and none comes from a release tag here. Unless they are yours, choose another name "+
				"(runtime.name, or the name in an SDK's pyproject.toml)",
				project, index.simple.Host, index.quote(files[len(files)-1].Filename)))
		}
	}
	return warnings, nil
}
