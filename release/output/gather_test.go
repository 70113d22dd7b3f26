package output

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"nodewheel/internal/testkit/toolbox"
)

func wheelWith(content string) string {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, member := range [][2]string{{"sdk-1.dist-info/METADATA", content}, {"sdk-1.dist-info/RECORD", fmt.Sprint(len(content))}} {
		file, _ := archive.Create(member[0])
		_, _ = io.WriteString(file, member[1])
	}
	_ = archive.Close()
	return data.String()
}

func TestGather(t *testing.T) {
	const name = "sdk-1-py3-none-any.whl"
	for about, c := range map[string]struct{ first, second, signed, want string }{
		"alike":          {first: "a\n", second: "a\n", want: "a\n"},
		"Windows first":  {first: "a\r\n", second: "a\n", want: "a\n"},
		"Windows second": {first: "a\n", second: "a\r\n", want: "a\n"},
		"signed":         {first: "a\n", second: "a\n", signed: "b\n", want: "b\n"},
		"other text":     {first: "a\n", second: "b\n"},
		"other data":     {first: "\x00\n", second: "\x00\r\n"},
	} {
		parts := map[string]string{"parts/1/" + name: wheelWith(c.first), "parts/2/" + name: wheelWith(c.second)}
		if c.signed != "" {
			parts["signed/1/"+name] = wheelWith(c.signed)
		}
		dir := toolbox.Tree(t, parts)
		err := Gather(t.Context(), filepath.Join(dir, "parts"), filepath.Join(dir, "signed"), filepath.Join(dir, "out"))
		got, _ := os.ReadFile(filepath.Join(dir, "out", name))
		isRefused := strings.Contains(fmt.Sprint(err), " differ, ") && got == nil
		if c.want == "" && !isRefused || c.want != "" && string(got) != wheelWith(c.want) {
			t.Errorf("%s: got %d bytes, %v", about, len(got), err)
		}
	}
}
