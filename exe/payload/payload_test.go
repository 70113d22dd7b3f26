package payload

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"nodewheel/internal/cache"
	"nodewheel/internal/progress"
	_ "nodewheel/internal/testkit/cleanenv"
	_ "nodewheel/internal/testkit/seeded"
)

var testLaunch = Launch{
	Name: "app", NodeFlags: []string{"--no-warnings"}, Env: []string{"HOME_OF_APP=" + RootMark + "/app"},
	Commands: []Command{{Name: "app", Path: "app/main.js", ArgvLink: "bin/app"}, {Name: "tool", Path: "app/tool", Direct: true, NodeFlags: []string{"--x"}}},
	Node:     Node{Path: "node/bin/node.exe", SHA256: "abc123", CRC: 0xfedcba98},

	HasSidecars: true,
}

type memoryFile struct {
	sync.Mutex
	data []byte
}

func (m *memoryFile) WriteAt(p []byte, at int64) (int, error) {
	m.Lock()
	defer m.Unlock()
	m.data = append(m.data, make([]byte, max(0, int(at)+len(p)-len(m.data)))...)
	return copy(m.data[at:], p), nil
}

func newPacker(t testing.TB, dir string) *Packer {
	c, err := cache.Open(context.Background(), dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	return NewPacker(c)
}

func pack(p *Packer, inputs ...Input) ([]byte, error) {
	var out memoryFile
	ctx := context.Background()
	_, err := p.Write(ctx, &out, testLaunch, inputs, progress.Start(ctx, "", 0))
	return out.data, err
}

func mustPack(t testing.TB, p *Packer, inputs ...Input) []byte {
	t.Helper()
	data, err := pack(p, inputs...)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func file(path string, data []byte) Input {
	return Input{Path: path, Data: data, Size: int64(len(data))}
}

func noise(seed uint64, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(data)
	return data
}

// readAll returns every file's content, by both ways of reading.
func readAll(data []byte) (*Reader, map[string][]byte, error) {
	r, err := NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, nil, err
	}
	entries, err := r.Entries()
	if err != nil {
		return nil, nil, err
	}
	files := slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return !e.IsFile() })
	extracted := map[string]*memoryFile{}
	for _, e := range files {
		extracted[e.Path] = &memoryFile{}
	}
	err = r.Extract(files, func(p Part) error {
		_, err := extracted[p.Path].WriteAt(p.Data, p.At)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	contents := map[string][]byte{}
	for _, e := range files {
		if contents[e.Path], err = io.ReadAll(r.Open(e)); err != nil {
			return nil, nil, err
		}
		if !bytes.Equal(contents[e.Path], extracted[e.Path].data) {
			panic("Open and Extract disagree on " + e.Path)
		}
	}
	return r, contents, nil
}

func TestRoundTrip(t *testing.T) {
	p := newPacker(t, t.TempDir())
	rapid.Check(t, func(t *rapid.T) {
		var inputs []Input
		for i := range rapid.IntRange(0, 25).Draw(t, "entries") {
			dirs := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "a-b", "a.b", "é è", "A"}), 0, 3).Draw(t, "dirs")
			in := Input{Path: strings.Join(append(dirs, fmt.Sprint("entry", i)), "/"), Kind: Kind(rapid.IntRange(0, 3).Draw(t, "kind"))}
			if in.Kind == Link {
				in.Link = strings.Repeat("../", len(dirs)) + "entry0"
			} else if in.Kind != Dir {
				in.Data = noise(rapid.Uint64Range(0, 3).Draw(t, "seed"), rapid.SampledFrom([]int{0, 1, 700, 70_000}).Draw(t, "size"))
				in.Size, in.Lane = int64(len(in.Data)), rapid.SampledFrom([]Lane{Shared, PerTarget, Record}).Draw(t, "lane")
				in.Code = rapid.SampledFrom([]Code{NotCode, X64Code, ARM64Code}).Draw(t, "code")
			}
			inputs = append(inputs, in)
		}
		data, err := pack(p, inputs...)
		if err != nil {
			t.Fatal(err)
		}
		r, contents, err := readAll(data)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(testLaunch, r.Launch); diff != "" {
			t.Fatal(diff)
		}
		index, _ := r.Index()
		for _, in := range inputs {
			if e, _ := index.Lookup(in.Path); e.Path != in.Path || e.Kind != in.Kind || e.Link != in.Link || !bytes.Equal(contents[in.Path], in.Data) {
				t.Fatalf("%s came back as %+v", in.Path, e)
			}
		}
		if again, _ := pack(p, rapid.Permutation(inputs).Draw(t, "order")...); !bytes.Equal(again, data) {
			t.Fatal("the order of the inputs changed the bytes")
		}
	})
}

func TestLargeFilesSpanFramesAndTwinsAreStoredOnce(t *testing.T) {
	large := noise(1, 2*pieceSize+5)
	data := mustPack(t, newPacker(t, t.TempDir()), file("a", []byte("x")), file("b", large), file("c/b", large), file("d", large[:pieceSize]))
	_, contents, err := readAll(data)
	if err != nil || !bytes.Equal(contents["b"], large) || !bytes.Equal(contents["c/b"], large) || !bytes.Equal(contents["d"], large[:pieceSize]) {
		t.Fatalf("contents differ (%v)", err)
	}
	if len(data) > len(large)+pieceSize+10_000 {
		t.Errorf("payload is %d bytes", len(data))
	}
}

func TestSmallChangeReusesFramesAndCacheStateDoesNotShow(t *testing.T) {
	var inputs []Input
	for i := range 400 {
		inputs = append(inputs, file(fmt.Sprintf("f%03d", i), bytes.Repeat(noise(uint64(i), 100), 1000)))
	}
	dir := t.TempDir()
	frames := func() []string {
		names, _ := filepath.Glob(filepath.Join(dir, "*", string(cache.Frames), "*"))
		return names
	}
	mustPack(t, newPacker(t, dir), inputs...)
	before := len(frames())
	inputs[3] = file("f003", []byte("changed"))
	warm := mustPack(t, newPacker(t, dir), inputs...)
	if added := len(frames()) - before; before < 5 || added < 1 || added > 2 {
		t.Errorf("%d frames were added to %d", added, before)
	}
	// Damage the cache in three ways: cut short, a changed byte, and another key's entry.
	names := frames()
	other, _ := os.ReadFile(names[0])
	for i, name := range names {
		entry, _ := os.ReadFile(name)
		entry[10]++
		if err := os.WriteFile(name, [][]byte{nil, entry, other}[i%3], 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(warm, mustPack(t, newPacker(t, dir), inputs...)) || !bytes.Equal(warm, mustPack(t, newPacker(t, t.TempDir()), inputs...)) {
		t.Error("a damaged or cold cache gave other bytes")
	}
}

func TestWriterRefuses(t *testing.T) {
	grown := filepath.Join(t.TempDir(), "grown")
	if err := os.WriteFile(grown, []byte("longer"), 0o644); err != nil {
		t.Fatal(err)
	}
	link := func(path, to string) Input { return Input{Path: path, Kind: Link, Link: to} }
	p := newPacker(t, t.TempDir())
	for _, c := range []struct {
		want   string
		inputs []Input
	}{
		{"not a relative path", []Input{file("../a", nil)}},
		{"not a relative path", []Input{file("/a", nil)}},
		{"not a relative path", []Input{file("a\xff", nil)}},
		{"listed twice", []Input{file("a", nil), file("a", nil)}},
		{"listed twice", []Input{link("a", "b"), file("a/c", nil)}},
		{"leads out", []Input{link("a/b", "../../c")}},
		{"leads out", []Input{link("a", "/etc")}},
		{"leads out", []Input{link("d/up", ".."), link("d/out", "up/../x")}},
		{"at most 1000000 files and folders and 8 GB", []Input{{Path: "a", Source: "never read", Size: MaxBytes + 1}}},
		{"changed while", []Input{{Path: "a", Source: grown, Size: 3}}},
		{"changed while", []Input{{Path: "a", Source: grown, Size: 30}}},
	} {
		if _, err := pack(p, c.inputs...); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v, want %q", c.inputs, err, c.want)
		}
	}
}

// Each calls one place twice.
const (
	x64Calls   = "\xe8\x20\x00\x00\x00\xe8\x1b\x00\x00\x00"
	arm64Calls = "\x20\x00\x00\x94\x1f\x00\x00\x94"
)

func TestCallsToOnePlaceAreStoredAlike(t *testing.T) {
	for code, calls := range map[Code]string{X64Code: x64Calls, ARM64Code: arm64Calls} {
		data := []byte(calls)
		if code.convertBranches(data, toPositions); !bytes.Equal(data[:len(data)/2], data[len(data)/2:]) {
			t.Errorf("got % x", data)
		}
	}
}

func sample(t testing.TB) []byte {
	x64, arm64 := file("x64", []byte(x64Calls)), file("z-arm64", []byte(arm64Calls))
	x64.Code, arm64.Code = X64Code, ARM64Code
	return mustPack(t, newPacker(t, t.TempDir()), file("app/main.js", []byte("console.log(1)\n")), file("app/empty", nil), x64, arm64,
		Input{Path: "app/link", Kind: Link, Link: "main.js"}, Input{Path: "app/dir", Kind: Dir})
}

func TestAnyDamageIsNoticed(t *testing.T) {
	data := sample(t)
	for i := range data {
		flipped := slices.Clone(data)
		flipped[i] ^= 0x10
		for _, bad := range [][]byte{flipped, data[:i]} {
			r, err := NewReader(bytes.NewReader(bad), int64(len(bad)))
			if err == nil {
				err = r.Verify()
			}
			if _, _, readErr := readAll(bad); !errors.Is(err, ErrDamaged) || !errors.Is(readErr, ErrDamaged) {
				t.Fatalf("at byte %d: %v, %v", i, err, readErr)
			}
		}
	}
}

func TestFind(t *testing.T) {
	data := sample(t)
	for _, before := range []int{0, 256<<10 - 7, 3 << 20} {
		exe := slices.Concat(make([]byte, before), data, make([]byte, 100))
		r, err := Find(bytes.NewReader(exe), int64(len(exe)))
		if err != nil {
			t.Fatal(err)
		}
		if text, err := r.ReadFile("app/main.js", 100); string(text) != "console.log(1)\n" {
			t.Errorf("got %q, %v", text, err)
		}
	}
	self, _ := os.Executable()
	program, _ := os.ReadFile(self)
	if _, err := Find(bytes.NewReader(program), int64(len(program))); !errors.Is(err, ErrNotFound) {
		t.Errorf("a program that only imports this package: %v", err)
	}
}

// Built executables must open in every later release.
func TestFormat1StillOpens(t *testing.T) {
	text, err := os.ReadFile("testdata/format1.hex")
	if err != nil {
		t.Fatal(err)
	}
	var data []byte
	if _, err := fmt.Sscanf(strings.ReplaceAll(string(text), "\n", ""), "%x", &data); err != nil {
		t.Fatal(err)
	}
	r, contents, err := readAll(data)
	if err != nil {
		t.Fatal(err)
	}
	entries, _ := r.Entries()
	want := []Entry{
		{Path: "app", Kind: Dir},
		{Path: "app/dir", Kind: Dir},
		{Path: "app/empty"},
		{Path: "app/link", Kind: Link, Link: "main.js"},
		{Path: "app/main.js", Size: 15},
		{Path: "x64", Size: 10, Offset: 15},
		{Path: "z-arm64", Size: 8, Offset: 25},
	}
	launch := Launch{
		Name: "app", NodeFlags: []string{"--no-warnings"}, Node: Node{Path: NodePath},
		Commands: []Command{{Name: "app", Path: "app/main.js"}, testLaunch.Commands[1]},
	}
	joined := string(slices.Concat(contents["app/main.js"], contents["x64"], contents["z-arm64"]))
	diff := cmp.Diff(want, entries) + cmp.Diff(launch, r.Launch) + cmp.Diff("console.log(1)\n"+x64Calls+arm64Calls, joined)
	if diff != "" {
		t.Error(diff)
	}
}

func TestFormat2StillOpens(t *testing.T) {
	data, err := os.ReadFile("../../testdata/stored/v2/acme-linux-arm64")
	if err != nil {
		t.Fatal(err)
	}
	r, contents, err := readAll(data[bytes.Index(data, magic()):])
	if err != nil {
		t.Fatal(err)
	}
	want := Launch{
		Name: "acme", NodeFlags: []string{"--no-warnings"}, Env: []string{"ACME_HOME=" + RootMark + "/app"}, AvoidsDots: true,
		Commands: []Command{
			{Name: "acme", Path: "app/main.js", ArgvLink: "bin/acme"},
			{Name: "second", Path: "app/second.js", ArgvLink: "bin/second", NodeFlags: []string{"--expose-gc"}},
		},
		Node: Node{Path: NodePath, SHA256: fmt.Sprintf("%x", sha256.Sum256(contents[NodePath])), CRC: crc32.ChecksumIEEE(contents[NodePath])},
	}
	const second = "#!/usr/bin/env -S node --expose-gc\nconsole.log(\"second\");\n"
	if diff := cmp.Diff(want, r.Launch) + cmp.Diff(second, string(contents["app/second.js"])); diff != "" {
		t.Error(diff)
	}
}

// FuzzReader mends the header's checksum and also feeds the decoders directly, since checksums
// would stop every mutation at the door.
func FuzzReader(f *testing.F) {
	data := sample(f)
	r, _, _ := readAll(data)
	index, _ := r.Index()
	f.Add(data, encodeIndex(index), encodeLaunch(testLaunch))
	f.Fuzz(func(t *testing.T, whole, rawIndex, rawLaunch []byte) {
		if whole = slices.Clone(whole); len(whole) >= headerSize {
			binary.LittleEndian.PutUint32(whole[headerSize-4:], crc32.ChecksumIEEE(whole[:headerSize-4]))
		}
		_, _, _ = readAll(whole)
		if launch, err := decodeLaunch(rawLaunch, formatVersion); err == nil && strings.Contains(launch.Name, "/") {
			t.Errorf("accepted the name %q", launch.Name)
		}
		decoded, _ := decodeIndex(string(rawIndex), int64(r.header.FramesSize), formatVersion)
		for _, e := range decoded.Entries {
			if !fs.ValidPath(e.Path) || e.Kind == Link && !filepath.IsLocal(filepath.Join(filepath.Dir(e.Path), e.Link)) ||
				e.Size > 0 && decoded.FrameAt(e.Offset+e.Size-1) == len(decoded.Frames) {
				t.Errorf("accepted %+v", e)
			}
		}
	})
}
