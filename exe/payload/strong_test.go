package payload

import (
	"bytes"
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func TestStrongFramesAreCheckedAndCachedApart(t *testing.T) {
	dir, input := t.TempDir(), file("app/main.js", bytes.Repeat([]byte("some text "), 1000))
	encoder, _ := zstd.NewWriter(nil) // Unlike ours, its frames have a checksum.
	var calls atomic.Int32
	strongly := func(name string, spoil bool) ([]byte, error) {
		p := newPacker(t, dir)
		p.Strong = &Strong{Name: name, Compress: func(_ context.Context, raw []byte) ([]byte, error) {
			calls.Add(1)
			if spoil {
				raw = bytes.ToUpper(raw)
			}
			return encoder.EncodeAll(raw, nil), nil
		}}
		return pack(p, input)
	}
	fast := mustPack(t, newPacker(t, dir), input)
	if _, err := strongly("one", true); err == nil || !strings.Contains(err.Error(), "does not give its bytes back") {
		t.Fatalf("a wrong frame gives %v", err)
	}
	first, _ := strongly("one", false)
	again, _ := strongly("one", false)
	if bytes.Equal(first, fast) || !bytes.Equal(first, again) || calls.Load() != 2 {
		t.Errorf("after %d calls, the payloads have %d, %d and %d bytes", calls.Load(), len(fast), len(first), len(again))
	}
	if _, _ = strongly("two", false); calls.Load() != 3 {
		t.Error("another compressor was given the first one's frame")
	}
	if !bytes.Equal(fast, mustPack(t, newPacker(t, dir), input)) {
		t.Error("a strong frame reached a fast payload")
	}
}
