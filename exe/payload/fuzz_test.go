package payload

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"testing"
)

// FuzzFind puts a stored payload behind any launcher, and on either side of the places where the search reads on.
func FuzzFind(f *testing.F) {
	stored, err := os.ReadFile("../../testdata/stored/v1/executables/acme-linux-x64")
	if err != nil {
		f.Fatal(err)
	}
	mark := magic()
	launcher, rest, _ := bytes.Cut(stored, mark)
	packed := slices.Concat(mark, rest)
	want, err := NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		f.Fatal(err)
	}
	const step = 256 << 10
	padding := make([]byte, step)
	f.Add(launcher, uint8(0))
	f.Add(mark[:len(mark)-1], uint8(len(mark)))
	f.Add([]byte{}, uint8(1))
	f.Fuzz(func(t *testing.T, launcher []byte, beforeStep uint8) {
		file := slices.Concat(padding[beforeStep:], launcher, packed)
		find := func(file []byte) (*Reader, error) { return Find(bytes.NewReader(file), int64(len(file))) }
		got, err := find(file)
		start := len(file) - len(packed)
		if bytes.Index(file, mark) < start { // The launcher has a mark of its own.
			return
		}
		if err != nil || got.ID != want.ID {
			t.Fatalf("the payload at byte %d is not found: %v", start, err)
		}
		if _, err := find(file[:start]); !errors.Is(err, ErrNotFound) {
			t.Fatalf("without a payload: %v", err)
		}
	})
}
