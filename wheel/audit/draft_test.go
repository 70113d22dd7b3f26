package audit

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"nodewheel/exe/target"
	"nodewheel/internal/testkit/fakeexe"
	"nodewheel/wheel/metadata"
)

var linux, linuxARM, macARM = target.Supported()[0], target.Supported()[1], target.Supported()[3]

// A draft is a sound wheel for a test to spoil. It is written with archive/zip, not with our own writer.
type draft struct {
	name, info string
	files      map[string]string
	record     func(string) string              // edits RECORD
	header     map[string]func(*zip.FileHeader) // edits a member's header
	repeat     string                           // a member to write twice
	bytes      func([]byte) []byte              // edits the archive
}

func newDraft(project, version, tag string) *draft {
	d := &draft{
		name:   fmt.Sprintf("%s-%s-py3-none-%s.whl", project, version, tag),
		info:   project + "-" + version + ".dist-info/",
		header: map[string]func(*zip.FileHeader){},
	}
	d.files = map[string]string{
		"acme/a.py":                 strings.Repeat("print('hello')\n", 9),
		d.info + "METADATA":         fmt.Sprintf("Metadata-Version: 2.4\nName: %s\nVersion: %s\nLicense-File: LICENSE\n", project, version),
		d.info + "WHEEL":            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-" + tag + "\n",
		d.info + "licenses/LICENSE": "MIT",
	}
	return d
}

func exePath(p target.Platform) string { return "acme/runtime/acme-" + p.String() }

func runtimeDraft(t *testing.T, p target.Platform, version string, sidecars ...string) *draft {
	tag := map[string]string{target.Linux: "manylinux_2_28_", target.MacOS: "macosx_14_0_"}[p.OS] + p.WheelArch
	d := newDraft("acme_bin", version, tag)
	d.files[exePath(p)] = string(fakeexe.Exe{Platform: p}.Bytes(t))
	for _, suffix := range sidecars {
		d.files[exePath(p)+suffix] = "data"
	}
	record := &metadata.RuntimeRecord{Platform: p.String(), Executable: exePath(p), Sidecars: sidecars}
	d.files[d.info+metadata.ProvenanceFile] = string(metadata.Provenance{Commit: "c0ffee", Runtime: record}.Bytes())
	return d
}

func sdkDraft(project string) *draft {
	d := newDraft(project, "1.0", "any")
	d.files[d.info+"METADATA"] += "Requires-Dist: acme-bin==1.0\n"
	d.files[d.info+metadata.ProvenanceFile] = string(metadata.Provenance{Commit: "c0ffee", Pins: []string{"acme-bin"}}.Bytes())
	return d
}

func (d *draft) replace(file, old, with string) *draft {
	d.files[d.info+file] = strings.Replace(d.files[d.info+file], old, with, 1)
	return d
}

func (d *draft) archive() []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	deflater, _ := flate.NewWriter(nil, flate.BestSpeed)
	add := func(name, text string) {
		var packed bytes.Buffer
		deflater.Reset(&packed)
		_, _ = deflater.Write([]byte(text))
		_ = deflater.Close()
		h := &zip.FileHeader{
			Name: name, Method: zip.Deflate, Flags: flagUTF8, CRC32: crc32.ChecksumIEEE([]byte(text)),
			CompressedSize64: uint64(packed.Len()), UncompressedSize64: uint64(len(text)),
		}
		h.SetMode(0o755)
		if edit := d.header[name]; edit != nil {
			edit(h)
		}
		member, _ := w.CreateRaw(h)
		_, _ = member.Write(pad(packed.Bytes(), int(h.CompressedSize64)))
	}
	record := d.info + "RECORD,,\n"
	for _, name := range slices.Sorted(maps.Keys(d.files)) {
		add(name, d.files[name])
		sum := sha256.Sum256([]byte(d.files[name]))
		record += fmt.Sprintf("%s,sha256=%s,%d\n", name, base64.RawURLEncoding.EncodeToString(sum[:]), len(d.files[name]))
	}
	if d.repeat != "" {
		add(d.repeat, "other")
	}
	if d.record != nil {
		record = d.record(record)
	}
	if record != "" {
		add(d.info+"RECORD", record)
	}
	_ = w.Close()
	if d.bytes != nil {
		return d.bytes(out.Bytes())
	}
	return out.Bytes()
}

func pad(data []byte, size int) []byte { return append(data, make([]byte, size-len(data))...) }

func (d *draft) write(t *testing.T, dir string) string {
	t.Helper()
	path := filepath.Join(dir, d.name)
	if err := os.WriteFile(path, d.archive(), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func (d *draft) audit(t *testing.T) *Report {
	t.Helper()
	report, err := Wheel(t.Context(), d.write(t, t.TempDir()), Options{})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// expect takes a piece of each finding, in order, and allows no other finding. A warning's starts with "warning: ".
func expect(t *testing.T, found Findings, want ...string) {
	t.Helper()
	if !slices.EqualFunc(found, want, func(f Finding, piece string) bool {
		piece, warning := strings.CutPrefix(piece, "warning: ")
		return strings.Contains(f.Message, piece) && warning == (f.Severity == Warning)
	}) {
		t.Errorf("found %q\nwant  %q", found, want)
	}
}
