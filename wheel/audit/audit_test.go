package audit

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"nodewheel/exe/payload"
	"nodewheel/internal/testkit/fakebin"
	"nodewheel/internal/testkit/fakeexe"
)

type fault struct {
	want  string // pieces of the findings, joined by " | "
	spoil func(d *draft)
}

func each(t *testing.T, sound func() *draft, faults []fault) {
	expect(t, sound().audit(t).Findings)
	for _, f := range faults {
		t.Run(f.want, func(t *testing.T) {
			d := sound()
			f.spoil(d)
			expect(t, d.audit(t).Findings, strings.Split(f.want, " | ")...)
		})
	}
}

func pure() *draft { return newDraft("acme", "1.0", "any") }

func add(name, text string) func(*draft) { return func(d *draft) { d.files[name] = text } }

func header(edit func(*zip.FileHeader)) func(*draft) {
	return func(d *draft) { d.header["acme/a.py"] = edit }
}

func raw(edit func([]byte) []byte) func(*draft) { return func(d *draft) { d.bytes = edit } }

func record(old, with string) func(*draft) {
	return func(d *draft) { d.record = func(text string) string { return strings.Replace(text, old, with, 1) } }
}

func replace(file, old, with string) func(*draft) {
	return func(d *draft) { d.replace(file, old, with) }
}

func TestZIPFaults(t *testing.T) {
	each(t, pure, []fault{
		{"not a ZIP archive", raw(func([]byte) []byte { return nil })},
		{"cut short", raw(func(b []byte) []byte { return b[:len(b)-5] })},
		{"4 bytes follow the end record", raw(func(b []byte) []byte { return append(b, "junk"...) })},
		{"bytes were added or lost | the 4 bytes before", raw(func(b []byte) []byte { return append([]byte("junk"), b...) })},
		{"two counts | counts 6 members, but there are 5", raw(func(b []byte) []byte { b[len(b)-12]++; return b })},
		{"disagrees with the central directory", raw(func(b []byte) []byte { b[localSize] = 'X'; return b })},
		{"LICENSE overlaps the member before it | bytes before acme/a.py", raw(func(b []byte) []byte {
			b = bytes.Clone(b)
			le.PutUint32(b[bytes.LastIndex(b, []byte("acme-1.0.dist-info/licenses"))-4:], 0)
			return b
		})},
		{"has a data descriptor", header(func(h *zip.FileHeader) { h.Flags |= flagDescriptor })},
		{"is encrypted", header(func(h *zip.FileHeader) { h.Flags |= flagEncrypted })},
		{"compression method 93", header(func(h *zip.FileHeader) { h.Method = 93 })},
		{"two sizes differ", header(func(h *zip.FileHeader) { h.Method = zip.Store })},
		{"has a comment", header(func(h *zip.FileHeader) { h.Comment = "hi" })},
		{"field that is cut short | field that is cut short", header(func(h *zip.FileHeader) { h.Extra = []byte{9, 9, 9, 0, 1} })},
		{"wrong length | wrong length", header(func(h *zip.FileHeader) { h.Extra = []byte{1, 0, 1, 0, 1} })},
		{"fails its CRC", header(func(h *zip.FileHeader) { h.CRC32++ })},
		{"does not unpack to its stated 1 bytes | RECORD says 135", header(func(h *zip.FileHeader) { h.UncompressedSize64 = 1 })},
		{"bytes after its compressed data", header(func(h *zip.FileHeader) { h.CompressedSize64 += 3 })},
		{"more than once", func(d *draft) { d.repeat = "acme/a.py" }},
		{"more than 50 times its size | RECORD says", header(func(h *zip.FileHeader) { h.UncompressedSize64 = 1 << 31 })},
	})
}

func TestNameAndLayoutFaults(t *testing.T) {
	const data = "acme-1.0.data/"
	mode := func(name string, attributes uint32) func(*draft) {
		return func(d *draft) {
			d.files[name], d.header[name] = "#!python\n", func(h *zip.FileHeader) { h.ExternalAttrs = attributes << 16 }
		}
	}
	each(t, pure, []fault{
		{"not a plain relative path", add("../evil.py", "")},
		{"not a plain relative path", add("/etc/evil", "")},
		{"not a plain relative path", add(`a\b.py`, "")},
		{`"a\x1b[2J" is not printable`, add("a\x1b[2J", "")},
		{"is not printable", add("a\u202eb", "")},
		{"over 255 bytes", add(strings.Repeat("n", 256), "")},
		{"not marked as UTF-8", func(d *draft) { d.files["é"], d.header["é"] = "", func(h *zip.FileHeader) { h.Flags = 0 } }},
		{"warning: differ only in case", add("acme/A.py", "")},
		{"acme/a.py is both a file and a folder", add("acme/a.py/b", "")},
		{"is not below purelib", add(data+"bin/x", "")},
		{"not named like the .dist-info", add("other.data/scripts/x", "")},
		{"in a folder below scripts", add(data+"scripts/x/y", "")},
		{"installed to the same place", add(data+"purelib/acme/a.py", "")},
		{"warning: INSTALLER does not belong", add("acme-1.0.dist-info/INSTALLER", "")},
		{"symbolic link", mode("acme/link", 0o120777)},
		{"lacks the exec bit", mode(data+"scripts/x", 0o100644)},
		{"so pip ignores them", mode(data+"scripts/x", 0o755)},
		{"acme/x.dat is a linux-x64 library, but a wheel tagged", add("acme/x.dat", string(fakebin.Library(linux)))},
		{"warning: t64.exe is a win-x64 program", add("t64.exe", string(fakebin.PE()))},
	})
}

func TestMetadataFaults(t *testing.T) {
	const points = "acme-1.0.dist-info/entry_points.txt"
	each(t, pure, []fault{
		{"is not a wheel's file name", func(d *draft) { d.name = "acme (1).whl" }},
		{"must start with acme, not Acme", func(d *draft) { *d = *newDraft("Acme", "1.0", "any") }},
		{"warning: local version", func(d *draft) { *d = *newDraft("acme", "1.0+x", "any") }},
		{"warning: should be spelled 1.0rc1", func(d *draft) { *d = *newDraft("acme", "1.0RC1", "any") }},
		{`refuses the platform tag "linux_x86_64" | warning: no native binary`, func(d *draft) { *d = *newDraft("acme", "1.0", "linux_x86_64") }},
		{"calls for acme-2.0.dist-info | has the version 1.0", func(d *draft) { d.name = "acme-2.0-py3-none-any.whl" }},
		{"2 .dist-info folders", add("b-1.dist-info/METADATA", "")},
		{"METADATA is missing", func(d *draft) { delete(d.files, d.info+"METADATA") }},
		{"names the project other", replace("METADATA", "Name: acme", "Name: other")},
		{"Metadata-Version: PyPI takes", replace("METADATA", "2.4", "2.6")},
		{"required by URL", replace("METADATA", "\nName", "\nRequires-Dist: x @ https://example.invalid/x.whl\nName")},
		{"warning: keeps the wheel off PyPI", replace("METADATA", "\nName", "\nClassifier: Private :: Do Not Upload\nName")},
		{"licenses/LICENSE is missing", func(d *draft) { delete(d.files, d.info+"licenses/LICENSE") }},
		{"Wheel-Version", replace("WHEEL", "1.0", "2.0")},
		{"warning: Root-Is-Purelib", replace("WHEEL", "true", "True")},
		{"warning: WHEEL has the tags [py2-none-any]", replace("WHEEL", "py3", "py2")},
		{"installers reserve it", add(points, "[console_scripts]\npython = a:b\n")},
		{"installers drop it", func(d *draft) {
			d.files[points], d.files["acme-1.0.data/scripts/x"] = "[console_scripts]\nx = a:b\n", ""
		}},
		{"RECORD is missing", func(d *draft) { d.record = func(string) string { return "" } }},
		{"RECORD cannot be read: line 1", record(",,", ",")},
		{"RECORD cannot be read: line 2", record(",,\n", ",,\n\"open\n")},
		{"too many lines", record(",,\n", ",,"+strings.Repeat("\n", 3*maxMembers))},
		{"lists acme/b.py, which is not in | acme/a.py is not listed", record("acme/a.py", "acme/b.py")},
		{"does not match its hash", record("a.py,sha256=", "a.py,sha256=A")},
		{"must be sha256 or stronger", record("a.py,sha256", "a.py,md5")},
		{"has 135 bytes, but RECORD says 136", record(",135", ",136")},
	})
}

func TestFaultsInOurRuntimeWheels(t *testing.T) {
	exe := exePath(macARM)
	with := func(files map[string][]byte) func(*draft) {
		return add(exe, string(fakeexe.Exe{Platform: macARM, Files: files}.Bytes(t)))
	}
	flip := func(data string, at int) string { return data[:at] + string(data[at]^1) + data[at+1:] }
	each(t, func() *draft { return runtimeDraft(t, macARM, "1.0", "-rg") }, []fault{
		{"lacks the exec bit", func(d *draft) { d.header[exe] = func(h *zip.FileHeader) { h.SetMode(0o644) } }},
		{"app/a.node (in " + exe + ") needs macOS 14.2", with(map[string][]byte{"app/a.node": fakebin.MachO{Arch: "arm64", MinOS: "14.2"}.Bytes()})},
		{"app/a.js (in " + exe + ") is a win-x64", with(map[string][]byte{"app/a.js": fakebin.PE()})},
		{"the executable is damaged", func(d *draft) { d.files[exe] = flip(d.files[exe], 4096+100) }},
		{"changed after signing", func(d *draft) { d.files[exe] = flip(d.files[exe], 4000) }},
		{"the Node in " + exe + ": macOS would kill it", with(map[string][]byte{payload.NodePath: []byte(flip(string(fakeexe.Node(macARM)), 4000))})},
		{"no code signature | warning: no code signature", add(exe, string(fakebin.MachO{Arch: "arm64", Unsigned: true}.Bytes()))},
		{"no native binary | the executable " + exe + " is missing", func(d *draft) { delete(d.files, exe) }},
		{"no native binary | is not a native program", add(exe, "#!/bin/sh\n")},
		{"the sidecar " + exe + "-rg is missing", func(d *draft) { delete(d.files, exe+"-rg") }},
		{"is an extra sidecar", add(exe+"-fd", string(fakebin.Program(macARM)))},
		{"is a linux-x64 program | another platform's executable", add(exePath(linux), string(fakebin.Program(linux)))},
		{"node carrier", add("acme/runtime/node/main.js", "")},
		{
			"WHEEL has the tags | is a macos-arm64 program | was built for macos-arm64",
			func(d *draft) { d.name = strings.Replace(d.name, "arm64", "x86_64", 1) },
		},
	})
}

func TestAllFindingsComeAtOnceAndStayFew(t *testing.T) {
	d := pure().replace("WHEEL", "true", "yes").replace("METADATA", "2.4", "9")
	for i := range 100 {
		d.files[fmt.Sprint("../", i)] = ""
	}
	found := d.audit(t).Findings
	if len(found) != maxOfAKind+2 || found.Count(Warning) != 1 || !strings.HasSuffix(found[maxOfAKind-1].Message, "(and 75 more like this)") {
		t.Errorf("found %q", found)
	}
}

func TestReportAndErrors(t *testing.T) {
	d := runtimeDraft(t, linux, "1.0")
	data, path := d.archive(), d.write(t, t.TempDir())
	r, err := Wheel(t.Context(), path, Options{SizeLimit: int64(len(data))})
	if err != nil || len(r.Findings) > 0 || r.SHA256 != fmt.Sprintf("%x", sha256.Sum256(data)) ||
		r.Metadata.Name != "acme_bin" || r.Provenance.Commit != "c0ffee" {
		t.Errorf("%+v, %v", r, err)
	}
	r, _ = Wheel(t.Context(), path, Options{SizeLimit: int64(len(data)) - 1})
	expect(t, r.Findings, "`nodewheel inspect ")

	if _, err := Wheel(t.Context(), path+".absent", Options{}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an absent file: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Wheel(ctx, path, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
}
