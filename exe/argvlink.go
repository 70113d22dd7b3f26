package exe

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"nodewheel/exe/closure"
	"nodewheel/exe/jsimports"
	"nodewheel/exe/payload"
	"nodewheel/internal/shebang"
)

// argvLink returns the link through which a command starts, or "" for none. npm starts every command
// through a link, and parsers such as yargs take the name in their help from it.
func (b *builder) argvLink(app *closure.Closure, c payload.Command, entry *closure.File) (string, error) {
	link := path.Join(payload.ArgvLinkDir, c.Name)
	binLink := path.Join(app.AppDir, "node_modules/.bin", c.Name)
	hasBinLink := findFile(app, binLink) == entry
	if hasBinLink {
		link = inPayload(binLink)
	}
	// These would look for their own files beside the link.
	keepsLink := c.Direct || slices.Contains(slices.Concat(b.App.NodeFlags, c.NodeFlags), "--preserve-symlinks-main")
	isPublished := packageOf(entry.Path) != ""
	switch {
	case hasBinLink && (isPublished || c.Direct):
		return link, nil // All its users start it through this link.
	case keepsLink || path.Base(entry.Path) == c.Name:
		return "", nil
	}
	needed, err := b.argv.needsRealPath(app, entry)
	if needed || err != nil {
		return "", err
	}
	return link, nil
}

// argvReaders are packages whose uses of process.argv do not depend on a link. They take a command's name from it,
// or look for flags such as --color.
var argvReaders = append(strings.Fields(`
	yargs-parser minimist mri arg command-line-args nopt dotenv
	chalk has-flag supports-color picocolors colorette ansis colors @colors/colors
`), jsimports.ArgvParsers...)

// An argvScan reads each script once, however many commands and platforms have it.
type argvScan struct {
	mutex   sync.Mutex
	answers map[string]bool // those of mayUsePath
}

func newArgvScan() *argvScan { return &argvScan{answers: map[string]bool{}} }

// needsRealPath reports whether any script that ships may compare process.argv[1] with a path, as in
// `if (process.argv[1] === __filename) main()`. Through a link the app would then silently do nothing,
// so any doubt counts as yes: the price of a wrong yes is only a file's name in the help.
func (s *argvScan) needsRealPath(app *closure.Closure, entry *closure.File) (bool, error) {
	s.mutex.Lock() // A platform waits for another's answers, rather than read the same files beside it.
	defer s.mutex.Unlock()
	needed, err := s.mayUsePath(entry.Source)
	if needed || err != nil {
		return needed, err
	}
	known := map[string]bool{}
	for _, pkg := range app.Packages {
		known[pkg.Path] = !pkg.Own && slices.Contains(argvReaders, pkg.Name)
	}
	for _, f := range app.Files {
		if !mayBeScript(f) || known[packageOf(f.Path)] {
			continue
		}
		needed, err := s.mayUsePath(f.Source)
		if needed || err != nil {
			return needed, err
		}
	}
	return false, nil
}

func (s *argvScan) mayUsePath(source string) (bool, error) {
	if answer, isRead := s.answers[source]; isRead {
		return answer, nil
	}
	code, err := os.ReadFile(source)
	if err != nil {
		return false, err
	}
	s.answers[source] = !jsimports.IgnoresScriptPath(code)
	return s.answers[source], nil
}

func mayBeScript(f closure.File) bool {
	if f.Source == "" || jsimports.HasTypesName(f.Path) {
		return false
	}
	if path.Ext(f.Path) == "" {
		line, _ := shebang.Read(f.Source) // Packing reports a file that cannot be read.
		return line.StartsNode()
	}
	return jsimports.HasScriptName(f.Path)
}

// noteSharedEntries warns of commands that the app cannot tell apart.
func noteSharedEntries(commands []payload.Command) (notes []string) {
	for i, c := range commands {
		first := slices.IndexFunc(commands, func(other payload.Command) bool { return other.Path == c.Path })
		hasOwnName := c.ArgvLink != "" || path.Base(c.Path) == c.Name
		if first < i && !hasOwnName {
			notes = append(notes, fmt.Sprintf("the commands %s and %s run one file, and process.argv[1] is that file's path "+
				"for both; if the app must tell them apart, give each an entry of its own", commands[first].Name, c.Name))
		}
	}
	return notes
}
