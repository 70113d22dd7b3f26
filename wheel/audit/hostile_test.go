package audit

import (
	"archive/zip"
	"bytes"
	"context"
	"io"
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "nodewheel/internal/testkit/seeded"
	"nodewheel/wheel/platform"
)

func auditBytes(t interface{ Fatal(...any) }, name string, data []byte) Findings {
	a := &auditor{Report: &Report{Path: name, Size: int64(len(data)), Binaries: &platform.Scan{}}, file: bytes.NewReader(data)}
	if err := a.run(context.Background()); err != nil {
		t.Fatal(err)
	}
	return a.findings()
}

// unpack is what an installer would get, or "" if it would fail.
func unpack(data []byte) string {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return ""
	}
	var all strings.Builder
	for _, file := range archive.File {
		member, err := file.Open()
		if err != nil {
			return ""
		}
		all.WriteString(file.Name)
		if _, err := io.Copy(&all, member); err != nil {
			return ""
		}
	}
	return all.String()
}

func TestAChangeIsFoundOrIsHarmless(t *testing.T) {
	d := runtimeDraft(t, linux, "1.0")
	sound := d.archive()
	want := unpack(sound)
	check := func(t interface{ Fatal(...any) }, data []byte) {
		if auditBytes(t, d.name, data).Count(Error) == 0 && unpack(data) != want {
			t.Fatal("a wheel that unpacks differently passed")
		}
	}
	for at := 0; at < len(sound); at += 3 {
		data := bytes.Clone(sound)
		data[at] ^= 1 << (at % 8)
		check(t, data)
	}
	rapid.Check(t, func(t *rapid.T) {
		data := bytes.Clone(sound)
		for _, at := range rapid.SliceOfN(rapid.IntRange(0, len(data)-4), 1, 5).Draw(t, "places") {
			le.PutUint32(data[at:], rapid.SampledFrom([]uint32{0, 1, 1 << 31, 1<<32 - 1}).Draw(t, "value"))
		}
		check(t, data)
	})
}

func TestABombIsNotUnpacked(t *testing.T) {
	d := pure()
	d.files["zeros"] = "\x7fELF" + string(make([]byte, bombSize))
	honest := d.archive()
	d.header["zeros"] = func(h *zip.FileHeader) { h.UncompressedSize64 = 100 }
	liar := d.archive()

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	expect(t, auditBytes(t, d.name, honest), "more than 50 times its size")
	expect(t, auditBytes(t, d.name, liar), "does not unpack to its stated 100 bytes", "RECORD says")
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > bombSize/4 {
		t.Errorf("allocated %d bytes", used)
	}
}

// So many members also need ZIP64's end records.
func TestTheLimitOnMembers(t *testing.T) {
	for count, want := range map[int]string{70_000: "no .dist-info folder", maxMembers + 1: "past the limit of 200000 members"} {
		var out bytes.Buffer
		w := zip.NewWriter(&out)
		for i := range count {
			_, _ = w.CreateRaw(&zip.FileHeader{Name: strconv.Itoa(i) + "/"})
		}
		_ = w.Close()
		expect(t, auditBytes(t, pure().name, out.Bytes()), want)
	}
}

func TestAnUnusableTemporaryFolderIsNotBlamedOnTheWheel(t *testing.T) {
	d := pure()
	d.files["large"] = "\x7fELF" + string(make([]byte, maxInMemory))
	path := d.write(t, t.TempDir())
	t.Setenv("TMPDIR", os.DevNull)
	if _, err := Wheel(t.Context(), path, Options{}); err == nil {
		t.Error("a binary that could not be read passed")
	}
}

func FuzzWheel(f *testing.F) {
	f.Add(pure().archive())
	f.Fuzz(func(t *testing.T, data []byte) { auditBytes(t, pure().name, data) })
}
