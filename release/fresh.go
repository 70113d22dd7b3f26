package release

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"nodewheel/ci"
	"nodewheel/internal/files"
	"nodewheel/internal/git"
	"nodewheel/internal/problems"
	"nodewheel/internal/progress"
	"nodewheel/internal/setting"
	"nodewheel/release/config"
	"nodewheel/tagging"
)

// checkCheckout makes the checks that a build from a fresh checkout needs first.
func (plan *Plan) checkCheckout(ctx context.Context) error {
	p, tag := plan.Project, plan.Version.Tag
	if !plan.NeedsCheckout {
		return nil
	}
	if plan.Version.Commit == "" {
		return fmt.Errorf("--fresh builds a commit, and %s has none; commit the project to a git repository first",
			p.Config.Dir)
	}
	changes, err := tagging.Changes(ctx, p.Config.Dir)
	if err != nil {
		return err
	}
	tagWasAskedFor := plan.wantsWheels() && tag != "" && slices.Contains([]string{plan.Tag, ci.Detect(os.Getenv).Tag}, tag)
	if len(changes) > 0 && tagWasAskedFor {
		// They would be left out, and whoever made them may count on them.
		return fmt.Errorf("%s must hold exactly its commit, but the working tree has uncommitted changes; "+
			"commit, stash or ignore them first:%s", tag, progress.List(changes))
	} else if len(changes) > 0 {
		plan.Warnings = append(plan.Warnings, "--fresh builds the last commit, without these changes:"+progress.List(changes))
	}
	if !plan.SkipBuild {
		plan.Warnings = append(plan.Warnings, p.unreadSettings(ctx)...)
	}
	passedOver, err := p.passOverSubmodules(ctx)
	plan.Warnings = append(plan.Warnings, passedOver...)
	return problems.Join(err, p.checkCommittable(ctx))
}

// checkCommittable refuses settings that no commit can hold.
func (p *Project) checkCommittable(ctx context.Context) error {
	var refusals []error
	file := p.Config.Path(config.FileName)
	if files.Exists(file) && git.WouldIgnore(ctx, file) {
		refusals = append(refusals, fmt.Errorf("git ignores %s, so a fresh checkout would be built without your "+
			"settings; add it with `git add --force`, and commit it", file))
	}
	root := git.Root(p.Config.Dir)
	for _, named := range p.Config.SourcePaths() {
		if filepath.IsAbs(named.Path) || !files.Within(root, p.Config.Path(named.Path)) {
			refusals = append(refusals, setting.Errorf(named.Key, "%s is not a relative path within the repository, "+
				"so no commit can hold it; move it there, or have app.build fetch it", named.Path))
		}
	}
	return problems.Join(refusals...)
}

// Bundlers read these without being asked, and do without them in silence. Those for other modes are not read.
var (
	buildSettings = []string{".env", ".env.*", "*.env", "*.local.{json,yaml,yml,toml,js,mjs,cjs,ts}"}
	otherModes    = []string{"{,*.}{dev,development,test,testing,example,sample,template}{,.*}"}
)

// unreadSettings warns of git-ignored files that app.build is likely to read. Only their names say so, and most hold a
// developer's own keys, which must stay out of a release. So this cannot be an error.
func (p *Project) unreadSettings(ctx context.Context) []string {
	if p.Config.App.Build == "" {
		return nil
	}
	root := git.Root(p.Config.Dir)
	ignored, _ := git.Ignored(ctx, root, root) // The checkout reports a git that fails.
	var names []string
	for _, path := range ignored {
		name, _ := filepath.Rel(root, path) // It lies below.
		base, folder := filepath.Base(path), filepath.Dir(name)
		inToolsFolder := folder != "." && strings.HasPrefix(filepath.Base(folder), ".")
		info, err := os.Stat(path)
		isSettings := files.MatchAny(buildSettings, base) && !files.MatchAny(otherModes, base) && !inToolsFolder
		if isSettings && err == nil && !info.IsDir() {
			names = append(names, filepath.ToSlash(name))
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []string{"app.build runs in a fresh checkout, without these git-ignored files of yours. If it reads one, the " +
		"release will differ from your own build; commit what is no secret, or export it as variables:" + progress.List(names)}
}
