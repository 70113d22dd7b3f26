package gitlab

import (
	"fmt"
	"slices"

	"nodewheel/ci"
	"nodewheel/exe/target"
)

// forEach runs a job once for each target, named in $BUILD_TARGETS. A job has one archive of artifacts, and a
// self-managed GitLab takes 100 MB: as much as PyPI does for one wheel, and less than a release.
func forEach(platforms []target.Platform) ci.Ordered {
	return ci.Map("matrix", []ci.Ordered{ci.Map("BUILD_TARGETS", target.Names(platforms))})
}

func (w writer) build() (job, error) {
	// A development version counts the commits since the last tag.
	j := w.newJob("build", w.onRequest(), "GIT_DEPTH", "0")
	w.provision(&j)
	j.Parallel, j.Dependencies = forEach(w.Targets), &[]string{}
	if len(w.Secrets) > 0 {
		j.Environment = ci.Map("name", BuildEnvironment(w.Pipeline), "action", "prepare")
	}
	j.Script = slices.Concat(w.enter(w.Secrets...), w.install("python3"))
	if w.CacheKey != "" {
		j.Cache = w.cache("pull")
		move := fmt.Sprintf(`if [ -d %[1]s ]; then mv %[1]s "$RUNNER_TEMP/frames"; fi`, fromRoot(framesDir))
		j.Script = append(j.Script, move, ci.LoadFrames)
	}
	setup, err := w.setupCommands(w.Setup)
	j.Script = slices.Concat(j.Script, []string{w.Prepare()}, setup, []string{w.Build()})
	j.Artifacts = ci.Map("paths", []string{toolsDir + "/"})
	j.Script = append(j.Script, w.handOver()...)
	return j, err
}

// handOver puts one target's part of the release among the artifacts. Only the first part has the pure wheels, so a
// build need not make them alike each time.
func (w writer) handOver() []string {
	part := fromRoot(partsDir + "/$BUILD_TARGETS")
	script := []string{
		fmt.Sprintf(`if [ "$BUILD_TARGETS" != %s ]; then rm -f dist-python/*-any.whl; fi`, w.Targets[0]),
		"mkdir -p " + part,
		`find . -maxdepth 2 -path './dist-python/*.whl' -exec mv {} ` + part + ` \;`,
	}
	if !w.Nodewheel.NeedsGo() {
		return script
	}
	for _, platform := range w.smoked() {
		compile := w.Nodewheel.CrossCompile(platform, "$CI_PROJECT_DIR/"+toolsDir)
		script = append(script, fmt.Sprintf(`if [ "$BUILD_TARGETS" = %s ]; then %s; fi`, platform, compile))
	}
	return script
}

// partJobs are those whose artifacts make up the release. GitLab passes over one that its rules have left out.
func (w writer) partJobs() []string {
	if w.Signing.IsWanted() {
		return []string{w.jobName("build"), w.jobName("sign")}
	}
	return []string{w.jobName("build")}
}

// gather gives the arguments with which nodewheel puts the parts together. root spells the checkout for the shell.
func gather(root string) string {
	return fmt.Sprintf(`ci gather "%[1]s/%s" "%[1]s/%[3]s"`, root, partsDir, signedDir)
}

func (w writer) cache(policy string) ci.Ordered {
	return ci.Map("key", w.CacheKey, "paths", []string{framesDir + "/"}, "policy", policy)
}

// framesJobs fills the cache for the next release, beside this one's build. It runs none of the project's code.
func (w writer) framesJobs() ci.Ordered {
	if w.CacheKey == "" {
		return nil
	}
	j := w.newJob("build", rules(w.isTag()))
	w.provision(&j)
	j.Dependencies, j.Cache, j.AllowFailure = &[]string{}, w.cache("pull-push"), true
	j.Script = slices.Concat(w.enter(), w.install("python3"), []string{"nodewheel ci frames --fill " + fromRoot(framesDir)})
	return ci.Map(w.jobName("frames"), j)
}
