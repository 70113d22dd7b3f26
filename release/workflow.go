package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/ci"
	"nodewheel/exe/npm"
	"nodewheel/exe/target"
	"nodewheel/internal/git"
	"nodewheel/internal/setting"
	"nodewheel/release/config"
	"nodewheel/release/publish"
	"nodewheel/wheel/metadata"
)

// Pipeline describes the project's jobs. It also returns the root of the repository that they belong in.
func (p *Project) Pipeline(ctx context.Context) (pipeline ci.Pipeline, root string, err error) {
	if err := cmp.Or(p.appErr, p.wheelsErr); err != nil {
		return pipeline, "", err
	}
	app, err := npm.FindProject(p.appDir())
	if err != nil {
		return pipeline, "", err
	}
	c := p.Config
	dir, err := filepath.EvalSymlinks(c.Dir)
	if err != nil {
		return pipeline, "", err
	}
	root = cmp.Or(git.Root(dir), dir)
	fromRoot, _ := filepath.Rel(root, dir) // Both are absolute.
	pipeline = ci.Pipeline{
		Name: p.Name, Dir: filepath.ToSlash(fromRoot), TagPrefix: c.Tag.Prefix, Targets: c.Exe.Platforms(),
		Node: c.Exe.Node, Corepack: app.Manager != npm.NPM, Native: c.CI.Native, Secrets: c.CI.Secrets,
		Attest: c.CI.Attestations == nil || *c.CI.Attestations, GitHubRelease: c.CI.GitHubRelease, Update: c.CI.Update,
		Runners: p.gitLabRunners(), HasIndex: c.Publish.RepositoryURL != "",
		Audience: publish.Audience(c.Publish.RepositoryURL),
	}
	for _, core := range p.wheels.Cores() {
		pipeline.RequiresPython = append(pipeline.RequiresPython, core.RequiresPython)
	}
	var sourceErr, setupErr, uploadsErr error
	pipeline.Nodewheel, sourceErr = ci.ParseSource(c.CI.Nodewheel)
	pipeline.Setup, setupErr = ci.ReadSetup(c.Path(c.CI.BuildSetup))
	pipeline.Uploads, uploadsErr = p.uploads()
	return pipeline, root, errors.Join(sourceErr, setupErr, uploadsErr, p.requireLockFile(ctx), p.fitForRunner(app))
}

func (p *Project) gitLabRunners() map[target.Platform][]string {
	runners := map[target.Platform][]string{}
	for name, list := range p.Config.CI.GitLabRunners {
		platforms, _ := target.ParseList([]string{name}, p.Config.Exe.NodeMajor()) // Load has checked it.
		for tag := range strings.SplitSeq(strings.Trim(list, ", "), ",") {
			runners[platforms[0]] = append(runners[platforms[0]], strings.TrimSpace(tag))
		}
	}
	return runners
}

// uploads gives each project its environment. Projects that follow one another in one environment share a job.
func (p *Project) uploads() (uploads []ci.Upload, err error) {
	projects := inUploadOrder(p.wheels.Cores())
	all, named := p.Config.CI.Environments()
	environments := map[string]string{}
	for project, environment := range named {
		if !slices.Contains(projects, metadata.NormalizeName(project)) {
			return nil, setting.Errorf("ci.environment."+project,
				"no project of the release has that name; they are: %s",
				strings.Join(projects, ", "))
		}
		environments[metadata.NormalizeName(project)] = environment
	}
	for _, project := range projects {
		environment := cmp.Or(environments[project], all, ci.DefaultEnvironment)
		if len(uploads) == 0 || uploads[len(uploads)-1].Environment != environment {
			uploads = append(uploads, ci.Upload{Environment: environment})
		}
		last := &uploads[len(uploads)-1]
		last.Projects = append(last.Projects, project)
	}
	return uploads, nil
}

// inUploadOrder names the projects, the runtime first and each SDK after those that it requires.
func inUploadOrder(cores []metadata.Core) []string {
	requires := map[string][]string{}
	for _, core := range cores[1:] {
		required := []string{cores[0].Name}
		for _, text := range core.RequiresDist {
			if requirement, err := metadata.ParseRequirement(text); err == nil {
				required = append(required, requirement.Name)
			}
		}
		requires[core.Name] = required
	}
	requires[cores[0].Name] = nil
	return publish.Order(requires)
}

// fitForRunner reports what builds on a developer's machine, but would fail on a runner, once a tag is spent.
func (p *Project) fitForRunner(app *npm.Project) error {
	c, tool := p.Config, app.Manager.Tool()
	handedIn := slices.IndexFunc(c.SDK, func(sdk config.SDK) bool { return sdk.Wheel != "" })
	// Corepack would take the day's latest pnpm, or Yarn 1.
	needsPin := app.Manager == npm.PNPM || app.Manager == npm.Berry
	switch {
	case handedIn >= 0 && c.App.Build == "":
		return setting.Errorf(fmt.Sprintf("sdk[%d].wheel", handedIn+1),
			"the pipeline cannot make this wheel; build it in app.build, or give that [[sdk]] a project instead")
	case needsPin && !strings.HasPrefix(app.RootManifest.PackageManager, tool+"@"):
		return fmt.Errorf(`the pipeline must know which %s to install; add "packageManager": "%[1]s@VERSION" to %s, `+
			"with what `%[1]s --version` prints", tool, filepath.Join(app.Root, "package.json"))
	case c.CI.Update != "" && p.wrappedTool() == "":
		return setting.Errorf("ci.update", "%w", errNoWrapper)
	case c.CI.Update != "" && app.Manager != npm.NPM:
		return setting.Errorf("ci.update", "`nodewheel update` works with npm's lock file only; remove this key")
	}
	return nil
}
