package release

import (
	"context"
	"maps"
	"slices"

	"nodewheel/exe/closure"
	"nodewheel/internal/files"
	"nodewheel/internal/problems"
	"nodewheel/internal/progress"
	"nodewheel/internal/setting"
	"nodewheel/release/checkout"
	"nodewheel/wheel"
)

// An account makes sure that a release lacks no file that must ship. It is opened on the user's tree, which is what
// they have tested, and lists what would ship from there. It is settled once the install and app.build have run in the
// fresh checkout, which must then have all of that. Dependencies are not in it: package closure checks them against
// the lock file.
type account struct {
	sources
	fresh   *checkout.Checkout
	working *wheel.Set     // the Python side in the user's tree
	ignored []checkout.Gap // the git-ignored files among the sources
}

// openAccount refuses at once what the checkout lacks and no build can make, such as a link that leads out of it.
func (plan *Plan) openAccount(ctx context.Context, fresh *checkout.Checkout) (*account, error) {
	listed, err := plan.sources(ctx)
	if err != nil {
		return nil, err
	}
	a := &account{sources: listed, fresh: fresh, working: plan.Project.wheels}
	gaps, err := fresh.Gaps(ctx, slices.Collect(maps.Keys(a.claims)))
	if err != nil {
		return nil, err
	}
	var lasting []checkout.Gap
	for _, gap := range append(gaps, fresh.LinksOut(a.outsideApp)...) {
		if gap.Err == nil {
			a.ignored = append(a.ignored, gap)
		} else {
			lasting = append(lasting, gap)
		}
	}
	lasting, _, err = a.confirm(ctx, lasting)
	refusals := []error{err}
	for _, gap := range lasting {
		refusals = append(refusals, gap.Err)
	}
	return a, problems.Join(refusals...)
}

// confirm asks a Python project's backend about the gaps that merely lie in its folder, and drops those that it does
// not ship. For those that it does ship, it also returns the name in the wheel, by path.
func (a *account) confirm(ctx context.Context, gaps []checkout.Gap) ([]checkout.Gap, map[string]string, error) {
	var asked []string
	for _, gap := range gaps {
		if a.claims[gap.Path] == possible {
			asked = append(asked, gap.Path)
		}
	}
	if len(asked) == 0 {
		return gaps, nil, nil
	}
	defer progress.Start(ctx, "ask the backend what it ships from your tree", 0).End()
	inWheel, err := a.working.Confirm(ctx, asked)
	staysOut := func(gap checkout.Gap) bool { return a.claims[gap.Path] == possible && inWheel[gap.Path] == "" }
	return slices.DeleteFunc(slices.Clone(gaps), staysOut), inWheel, err
}

// takeAll is for --skip-build, the user's word that their git-ignored files are right.
func (b *build) takeAll(ctx context.Context) error {
	gaps, _, err := b.account.confirm(ctx, b.account.ignored)
	if err != nil {
		return err
	}
	b.account.ignored = nil
	return b.take(gaps, "with --skip-build, the release has these git-ignored files from your working tree:")
}

func (b *build) take(gaps []checkout.Gap, warning string) error {
	tops, err := b.account.fresh.Take(gaps)
	if len(tops) > 0 {
		b.release.Ignored = append(b.release.Ignored, tops...)
		b.warn(warning + progress.List(tops))
	}
	return err
}

// settleAccount stops a release that lacks what must ship. It judges a git-ignored folder as a whole: if the build has
// made dist/ anew, a file that only the user's dist/ has is taken to be stale, unless the config names that very file.
func (b *build) settleAccount(ctx context.Context) error {
	a := b.account
	if a == nil {
		return nil
	}
	absent := slices.DeleteFunc(slices.Clone(a.ignored), func(gap checkout.Gap) bool { return a.fresh.Has(gap.Path) })
	absent, inWheel, err := a.confirm(ctx, absent)
	if err != nil {
		return err
	}
	var named []checkout.Gap
	var lacking, leftOver []string
	for _, gap := range absent {
		claim, folderIsMade := a.claims[gap.Path], a.fresh.Has(gap.Top)
		isAskedFor := claim == byName || claim == byPattern && !folderIsMade
		isLitter := claim != byPattern && closure.IsBuildLitter(gap.Path)
		switch {
		case isAskedFor:
			named = append(named, gap)
		case isLitter, b.backendMakes(ctx, inWheel[gap.Path]):
		// No wheel will miss it.
		case folderIsMade:
			leftOver = append(leftOver, a.fresh.Name(gap.Path))
		default:
			lacking = append(lacking, a.fresh.Name(gap.Top))
		}
	}
	if err := b.take(named, "the config names these git-ignored files, and nothing has made them, so the release has "+
		"them from your working tree:"); err != nil {
		return err
	}
	for _, dir := range a.generated {
		if !a.fresh.Has(dir) {
			lacking = append(lacking, a.fresh.Name(dir))
		}
	}
	// This part does not depend on the user's tree, so a clean clone gets the same answer.
	inCheckout, err := b.sources(ctx)
	if err != nil {
		return err
	}
	for _, path := range inCheckout.unmade {
		lacking = append(lacking, a.fresh.Name(path))
	}
	for _, pattern := range inCheckout.unmatched {
		isSame := func(theirs string) bool { return a.fresh.Twin(theirs) == pattern }
		matchesInUsersTree := !slices.ContainsFunc(a.unmatched, isSame)
		if matchesInUsersTree {
			lacking = append(lacking, a.fresh.Name(pattern))
		}
	}
	if len(lacking) > 0 {
		return b.lackingError(outermost(lacking))
	}
	if len(leftOver) > 0 {
		b.warn("these git-ignored files of yours lie in folders that the release has made anew, and it lacks them. " +
			"If they are not stale, have app.build make them:" + progress.List(leftOver))
	}
	return nil
}

// backendMakes reports a file, such as a module that holds the version, which a backend writes for each wheel.
func (b *build) backendMakes(ctx context.Context, nameInWheel string) bool {
	if nameInWheel == "" {
		return false
	}
	made, _ := b.Project.wheels.BackendsMake(ctx, b.release, nameInWheel) // Building the wheel reports a failure.
	return made
}

// outermost sorts names, and drops those that lie below another.
func outermost(names []string) (kept []string) {
	for _, name := range slices.Sorted(slices.Values(names)) {
		if !slices.ContainsFunc(kept, func(above string) bool { return files.Within(above, name) }) {
			kept = append(kept, name)
		}
	}
	return kept
}

func (plan *Plan) lackingError(names []string) error {
	remedy := `Have app.build make them, and commit that`
	if plan.Project.Config.App.Build == "" {
		remedy = `Add the command that makes them under [app], such as build = "npm run build", and commit that`
	}
	if !plan.SkipBuild {
		remedy += ". Or pass --skip-build to ship the copies in your tree"
	}
	return setting.Errorf("app.build", "a release is built from a fresh checkout, which lacks these git-ignored files that "+
		"must ship:%s\n%s. If they need not ship, delete them and whatever names them, or exclude them: "+
		"the app's under [app], and a Python package's in its own settings",
		progress.List(names), remedy)
}
