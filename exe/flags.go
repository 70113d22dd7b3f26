package exe

import (
	"path"
	"slices"
	"strings"

	"nodewheel/exe/closure"
	"nodewheel/exe/payload"
	"nodewheel/internal/setting"
)

// fileFlags take a file, which Node would look for in the user's working folder.
var fileFlags = []string{
	"-r", "--require", "--import", "--loader", "--experimental-loader", "--env-file", "--env-file-if-exists",
	"--experimental-config-file", "--openssl-config", "--snapshot-blob",
}

// isFileFlag reports one of fileFlags, with or without "=FILE".
func isFileFlag(word string) bool {
	flag, _, _ := strings.Cut(word, "=")
	return slices.Contains(fileFlags, flag)
}

// plainFlags returns the words after Node on a #! line, if they are all flags that mean the same in any folder.
func plainFlags(words []string) []string {
	for _, word := range words {
		isFlag := strings.HasPrefix(word, "--") && word != "--"
		if !isFlag || isFileFlag(word) {
			return nil
		}
	}
	return words
}

// fileIn returns the relative file that flags[i] names, and what comes before it in that word.
func fileIn(flags []string, i int) (prefix, file string, found bool) {
	flag, value, isJoined := strings.Cut(flags[i], "=")
	switch {
	case i > 0 && slices.Contains(fileFlags, flags[i-1]):
		file = flags[i]
	case isJoined && slices.Contains(fileFlags, flag):
		prefix, file = flag+"=", value
	default:
		return "", "", false
	}
	return prefix, file, !path.IsAbs(file) && !strings.HasPrefix(file, "node:") && !strings.HasPrefix(file, "data:")
}

// flaggedFiles lists the app's files that flags name.
func flaggedFiles(flags []string) (files []string) {
	for i := range flags {
		_, file, found := fileIn(flags, i)
		if found {
			files = append(files, file)
		}
	}
	return files
}

// anchorFlags points the flags that name a file at the app's own copy.
func anchorFlags(flags []string, app *closure.Closure) ([]string, error) {
	anchored := slices.Clone(flags)
	for i := range flags {
		prefix, name, found := fileIn(flags, i)
		if !found {
			continue
		}
		file := findFile(app, path.Join(app.AppDir, name))
		if file == nil {
			return nil, setting.Errorf("app.node-flags", "%q is not among the app's files; give a file's path relative "+
				"to app.dir, and check `exclude`. One that may hold credentials ships only if app.include names it", name)
		}
		anchored[i] = prefix + payload.RootMark + "/" + inPayload(file.Path)
	}
	return anchored, nil
}
