package cli

import "testing"

func TestFit(t *testing.T) {
	for text, want := range map[string]string{
		"short":                              "short",
		"one two three four five six":        "one two three four\nfive six",
		"äää ööö üüü äää öööö":               "äää ööö üüü äää öööö",
		"run:\n  a command that is to paste": "run:\n  a command that is to paste",
		"key  one two three four five":       "key  one two three\n     four five",
		"a-long-first-cell  one two":         "a-long-first-cell\n    one two",
		"a/path/longer/than/the/line":        "a/path/longer/than/the/line",
	} {
		if got := fit(text, 20); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
