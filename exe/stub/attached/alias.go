package attached

import (
	"io"
	"strings"
)

// An Alias is attached in place of a payload. It makes a launcher start one command of another executable.
type Alias struct {
	Command string // as a file name, so with .exe on Windows
	Sibling string // the executable's path from the alias's folder, with slashes
}

const (
	aliasPrefix = "alias\x00"
	maxAlias    = 4096
)

// Bytes is the alias as it is attached.
func (a Alias) Bytes() []byte { return []byte(aliasPrefix + a.Command + "\x00" + a.Sibling + "\n") }

// ReadAlias returns the alias that was attached, if that is what payload holds.
func ReadAlias(payload io.ReaderAt, size int64) (alias Alias, ok bool) {
	if size > maxAlias {
		return Alias{}, false
	}
	data := make([]byte, size)
	n, _ := payload.ReadAt(data, 0) // What cannot be read is no alias, and the launcher reports it as damaged.
	names, hasPrefix := strings.CutPrefix(string(data[:n]), aliasPrefix)
	names, isWhole := strings.CutSuffix(names, "\n")
	alias.Command, alias.Sibling, _ = strings.Cut(names, "\x00")
	return alias, hasPrefix && isWhole
}
