// Package setting lets any package blame a key of nodewheel.toml without knowing the file.
// Package config adds the key's line before the error is shown.
package setting

import "fmt"

// An Error is a mistake in the value of Key, such as exe.name or sdk[1].project. Lists count from 1.
type Error struct {
	Key string
	Err error
}

// Errorf returns an *Error.
func Errorf(key, format string, args ...any) error {
	return &Error{Key: key, Err: fmt.Errorf(format, args...)}
}

func (e *Error) Error() string { return e.Key + ": " + e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }
