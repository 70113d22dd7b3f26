package proc_test

import (
	"errors"
	"testing"

	"nodewheel/internal/proc"
)

func TestErrorsHidePasswords(t *testing.T) {
	err := &proc.Error{
		Args:   []string{"npm", "pack", "https://me:hunter2@example.com/a.tgz"},
		Stderr: "https://0123456789abcdef01234@example.com/a, ssh://git@example.com:22/@a/b", Err: errors.New("no"),
	}
	want := "`npm pack https://***@example.com/a.tgz` failed: no\n  https://***@example.com/a, ssh://git@example.com:22/@a/b"
	if err.Error() != want {
		t.Errorf("got %q", err)
	}
}
