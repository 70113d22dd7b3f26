// Package secrets knows credentials: by a file's path, by its content, and among the variables that publish a release.
// The app's files and those of every wheel are held to the same rules here.
package secrets

import (
	"bytes"
	"errors"
	"io"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"nodewheel/internal/files"
)

// search shows a file of any size to found, one window at a time. Windows overlap by more than any secret's first line.
func search(content *io.SectionReader, found func(window []byte, isFirst bool) bool) (bool, error) {
	const window, overlap = 256 << 10, 8 << 10
	buffer := make([]byte, min(content.Size(), window+overlap))
	for at := int64(0); at < content.Size(); at += window {
		n, err := content.ReadAt(buffer, at)
		if err != nil && !errors.Is(err, io.EOF) {
			return false, err
		}
		if found(buffer[:n], at == 0) {
			return true, nil
		}
	}
	return false, nil
}

// IsSearchedForKeys reports whether a key in a file of this name would be a real one.
func IsSearchedForKeys(name string) bool {
	return !isTemplate(name) && !files.MatchAny(codeNames, strings.ToLower(path.Base(name)))
}

// The line breaks may be escaped, as in a service account's JSON.
var privateKey = regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----(\s|\\+[rn])+[A-Za-z0-9+/]`)

// HoldsPrivateKey looks for a key in PEM or, if the name suggests it, in DER.
func HoldsPrivateKey(name string, content *io.SectionReader) (bool, error) {
	return search(content, func(window []byte, isFirst bool) bool {
		return privateKey.Match(window) || isFirst && isDERKey(name, window)
	})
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

// ListsSources reports a manifest or a lock file, whose URLs may hold a password.
func ListsSources(name string) bool { return name == "package.json" || IsLockFile(name) }

// PasswordLine returns the line of such a file on which a URL holds a password, or 0.
func PasswordLine(text []byte, isPublished bool) int {
	at := anyLogin.FindIndex(text) // This one skips from colon to colon, so it goes first.
	if at != nil && isPublished {
		at = sourceLogin.FindIndex(text)
	}
	if at == nil {
		return 0
	}
	return 1 + bytes.Count(text[:at[0]], []byte("\n"))
}
