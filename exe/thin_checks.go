package exe

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"unicode/utf16"

	"nodewheel/exe/closure"
	"nodewheel/exe/contents"
	"nodewheel/exe/payload"
	"nodewheel/internal/progress"
	"nodewheel/internal/setting"
)

// checkNodeAPI refuses an addon that loads in one major version of Node only.
func checkNodeAPI(app *closure.Closure) error {
	for _, f := range app.Files {
		if f.NodeABI != 0 {
			return setting.Errorf("runtime.layout", "%s does not use Node-API, so it loads in one major version of Node "+
				"only, and a thin wheel runs on any from 22 on; use a version of it with Node-API, or %s", f.Path, useExecutable)
		}
	}
	return nil
}

func checkDots(app App, files *closure.Closure) error {
	avoids, cause := avoidsDots(app, files)
	if !avoids {
		return nil
	}
	const trouble = `a thin wheel lies wherever pip puts it, which is often below .venv`
	if cause == "" {
		return setting.Errorf("runtime.layout", `app.avoid-dot-folders is true, but %s; use layout = "executable"`, trouble)
	}
	return setting.Errorf("runtime.layout", `%s, and %s. If the app works there, which `+"`nodewheel smoke`"+` tries, `+
		`set app.avoid-dot-folders = false; otherwise use layout = "executable"`, cause, trouble)
}

func noteEmptyFolders(image *contents.Image) []string {
	var empty []string
	for _, f := range image.Files {
		name := inApp(f.Path)
		// npm's tarballs hold no empty folder, so no published package counts on one.
		if f.Kind == payload.Dir && packageOf(name+"/") == "" {
			empty = append(empty, name)
		}
	}
	if len(empty) == 0 {
		return nil
	}
	return []string{"pip installs no empty folder; if the app needs one of these, put a file in it:" + progress.List(empty)}
}

// longestSafePath leaves room, in Windows' 260 characters, for the longest usual folder of packages: the Store Python's.
const longestSafePath = 100

func noteLongPaths(image *contents.Image, folder string) []string {
	lengths := map[string]int{}
	for _, f := range image.Files {
		name := path.Join(folder, f.Path)
		length := len(utf16.Encode([]rune(name))) // as Windows counts
		if length > longestSafePath {
			lengths[name] = length
		}
	}
	if len(lengths) == 0 {
		return nil
	}
	long := slices.Sorted(maps.Keys(lengths))
	slices.SortStableFunc(long, func(a, b string) int { return lengths[b] - lengths[a] })
	const room = 260 - 2 // A separator and the final NUL count too.
	return []string{fmt.Sprintf("on Windows without long paths, pip fails where the path of site-packages is over %d "+
		"characters. A usual venv has 80, pre-commit 100 and the Store's Python 160. Shorten runtime.module, "+
		"or exclude the longest of these:%s", room-lengths[long[0]], progress.List(long))}
}
