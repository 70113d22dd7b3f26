package closure

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// withholds reports whether a file of the user's is a secret that `include` does not name, and tells the user so.
// Nobody expects a package's own lock file or registry settings to ship, unless something refers to them.
func (c *chooser) withholds(it item, referredTo bool) (bool, error) {
	if it.dir || c.rules.includesByName(it.path) {
		return false, nil
	}
	secret, err := isSecret(it, relative(c.project.Root, it.path))
	atTop := c.packages[filepath.Dir(it.path)] != nil
	unmissed := atTop && !referredTo && matchAny(managerFiles, strings.ToLower(filepath.Base(it.path)))
	if secret && !unmissed {
		c.notef("%s may hold credentials, so it does not ship; to ship it, add %s under [app]",
			c.rules.name(c.pkg, it.path), configLine("include", relative(c.rules.appDir, it.path)))
	}
	return secret, err
}

var (
	// Templates hold no values, and code that mentions a key is still code.
	templateNames = []string{"*.{example,sample,template,dist}", "{example,sample,template}.env"}
	codeNames     = []string{"*.{js,mjs,cjs,jsx,ts,mts,cts,tsx,map,md,html,css,wasm}"}
)

// isSecret judges a file by its path in the project, and then by its content.
func isSecret(it item, rel string) (bool, error) {
	rel = strings.ToLower(rel)
	switch name := path.Base(rel); {
	case matchAny(templateNames, name):
		return false, nil
	case matchAny(secretNames, name) || matchAny(secretPaths, rel):
		return true, nil
	case !it.isText() || matchAny(codeNames, name):
		return false, nil
	}
	return holdsPrivateKey(it)
}

// The line breaks may be escaped, as in a service account's JSON.
var privateKey = regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----(\s|\\+[rn])+[A-Za-z0-9+/]`)

// holdsPrivateKey searches a file of any size, one window at a time. Windows overlap by more than a key's first line.
func holdsPrivateKey(it item) (bool, error) {
	const window, overlap = 256 << 10, 4 << 10
	file, err := os.Open(it.source)
	if err != nil {
		return false, err
	}
	defer file.Close()
	buffer := make([]byte, min(it.size, window+overlap))
	for at := int64(0); at < it.size; at += window {
		n, err := file.ReadAt(buffer, at)
		if err != nil && !errors.Is(err, io.EOF) {
			return false, err
		}
		if privateKey.Match(buffer[:n]) || at == 0 && isDERKey(it.path, buffer[:n]) {
			return true, nil
		}
	}
	return false, nil
}

// isDERKey knows a key in DER by its start: a sequence, whose first field is a version. A certificate has none there.
func isDERKey(name string, head []byte) bool {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".key", ".p8", ".pk8":
		return bytes.HasPrefix(head, []byte{0x30})
	case ".der":
		return bytes.Contains(head[:min(len(head), 6)], []byte{2, 1})
	}
	return false
}

// A login is a user with a password, or a token in the user's place. A variable such as $TOKEN is neither.
const login = `:\\?/\\?/(?:[^\s"/:@]*:[^\s"/@$<{*][^\s"/@]*|[\w-]{20,})@`

var (
	anyLogin = regexp.MustCompile(login)
	// Published packages have made-up logins in their scripts and descriptions. One that fetches code is real.
	sourceLogin = regexp.MustCompile(`"(?:[^\s"]+@)?(?:git\+)?(?:https?|ssh|git)` + login)
)

// findPassword returns the line of a manifest or a lock file on which a URL holds a password, or 0.
func findPassword(it item, own bool) (line int32, err error) {
	if name := filepath.Base(it.path); name != "package.json" && !isLockFile(name) {
		return 0, nil
	}
	text, err := os.ReadFile(it.source)
	if err != nil {
		return 0, err
	}
	at := anyLogin.FindIndex(text) // This one skips from colon to colon, so it goes first.
	if at != nil && !own {
		at = sourceLogin.FindIndex(text)
	}
	if at == nil {
		return 0, nil
	}
	return int32(1 + bytes.Count(text[:at[0]], []byte("\n"))), nil
}

func isLockFile(name string) bool {
	mayBe := strings.Contains(name, "lock") || strings.Contains(name, "shrinkwrap") // Every file comes by here.
	return mayBe && matchAny(lockFiles, strings.ToLower(name))
}

// checkPasswords refuses a manifest that holds a password. Leaving it out is no remedy, since Node reads it.
func (s *selection) checkPasswords(m *member) error {
	for _, it := range m.shipped {
		if it.passwordLine == 0 {
			continue
		}
		// A broad pattern such as "**/*.json" is not a decision about this password.
		if name := relative(s.rules.appDir, it.path); !slices.Contains(s.rules.include, escapePattern(name)) {
			return fmt.Errorf("%s:%d: a URL holds a password or a token, and this file would ship\n"+
				"  Move the password to .npmrc or to git's credential helper, and install again\n"+
				"  If it is no secret, add %s under [app]", name, it.passwordLine, configLine("include", name))
		}
	}
	return nil
}
