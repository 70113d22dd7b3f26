package exe

import (
	"bytes"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"nodewheel/exe/closure"
	"nodewheel/exe/jsimports"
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

const argv1 = `(process\.)?argv(\?\.)?(\[1\]|\.at\(1\))`

var (
	readsArgv1 = regexp.MustCompile(argv1)
	// followsLink reads it in a way that gives the entry's own path, with a link or without.
	followsLink = regexp.MustCompile(`realpath(Sync)?(\.native)?\(\s*` + argv1)
	// usesAsPath matches the uses for which the link may not do.
	usesAsPath = regexp.MustCompile(strings.Join([]string{
		`=\s*` + argv1, // compares it, or keeps it for a use that cannot be seen here
		argv1 + `\s*[!=]=`,
		`\[[\w$\s]*,\s*[\w$]+[^\]\n]*\]\s*=\s*(process\.)?argv($|[^.\w])`, // const [, script] = process.argv
		`(dirname|join|resolve|normalize|pathToFileURL|\.test|\.endsWith)\(\s*` + argv1,
		argv1 + `[^;\n]{0,20}\.(startsWith|endsWith|includes|match)\(`,
		`argv\.(includes|indexOf)\(\s*(__filename|fileURLToPath|import\.meta)`,
	}, "|"))
	// ownPaths are the ways in which a script gets a path to compare it with.
	ownPaths = []string{
		"__filename", "module.filename", "main.filename",
		"import.meta.url", "import.meta.filename", "import.meta)", "import.meta,",
	}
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
		uses := followsLink.ReplaceAll(around(code, "argv"), nil)
		// The comparison may be in a helper, to which the entry hands its path.
		hasPath := func() bool {
			return mentions(entryCode, ownPaths...) || mentions(code, ownPaths...) || mentions(uses, path.Base(entry.Path))
		}
		if usesAsPath.Match(uses) || readsArgv1.Match(uses) && hasPath() {
			return true, nil
		}
	}
	return false, nil
}

// around returns the stretches of text near a word. Patterns would take seconds over a whole bundle.
func around(code []byte, word string) (text []byte) {
	const reach = 80
	copied := 0
	for at := 0; ; at += len(word) {
		skip := bytes.Index(code[at:], []byte(word))
		if skip < 0 {
			return text
		}
		at += skip
		from, to := max(at-reach, copied), min(at+reach, len(code))
		text, copied = append(text, code[from:to]...), to
	}
}

func mentions(code []byte, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(code, []byte(word)) })
}

// scriptsNear lists the entry, the scripts of its package and the app's own, and those of the packages
// that exist to tell whether a script is the main one, such as es-main, if the entry names them.
func scriptsNear(app *closure.Closure, entry *closure.File, entryCode []byte) []closure.File {
	near := map[string]bool{packageOf(entry.Path): true, "": true}
	for _, pkg := range app.Packages {
		if tellsMain.MatchString(pkg.Name) && mentions(entryCode, pkg.Name) {
			near[packageOf(pkg.Path+"/")] = true
		}
	}
	scripts := []closure.File{*entry}
	for _, f := range app.Files {
		if f.Source != "" && jsimports.HasScriptName(f.Path) && near[packageOf(f.Path)] {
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
