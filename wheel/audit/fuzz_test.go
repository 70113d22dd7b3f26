package audit

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/csv"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"nodewheel/internal/testkit/toolbox"
	"nodewheel/wheel/platform"
)

const storedSDK = "../../testdata/stored/v1/wheels/acme_sdk-1.2.3-py3-none-any.whl"

func auditorOf(data []byte) *auditor {
	report := &Report{Path: storedSDK, Size: int64(len(data)), Binaries: &platform.Scan{}}
	return &auditor{Report: report, file: bytes.NewReader(data)}
}

// filesIn is what archive/zip reads.
func filesIn(data []byte) (map[string]string, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	for _, file := range archive.File {
		content, err := file.Open()
		if err != nil {
			return nil, err
		}
		text, err := io.ReadAll(content)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name, err)
		}
		files[file.Name] = string(text)
	}
	return files, nil
}

// zipOf stores files, so that the fuzzer can reach their bytes.
func zipOf(files map[string]string) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		text := []byte(files[name])
		size := uint64(len(text))
		h := &zip.FileHeader{Name: name, CRC32: crc32.ChecksumIEEE(text), CompressedSize64: size, UncompressedSize64: size}
		member, _ := w.CreateRaw(h)
		_, _ = member.Write(text)
	}
	_ = w.Close()
	return out.Bytes()
}

// withEnd64 gives a small archive the end records of a large one.
func withEnd64(data []byte) []byte {
	at := len(data) - endSize
	count, size, offset := uint64(le.Uint16(data[at+10:])), uint64(le.Uint32(data[at+12:])), uint64(le.Uint32(data[at+16:]))
	out := append(slices.Clone(data[:at]), end64Signature...)
	out = append(le.AppendUint64(out, end64Size-12), "\x2d\x00\x2d\x00\x00\x00\x00\x00\x00\x00\x00\x00"...)
	for _, number := range []uint64{count, count, size, offset} {
		out = le.AppendUint64(out, number)
	}
	out = le.AppendUint32(le.AppendUint64(append(out, locator64Signature+"\x00\x00\x00\x00"...), uint64(at)), 1)
	return append(out, endSignature+"\x00\x00\x00\x00"+strings.Repeat("\xff", 12)+"\x00\x00"...)
}

// unicodePath is the extra field by which Info-ZIP gives a member a second name.
func unicodePath(name, second string) []byte {
	field := le.AppendUint16(le.AppendUint16(nil, extraUnicodePath), uint16(5+len(second)))
	return append(le.AppendUint32(append(field, 1), crc32.ChecksumIEEE([]byte(name))), second...)
}

// checkZIP holds our reader to archive/zip, and reports whether it found no fault. It leaves RECORD's hashes out, which
// would refuse nearly every mutation.
func checkZIP(t testing.TB, data []byte) bool {
	allocated := toolbox.CountAllocations()
	a := auditorOf(data)
	if !a.readArchive() {
		return false
	}
	isSound := a.found == nil
	a.distInfo = a.findDistInfo()
	a.readRecord()
	used := allocated()
	// Deflate itself can make a thousand bytes of one.
	if used > uint64(1<<20+4096*len(data)) {
		t.Fatalf("%d bytes made it allocate %d", len(data), used)
	}
	if !isSound {
		return false
	}
	ours, u := map[string]string{}, newUnpacker(a.file)
	for _, m := range a.members {
		var text strings.Builder
		if u.copy(&text, u.open(m), m) != nil {
			return false
		}
		ours[m.name] = text.String()
	}
	// pip and uv take a ZIP64 locator that counts no disks, and archive/zip does not.
	locator := a.readAt(uint64(bytes.LastIndex(data, []byte(locator64Signature))), locator64Size)
	if locator != nil && le.Uint32(locator[16:]) == 0 {
		return true
	}
	if theirs, err := filesIn(data); err != nil || !maps.Equal(ours, theirs) {
		t.Fatalf("we read %q, but archive/zip %q, %v", ours, theirs, err)
	}
	return true
}

func FuzzZIP(f *testing.F) {
	ours, err := os.ReadFile(storedSDK)
	if err != nil {
		f.Fatal(err)
	}
	small := zipOf(map[string]string{"a/": "", "a/b": "text"})
	for _, seed := range [][]byte{ours, small, withEnd64(small)} {
		if !checkZIP(f, seed) {
			f.Fatalf("the seed %q is refused", seed)
		}
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) { checkZIP(t, data) })
}

// A loneMember is the only member of an archive.
type loneMember struct {
	name                   string
	version, flags, method uint16
	size                   uint32
	extra, packed          []byte
}

// archive gives the member a true CRC, and has both its headers agree.
func (m loneMember) archive() []byte {
	text := m.packed
	if m.method == deflated {
		text, _ = io.ReadAll(flate.NewReader(bytes.NewReader(m.packed)))
	}
	shared, _ := binary.Append(nil, le, struct {
		Version, Flags, Method  uint16
		Time, CRC, Packed, Size uint32
		Name, Extra             uint16
	}{m.version, m.flags, m.method, 0, crc32.ChecksumIEEE(text), uint32(len(m.packed)), m.size, uint16(len(m.name)), uint16(len(m.extra))})
	local := slices.Concat([]byte(localSignature), shared, []byte(m.name), m.extra, m.packed)
	central := slices.Concat([]byte(centralSignature+"\x14\x03"), shared, make([]byte, 14), []byte(m.name), m.extra)
	end := le.AppendUint32(le.AppendUint32([]byte(endSignature+"\x00\x00\x00\x00\x01\x00\x01\x00"), uint32(len(central))), uint32(len(local)))
	return slices.Concat(local, central, end, []byte{0, 0})
}

const deflatedText = "\x2b\x49\xad\x28\x01\x00"

// FuzzZIPMember reaches what FuzzZIP cannot, since a change to one header or to the data alone is always refused.
func FuzzZIPMember(f *testing.F) {
	sizes64 := le.AppendUint64(le.AppendUint64([]byte{extraZip64, 0, 16, 0}, 4), 4)
	for _, m := range []loneMember{
		{name: "a.dist-info/RECORD", method: deflated, size: 4, packed: []byte(deflatedText)},
		{name: "a/b", version: 45, size: math.MaxUint32, extra: sizes64, packed: []byte("text")},
		{name: "é/", flags: flagUTF8, extra: unicodePath("é/", "é/")},
	} {
		if !checkZIP(f, m.archive()) {
			f.Fatalf("the seed %+v is refused", m)
		}
		f.Add(m.name, m.version, m.flags, m.method, m.size, m.extra, m.packed)
	}
	claimsAHugeRecord := uint32(60 << 20)
	f.Add("a.dist-info/RECORD", uint16(20), uint16(0), uint16(deflated), claimsAHugeRecord, []byte{}, []byte(deflatedText))
	f.Fuzz(func(t *testing.T, name string, version, flags, method uint16, size uint32, extra, packed []byte) {
		checkZIP(t, loneMember{name, version, flags, method, size, extra, packed}.archive())
	})
}

// pip, uv or both refuse each of these archives, or install a file under a name that was not checked.
func TestWhatInstallersReadOtherwiseIsFound(t *testing.T) {
	onTwoDisks := withEnd64(loneMember{name: "a"}.archive())
	onTwoDisks[len(onTwoDisks)-endSize-4] = 2
	for _, c := range []struct {
		want string
		data []byte
	}{
		{"a/ is a folder, but holds data", loneMember{name: "a/", size: 1, packed: []byte("x")}.archive()},
		{"a needs version 6.4 of the format", loneMember{name: "a", version: 64}.archive()},
		{"a is encrypted", loneMember{name: "a", flags: 1 << 6}.archive()},
		{"a is a patch", loneMember{name: "a", flags: 1 << 5}.archive()},
		{"a has another name", loneMember{name: "a", extra: unicodePath("a", "../b")}.archive()},
		{"several disks", onTwoDisks},
	} {
		a := auditorOf(c.data)
		a.readArchive()
		if !strings.Contains(fmt.Sprint(a.found), c.want) {
			t.Errorf("found %q, want %q", a.found, c.want)
		}
	}
}

// FuzzRecord holds a RECORD that passes to a reader of the whole file, as installers have. In its input, @ stands for
// RECORD's own name and # for the files' hash, which a mutation could only spoil.
func FuzzRecord(f *testing.F) {
	const name = "a.dist-info/RECORD"
	sum := sha256.Sum256([]byte("text"))
	hash := "sha256=" + base64.RawURLEncoding.EncodeToString(sum[:])
	spellOut := strings.NewReplacer("@", name, "#", hash).Replace
	passes := func(t testing.TB, record string) bool {
		a := auditorOf(zipOf(map[string]string{name: record, "a": "text", "b,c": "text"}))
		a.readArchive()
		a.distInfo = a.findDistInfo()
		a.readRecord()
		if a.found != nil {
			return false
		}
		if err := a.readContents(t.Context()); err != nil {
			t.Fatal(err)
		}
		a.checkRecord()
		return a.found == nil
	}
	const others = "a,#,4\r\n\n\"b,c\",#,\n"
	if !passes(f, spellOut("@,,\n"+others)) {
		f.Fatal("a sound RECORD is refused")
	}
	f.Add("@,,\n" + others)
	f.Add("@,,")
	const sizeIsNoNumber, quoteStaysOpen, endsInsideALine = "@,,x", `@,,"`, "@,\rx,"
	f.Add(sizeIsNoNumber)
	f.Add(quoteStaysOpen)
	f.Add(endsInsideALine)
	f.Fuzz(func(t *testing.T, record string) {
		if !strings.Contains(record, "#") { // A short input is far more often sound.
			record += "\n" + others
		}
		record = spellOut(record)
		if !passes(t, record) {
			return
		}
		reader := csv.NewReader(strings.NewReader(strings.ReplaceAll(record, "\r", "\n")))
		reader.LazyQuotes = true
		rows, err := reader.ReadAll()
		if err != nil || len(rows) != 3 {
			t.Fatalf("%q passed, but has the rows %q, %v", record, rows, err)
		}
		for _, row := range rows {
			hasHash := row[0] == name || row[1] == hash
			if !hasHash || strings.Trim(row[2], "0123456789") != "" {
				t.Fatalf("the row %q passed", row)
			}
		}
	})
}
