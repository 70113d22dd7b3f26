package suggest_test

import (
	"testing"

	"nodewheel/internal/suggest"
	_ "nodewheel/internal/testkit/cleanenv"
)

func TestNearest(t *testing.T) {
	known := []string{"include", "exclude", "repository-url", "node-flags"}
	for word, want := range map[string]string{
		"exxlude":  "exclude",
		"INCLUDES": "include",
		"repo":     "repository-url",
		"flags":    "node-flags",
		"banana":   "",
		"":         "",
	} {
		if got, near := suggest.Nearest(word, known); near != (want != "") || near && got != want {
			t.Errorf("%q: got %q, %v; want %q", word, got, near, want)
		}
	}
}
