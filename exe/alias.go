package exe

import (
	"bytes"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"nodewheel/exe/closure"
	"nodewheel/exe/payload"
)

// alias returns the link through which a command starts, or "" for none. npm starts every command
// through a link, and parsers such as yargs take the name in their help from it.
func alias(app *closure.Closure, c payload.Command, entry *closure.File, appFlags []string) (string, error) {
	// Where npm's own link ships, the command is made to be started through it.
	if link := path.Join(app.AppDir, "node_modules/.bin", c.Name); findFile(app, link) == entry {
		return inPayload(link), nil
	}
	// These would look for their own files beside the link.
	keepsLink := c.Direct || slices.Contains(slices.Concat(appFlags, c.NodeFlags), "--preserve-symlinks-main")
	if keepsLink || path.Base(entry.Path) == c.Name {
		return "", nil
	}
	if needed, err := needsRealPath(app, entry); needed || err != nil {
		return "", err
	}
	return path.Join(payload.AliasDir, c.Name), nil
}

const argv1 = `argv(\?\.)?(\[1\]|\.at\(1\))`

var (
	// readsArgv1 also matches `const [, script] = process.argv`.
	readsArgv1 = regexp.MustCompile(argv1 + `|\[[\w$\s]*,\s*[\w$]+[^\]\n]*\]\s*=\s*(process\.)?argv\b[^.]|argv\.slice\([01]\s*,`)
	// followsLink reads it in a way that gives the entry's own path, with a link or without.
	followsLink = regexp.MustCompile(`realpath(Sync)?(\.native)?\(\s*(process\.)?` + argv1)
	// knowsOwnPath matches the ways in which a script gets a path to compare it with.
	knowsOwnPath = regexp.MustCompile(`__filename|import\.meta(\.(url|filename)|\s*[,)])|(module|main\??)\.(filename|id)\b`)
	// usesAsPath matches code that looks beside it, or tests its spelling.
	usesAsPath = regexp.MustCompile(`(dirname|join|resolve)\(\s*(process\.)?` + argv1 + `|` +
		argv1 + `[^;\n]{0,20}\.(endsWith|includes|match)\(|\.test\(\s*(process\.)?` + argv1)
)

// needsRealPath reports whether an entry may compare process.argv[1] with its own path, as in
// `if (process.argv[1] === __filename) main()`. Through a link it would then silently do nothing,
// so any doubt counts as yes: the price of a wrong yes is only a file's name in the help.
func needsRealPath(app *closure.Closure, entry *closure.File) (bool, error) {
	entryCode, err := os.ReadFile(entry.Source)
	if err != nil {
		return false, err
	}
	for _, file := range scriptsNear(app, entry, entryCode) {
		code, err := os.ReadFile(file.Source)
		if err != nil {
			return false, err
		}
		if !bytes.Contains(code, []byte("argv")) || !readsArgv1.Match(followsLink.ReplaceAll(code, nil)) {
			continue
		}
		// The comparison may be in a helper, to which the entry hands its path.
		hasPath := knowsOwnPath.Match(entryCode) || bytes.Contains(code, []byte(path.Base(entry.Path)))
		if hasPath || usesAsPath.Match(code) {
			return true, nil
		}
	}
	return false, nil
}

// scriptsNear lists the entry, the scripts of its package and the app's own, and those of the packages
// that exist to tell whether a script is the main one, such as es-main, if the entry names them.
func scriptsNear(app *closure.Closure, entry *closure.File, entryCode []byte) []closure.File {
	near := map[string]bool{packageOf(entry.Path): true, "": true}
	for _, pkg := range app.Packages {
		if tellsMain.MatchString(pkg.Name) && bytes.Contains(entryCode, []byte(pkg.Name)) {
			near[packageOf(pkg.Path+"/")] = true
		}
	}
	scripts := []closure.File{*entry}
	for _, f := range app.Files {
		if f.Source != "" && closure.HasScriptName(f.Path) && near[packageOf(f.Path)] {
			scripts = append(scripts, f)
		}
	}
	return scripts
}

var tellsMain = regexp.MustCompile(`main|direct|entry|is-cli|esm`)

// packageOf returns the folder of the installed package that holds a file, or "" for the app's own files.
func packageOf(file string) string {
	parts := strings.Split(file, "/")
	for i, part := range slices.Backward(parts[:len(parts)-1]) {
		if part == "node_modules" {
			if strings.HasPrefix(parts[i+1], "@") {
				i++
			}
			return path.Join(parts[:min(i+2, len(parts))]...)
		}
	}
	return ""
}
