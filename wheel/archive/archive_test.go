package archive

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"nodewheel/exe/target"
	"nodewheel/internal/testkit/fakebin"
	"nodewheel/internal/testkit/toolbox"
	"nodewheel/wheel/metadata"
)

var name = metadata.Filename{Name: "a", Version: "1", Python: "py3", ABI: "none", Platform: "any"}

func holding(files ...File) Contents {
	return Contents{Core: metadata.Core{MetadataVersion: "2.4", Name: "a", Version: "1"}, Files: files}
}

func mustWrite(t *testing.T, c Contents, when time.Time) Written {
	t.Helper()
	written, err := Write(t.Context(), t.TempDir(), name, c, Stamp{Generator: "test 1", Time: when})
	if err != nil {
		t.Fatal(err)
	}
	return written
}

func TestPythonReadsTheArchive(t *testing.T) {
	dir := toolbox.Tree(t, map[string]string{"program": string(fakebin.Program(target.Supported()[0])), "data": "text"})
	if err := os.Chmod(filepath.Join(dir, "data"), 0o777); err != nil {
		t.Fatal(err)
	}
	files := []File{
		{Name: "z/program", Source: filepath.Join(dir, "program"), Stored: true},
		{Name: "z/data", Source: filepath.Join(dir, "data")},
		{Name: `a/é, "quoted".txt`, Data: bytes.Repeat([]byte("0123456789"), 100_000)},
		{Name: "a/script", Data: []byte("#!/bin/sh\n")},
		{Name: "a/empty"},
	}
	when := time.Date(2024, 2, 29, 1, 2, 5, 0, time.FixedZone("", 3600))
	written := mustWrite(t, holding(files...), when)
	got := toolbox.Run(t, dir, toolbox.Interpreter(t), "-X", "utf8", "-c", `
import base64, csv, hashlib, sys, zipfile
z = zipfile.ZipFile(sys.argv[1])
record = {row[0]: row[1:] for row in csv.reader(z.read("a-1.dist-info/RECORD").decode().splitlines())}
assert list(record) == z.namelist()
for i in z.infolist():
    digest = base64.urlsafe_b64encode(hashlib.sha256(z.read(i)).digest()).rstrip(b"=").decode()
    assert record[i.filename] == (["", ""] if i.filename.endswith("RECORD") else ["sha256=" + digest, str(i.file_size)])
    assert i.date_time == (2024, 2, 29, 0, 2, 4) and i.create_system == 3 and not i.extra
    print(i.filename, oct(i.external_attr >> 16), i.compress_type, i.flag_bits)`, written.Path)
	want := `a/empty 0o100644 8 0
a/script 0o100755 8 0
a/é, "quoted".txt 0o100644 8 2048
z/data 0o100644 8 0
z/program 0o100755 0 0
a-1.dist-info/METADATA 0o100644 8 0
a-1.dist-info/WHEEL 0o100644 8 0
a-1.dist-info/RECORD 0o100644 8 0
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	data, _ := os.ReadFile(written.Path)
	if fmt.Sprintf("%x", sha256.Sum256(data)) != written.SHA256 || int64(len(data)) != written.Size {
		t.Errorf("%+v does not describe the file", written)
	}
	slices.Reverse(files)
	if again := mustWrite(t, holding(files...), when.UTC()); again.SHA256 != written.SHA256 {
		t.Error("the bytes depend on the files' order or the time zone")
	}
}

func TestTimesOutsideZipsRange(t *testing.T) {
	for when, want := range map[time.Time]int{{}: 1980, time.Unix(0, 0): 1980, time.Unix(1<<40, 0): 2107} {
		z, err := zip.OpenReader(mustWrite(t, holding(), when).Path)
		if err != nil {
			t.Fatal(err)
		}
		if got := z.File[0].Modified.Year(); got != want {
			t.Errorf("%v is stamped %d, want %d", when, got, want)
		}
		_ = z.Close()
	}
}

func TestRefusalsLeaveNothing(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	toolbox.Run(t, "", "mkfifo", pipe)
	for want, files := range map[string][]File{
		"would both be a":                 {{Name: "a"}, {Name: "a"}},
		"A.py and a.py would overwrite":   {{Name: "a.py"}, {Name: "A.py"}},
		"overwrite each other on macOS":   {{Name: "\u00e9"}, {Name: "e\u0301"}},
		"also the folder of":              {{Name: "a"}, {Name: "a/b"}},
		"no path inside the wheel":        {{Name: "../a"}},
		"control character":               {{Name: "a\nb"}},
		"the wheel's own metadata":        {{Name: "x.data/a"}},
		"scripts holds no folders":        {{Name: "a-1.data/scripts/a/b"}},
		"both be a-1.dist-info/RECORD in": {{Name: "a-1.dist-info/RECORD"}},
		"not a regular file":              {{Name: "a", Source: pipe}},
		"leads nowhere":                   {{Name: "a"}, {Name: "b", Source: pipe + "-absent"}},
	} {
		dir := t.TempDir()
		_, err := Write(t.Context(), dir, name, holding(files...), Stamp{})
		if left, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), want) || len(left) > 0 {
			t.Errorf("want %q: got %v, leaving %v", want, err, left)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	dir := t.TempDir()
	_, err := Write(ctx, dir, name, holding(), Stamp{})
	if left, _ := os.ReadDir(dir); !errors.Is(err, context.Canceled) || len(left) > 0 {
		t.Errorf("cancelled: got %v, leaving %v", err, left)
	}
}

func TestMemoryDoesNotGrowWithFiles(t *testing.T) {
	large := filepath.Join(toolbox.Tree(t, map[string]string{"large": ""}), "large")
	if err := os.Truncate(large, 32<<20); err != nil {
		t.Fatal(err)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	mustWrite(t, holding(File{Name: "stored", Source: large, Stored: true}, File{Name: "deflated", Source: large}), time.Time{})
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 8<<20 {
		t.Errorf("writing 64 MiB allocated %d bytes", used)
	}
}
