package release

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/ci"
	"nodewheel/exe"
	"nodewheel/exe/npm"
	"nodewheel/exe/target"
	"nodewheel/internal/git"
	"nodewheel/internal/setting"
	"nodewheel/release/publish"
	"nodewheel/wheel/metadata"
)

// Pipeline describes the project's jobs. It also returns the root of the repository that they belong in.
func (p *Project) Pipeline(ctx context.Context) (pipeline ci.Pipeline, root string, err error) {
	c := p.Config
	// Without an app, the pipeline wraps executables that the project's own steps bring.
	wraps := p.manifest == nil && c.App.Dir == "."
	if !wraps && p.appErr != nil {
		return pipeline, "", p.appErr
	}
	if p.Name == "" && p.hasConfig() {
		return pipeline, "", setting.Errorf("exe.name", "there is no package.json, so set this to the name of the "+
			"executable that the wheels are to hold; or name the app's folder in app.dir")
	}
	if p.wheelsErr != nil {
		return pipeline, "", p.wheelsErr
	}
	dir, err := filepath.EvalSymlinks(c.Dir)
	if err != nil {
		return pipeline, "", err
	}
	root = cmp.Or(git.Root(dir), dir)
	fromRoot, _ := filepath.Rel(root, dir) // Both are absolute.
	pipeline = ci.Pipeline{
		Name: p.Name, Dir: filepath.ToSlash(fromRoot), TagPrefix: c.Tag.Prefix,
		Targets: c.Exe.Platforms(), Node: c.Exe.Node, Wraps: wraps, Native: c.CI.Native, Secrets: c.CI.Secrets,
		SmokeEnv: c.Smoke.Env, ByHand: c.CI.PublishOn == "dispatch", Attest: c.CI.Attestations == nil || *c.CI.Attestations,
		HasIndex: c.Publish.RepositoryURL != "", Audience: publish.Audience(c.Publish.RepositoryURL),
		GitHubRelease: c.CI.GitHubRelease, Update: c.CI.Update, HasTool: p.wrappedTool() != "",
		Runners: p.gitLabRunners(),
	}
	for _, core := range p.wheels.Cores() {
		pipeline.RequiresPython = append(pipeline.RequiresPython, core.RequiresPython)
	}
	var sourceErr, setupErr, signingErr, uploadsErr error
	pipeline.Nodewheel, sourceErr = ci.ParseSource(c.CI.Nodewheel, p.nodewheelHashes())
	pipeline.Setup, setupErr = ci.ReadSetup("ci.build-setup", c.Path(c.CI.BuildSetup))
	pipeline.Signing, signingErr = p.signing()
	pipeline.Uploads, uploadsErr = p.uploads()
	foresee := p.forecaster(ctx)
	failures := []error{sourceErr, setupErr, signingErr, uploadsErr, p.fitForRunner(ctx, root, foresee)}
	if !wraps {
		app, err := npm.FindProject(p.appDir())
		if err != nil {
			return pipeline, "", err
		}
		pipeline.Corepack, pipeline.CacheKey = app.Manager != npm.NPM, p.cacheKey()
		failures = append(failures, p.requireLockFile(ctx), p.installsOnRunner(app))
	}
	pipeline.Warnings = p.doubtsOfRunner(ctx, pipeline, root, foresee)
	return pipeline, root, errors.Join(failures...)
}

func (p *Project) nodewheelHashes() map[target.Platform]string {
	hashes := map[target.Platform]string{}
	for name, hash := range p.Config.CI.NodewheelSHA256 {
		platform, _ := target.ParsePlatform(name) // Load has checked it.
		hashes[platform] = hash
	}
	return hashes
}

func (p *Project) signing() (signing ci.Signing, err error) {
	c := p.Config
	hasNoCommand := func(platform target.Platform) bool { return c.Sign.Command(platform) == "" }
	signing = ci.Signing{Targets: slices.DeleteFunc(slices.Clone(c.Exe.Platforms()), hasNoCommand), Secrets: c.Sign.Secrets}
	signing.Setup, err = ci.ReadSetup("sign.setup", c.Path(c.Sign.Setup))
	return signing, err
}

// cacheKey changes with whatever decides which frames the jobs accept, since a cache cannot be written twice.
func (p *Project) cacheKey() string {
	c := p.Config
	var pins string
	for _, platform := range c.Exe.Platforms() {
		pins += exe.FramesPin(c.Exe.Node, platform)
	}
	isOff := c.CI.Cache != nil && !*c.CI.Cache
	if isOff || pins == "" || c.Runtime.IsThin() { // A thin wheel holds no Node.
		return ""
	}
	return fmt.Sprintf("nodewheel-frames-%.8x", sha256.Sum256([]byte(c.CI.Nodewheel+pins)))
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
