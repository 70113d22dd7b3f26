package exe

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"nodewheel/exe/closure"
)

// mindDots are the packages that treat a path differently if a folder above the app starts with a dot.
var mindDots = []string{
	// These answer 404 for a file that is named by its whole path.
	"express", "send", "koa-send", "@koa/send", "@fastify/send", "@fastify/static",
	"@nestjs/platform-express", "@nestjs/serve-static",
	// In these, * and ** do not match such a folder.
	"glob", "fast-glob", "globby", "tinyglobby", "minimatch", "micromatch", "picomatch", "anymatch", "multimatch",
}

// mindsDots reports a package of that list. Express 3 and 4, and the send that they use, look only at a file's own name.
func mindsDots(pkg closure.Package) bool {
	major, _, _ := strings.Cut(pkg.Version, ".")
	isOlder := pkg.Name == "express" && slices.Contains([]string{"3", "4"}, major) || pkg.Name == "send" && major == "0"
	return slices.Contains(mindDots, pkg.Name) && !isOlder
}

// avoidsDots reports whether an app must be unpacked where no folder's name starts with a dot. If that was
// not set but worked out, cause says from what.
func avoidsDots(app App, files *closure.Closure) (avoids bool, cause string) {
	if app.AvoidDotFolders != nil {
		return *app.AvoidDotFolders, ""
	}
	// A package whose command the app runs does not count: npx runs it below ~/.npm, so it works there.
	lends := map[string]bool{}
	for _, c := range app.Commands {
		entry := findFile(files, path.Join(files.AppDir, c.Entry))
		if entry != nil {
			lends[packageOf(entry.Path)] = true
		}
	}
	minding := map[string]closure.Package{}
	for _, pkg := range files.Packages {
		if mindsDots(pkg) && !lends[pkg.Path] {
			minding[pkg.Path] = pkg
		}
	}
	for _, own := range files.Packages {
		for _, at := range own.Dependencies {
			pkg, minds := minding[at]
			if minds && own.Own {
				return true, fmt.Sprintf("%s %s treats folders such as ~/.cache differently", pkg.Name, pkg.Version)
			}
		}
	}
	return false, ""
}

func noteDots(cause string) string {
	return cause + ", so on Linux the app unpacks into ~/nodewheel-apps; " +
		"set app.avoid-dot-folders to true to confirm that, or to false if the app does not need it"
}
