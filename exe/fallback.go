package exe

import (
	_ "embed"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"nodewheel/exe/closure"
	"nodewheel/exe/contents"
	"nodewheel/exe/payload"
)

//go:embed scripts/fallback.cjs
var fallbackScript string

// The script lies among the packages, so it is wherever the app's files are, and no search of the app's own meets it.
const (
	fallbackPath = payload.AppDir + "/node_modules/.nodewheel-fallback.cjs"
	fallbackFlag = "--require=" + payload.RootMark + "/" + fallbackPath
)

// addFallback lets the user's files find the app's packages by name.
func addFallback(image *contents.Image, app *closure.Closure) {
	folders, _ := json.Marshal(packageFolders(app)) // Strings cannot fail.
	script := strings.Replace(fallbackScript, "const listed = [];", "const listed = "+string(folders)+";", 1)
	image.Files = append(image.Files, textInput(fallbackPath, payload.File, script))
	image.Launch.NodeFlags = slices.Concat([]string{fallbackFlag}, image.Launch.NodeFlags)
}

// packageFolders lists the node_modules folders to search. Of several copies of a package, the one that is fewest
// dependencies away from the app comes first.
func packageFolders(app *closure.Closure) []string {
	byPath := map[string]closure.Package{}
	for _, pkg := range app.Packages {
		byPath[pkg.Path] = pkg
	}
	folders := []string{path.Join(app.AppDir, "node_modules")}
	queue, named := []string{app.AppDir}, map[string]bool{}
	for i := 0; i < len(queue); i++ {
		pkg := byPath[queue[i]]
		delete(byPath, queue[i])
		queue = append(queue, pkg.Dependencies...)
		above, name, isInstalled := cutLast("/"+pkg.Path, "/node_modules/")
		folder := path.Join(".", above, "node_modules")
		if isInstalled && !named[name] && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
		named[name] = true
	}
	return folders
}

func cutLast(text, separator string) (before, after string, found bool) {
	at := strings.LastIndex(text, separator)
	if at < 0 {
		return text, "", false
	}
	return text[:at], text[at+len(separator):], true
}
