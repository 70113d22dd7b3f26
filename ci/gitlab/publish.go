package gitlab

import (
	"fmt"
	"slices"
	"strings"

	"nodewheel/ci"
)

func (w writer) signJobs() (ci.Ordered, error) {
	if !w.Signing.IsWanted() {
		return nil, nil
	}
	j := w.newJob("build", rules(w.releasing(), byHand+` && $SIGN_WHEELS == "true"`))
	w.provision(&j)
	j.Parallel, j.Needs = forEach(w.Signing.Targets), []string{w.jobName("build")}
	j.Environment = ci.Map("name", ci.SigningEnvironment, "action", "prepare")
	setup, err := w.setupCommands(w.Signing.Setup)
	part, signed := fromRoot(partsDir+"/$BUILD_TARGETS"), fromRoot(signedDir+"/$BUILD_TARGETS")
	j.Script = slices.Concat(w.enter(w.Signing.Secrets...), w.install("python3"), setup, []string{
		"mkdir -p " + fromRoot(signedDir),
		// A release of pure wheels has them all in its first part.
		fmt.Sprintf("if ls %s/*.whl; then mv %[1]s %s; nodewheel sign %[2]s; fi", part, signed),
	})
	j.Artifacts = ci.Map("paths", []string{signedDir + "/"})
	return ci.Map(w.jobName("sign"), j), err
}

// projectRegistry is where the wheels go when nothing names an index. The job's own token may upload there.
const projectRegistry = `export TWINE_REPOSITORY_URL=` +
	`"${TWINE_REPOSITORY_URL:-$CI_API_V4_URL/projects/$CI_PROJECT_ID/packages/pypi}"`

func (w writer) publishJobs() (jobs ci.Ordered) {
	for i, upload := range w.Uploads {
		j := w.newJob("deploy", rules(w.releasing()))
		w.provision(&j)
		j.Dependencies = new(w.partJobs())
		if i > 0 { // Jobs of one stage would run side by side.
			j.Needs = append(w.partJobs(), w.jobName(w.UploadName(i-1)))
		}
		j.Environment, j.ResourceGroup = ci.Map("name", upload.Environment), w.Qualified("wheels")
		j.Script = slices.Concat(w.enter(password), w.install("python3"), []string{"nodewheel " + gather("$CI_PROJECT_DIR")})
		if !w.HasIndex {
			j.Script = append(j.Script, projectRegistry)
		}
		if w.Audience != "" {
			j.IDTokens = ci.Map(strings.ToUpper(w.Audience)+"_ID_TOKEN", ci.Map("aud", w.Audience))
		}
		if w.Audience != "" && w.Attest {
			j.IDTokens = append(j.IDTokens, ci.Map("SIGSTORE_ID_TOKEN", ci.Map("aud", "sigstore"))...)
			j.Script = append(j.Script, ci.Attest())
		}
		j.Script = append(j.Script, w.Publish(upload))
		jobs = append(jobs, ci.Entry{Key: w.jobName(w.UploadName(i)), Value: j})
	}
	return jobs
}
