package release

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"nodewheel/internal/git"
)

// A forecast is what a whole release would take from the user's tree. Commands that build nothing use it to find what
// would stop that release, before a version is spent on it.
type forecast struct {
	plan *Plan // nil if this machine cannot plan a release; the sources are then empty
	sources
}

// forecaster returns a function that makes the forecast when it is first called. It passes over errors, since the
// machine that tags or writes the pipeline need not be able to build.
func (p *Project) forecaster(ctx context.Context) func() forecast {
	return sync.OnceValue(func() forecast {
		plan, err := p.Plan(ctx, Request{Executables: true, RuntimeWheels: true, SDKWheels: true})
		if err != nil {
			return forecast{}
		}
		listed, _ := plan.sources(ctx)
		return forecast{plan: plan, sources: listed}
	})
}

// foreseeLacking warns of what settleAccount would refuse, for whoever is about to spend a version. It cannot refuse:
// an install script may make the files, and the release may be built with --skip-build.
func (p *Project) foreseeLacking(ctx context.Context, foresee func() forecast) []string {
	if p.Config.App.Build != "" {
		return nil
	}
	expected := foresee()
	if expected.plan == nil {
		return nil
	}
	standings, _ := git.Standings(ctx, expected.claimedAs(selected))
	lacking := slices.Concat(expected.unmade, expected.generated)
	for _, file := range standings[git.IsIgnored] {
		lacking = append(lacking, file.Top)
	}
	if len(lacking) == 0 {
		return nil
	}
	for i, path := range lacking {
		name, _ := filepath.Rel(git.Root(p.Config.Dir), path) // Both are absolute.
		lacking[i] = filepath.ToSlash(name)
	}
	return []string{fmt.Sprint("unless the install makes the files below, the release will stop. ",
		expected.plan.lackingError(outermost(lacking)))}
}
