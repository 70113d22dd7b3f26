package textfile_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "nodewheel/internal/testkit/cleanenv"
	"nodewheel/internal/textfile"
)

func TestValuesAndMistakes(t *testing.T) {
	for _, c := range []struct {
		read       func(string, any) error
		text, want string
	}{
		{textfile.JSON, "\ufeff{\r\n\"name\": \"é\"}", "é"},
		{textfile.TOML, "\ufeffname = 'é'\r\n", "é"},
		{textfile.TOML, "\xff\xfen\x00a\x00m\x00e\x00=\x00'\x00\xe9\x00'\x00", "é"},
		{textfile.JSON, "", ":1: not valid JSON"},
		{textfile.JSON, "{\n\"name\": \"a\",\n}", ":3: not valid JSON"},
		{textfile.JSON, "{\n\"name\": 1\n}", `must be a string, not a JSON number`},
		{textfile.TOML, "\nname = a", ":2: not valid TOML"},
	} {
		file := filepath.Join(t.TempDir(), "f")
		if err := os.WriteFile(file, []byte(c.text), 0o644); err != nil {
			t.Fatal(err)
		}
		var got struct{ Name string }
		if err := c.read(file, &got); err == nil && got.Name != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %q, %v; want %q", c.text, got.Name, err, c.want)
		}
	}
}
