package native_test

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"nodewheel/exe/native"
	"nodewheel/exe/target"
	. "nodewheel/internal/testkit/fakebin"
	_ "nodewheel/internal/testkit/seeded"
	"nodewheel/internal/testkit/toolbox"
)

func read(data []byte) (*native.Binary, error) {
	return native.Read(bytes.NewReader(data), int64(len(data)))
}

func mustRead(t *testing.T, data []byte) *native.Binary {
	t.Helper()
	b, err := read(data)
	if err != nil || b == nil || !native.Sniff(data[:native.SniffLen]) {
		t.Fatalf("read %v, %v", b, err)
	}
	return b
}

func TestWhatFilesAre(t *testing.T) {
	for _, c := range []struct {
		data         []byte
		what, runsOn string
	}{
		{ELF{}.Bytes(), "linux-x64 program", "linux-x64 linux-x64-musl"},
		{ELF{Arch: "arm64", Library: true, Needed: []string{"libc.so.6"}}.Bytes(), "linux-arm64 library", "linux-arm64"},
		{ELF{Library: true, Loader: "/lib64/ld-linux-x86-64.so.2"}.Bytes(), "linux-x64 program", "linux-x64"},
		{ELF{Library: true, Loader: "/lib64/ld-linux-x86-64.so.2", SOName: "libcap.so.2"}.Bytes(), "linux-x64 library", "linux-x64"},
		{Musl("x64"), "linux-x64 (musl) library", "linux-x64-musl"},
		{ELF{Loader: "/lib/ld-musl-x86_64.so.1"}.Bytes(), "linux-x64 (musl) program", "linux-x64-musl"},
		{
			ELF{Needed: []string{"libgcc_s.so.1", "libc.so"}, Versions: []Version{{Library: "libgcc_s.so.1", Version: "GLIBC_2.0"}}}.Bytes(),
			"linux-x64 (musl) program",
			"linux-x64-musl",
		},
		{ELF{Arch: "arm64", Note: "Android", Needed: []string{"libc.so"}}.Bytes(), "android-arm64 program", ""},
		{ELF{Loader: "/system/bin/linker64"}.Bytes(), "android-x64 program", ""},
		{ELF{OSABI: elf.ELFOSABI_FREEBSD}.Bytes(), "freebsd-x64 program", ""},
		{ELF{Note: "OpenBSD"}.Bytes(), "openbsd-x64 program", ""},
		{ELF{Library: true, Needed: []string{"libc.so.7"}}.Bytes(), "unix-x64 library", ""},
		{ELF{Arch: "riscv64"}.Bytes(), "linux-riscv64 program", ""},
		{MachO{Arch: "arm64"}.Bytes(), "macos-arm64 program", "macos-arm64"},
		{MachO{Arch: "arm64", IOS: true, Library: true}.Bytes(), "ios-arm64 library", ""},
		{Universal(MachO{}, MachO{Arch: "arm64"}), "macos-x64 and macos-arm64 program", "macos-x64 macos-arm64"},
		{PE(), "win-x64 program", "win-x64"},
		{Windows{Arch: "arm64", Library: true}.Bytes(), "win-arm64 library", "win-arm64"},
		{Windows{Library: true, Hybrid: true}.Bytes(), "win-arm64ec library", ""},
		{Windows{Arch: "arm64", Library: true, Hybrid: true}.Bytes(), "win-arm64 library", "win-arm64"},
		{[]byte("Microsoft C/C++ MSF 7.00\r\n\x1aDS\x00\x00\x00..."), "win-debug object", ""},
	} {
		b := mustRead(t, c.data)
		runsOn := target.Names(slices.DeleteFunc(target.Supported(), func(p target.Platform) bool { return !b.RunsOn(p) }))
		if b.Describe() != c.what || strings.Join(runsOn, " ") != c.runsOn {
			t.Errorf("%s that runs on %v; want %s on [%s]", b.Describe(), runsOn, c.what, c.runsOn)
		}
	}
}

func TestLookalikesAreNotBinaries(t *testing.T) {
	for name, data := range map[string][]byte{
		"empty":      nil,
		"text":       []byte("MZ is the code for Mozambique. " + strings.Repeat("More text. ", 20)),
		"Java class": []byte("\xca\xfe\xba\xbe\x00\x00\x00\x34 and constants"),
		"BPF":        ELF{Arch: "bpf"}.Bytes(),
		".NET":       Windows{Arch: "x86", DotNet: true}.Bytes(),
	} {
		if b, err := read(data); b != nil || err != nil {
			t.Errorf("%s: %+v, %v", name, b, err)
		}
	}
}

var (
	needyELF = ELF{
		Library: true, SOName: "libx.so", RPath: "/old", RunPath: "$ORIGIN:$ORIGIN/../lib", Needed: []string{"libc.so.6", "liby.so"},
		Versions: []Version{{Library: "libc.so.6", Version: "GLIBC_2.34", Symbol: "dlopen"}},
		Imports:  []string{"node_module_register"},
		ISALevel: 3,
		Data:     ModuleStruct(115),
	}
	needyPE = Windows{
		Library: true, Needed: []string{"KERNEL32.dll", "y.dll"}, Delayed: []string{"z.dll", "node.exe"},
		Imports: []string{"node_module_register"}, Exports: []string{"other"}, Data: ModuleStruct(115),
	}
	needyMachO = MachO{
		Library: true, MinOS: "13.5.1", InstallName: "@rpath/x.dylib", Needed: []string{"@rpath/y.dylib"}, RPaths: []string{"@loader_path"},
		Imports: []string{"node_module_register"}, Data: ModuleStruct(115),
	}
)

func TestNeeds(t *testing.T) {
	want := []native.Image{{
		OS: "linux", Arch: "x64", Name: "libx.so", Libraries: needyELF.Needed, SearchPaths: []string{"$ORIGIN", "$ORIGIN/../lib"}, RunPath: true,
		Libc: target.Glibc, Versions: []native.VersionNeed{{Library: "libc.so.6", Version: "GLIBC_2.34", Symbol: "dlopen"}},
		Imports: []string{"dlopen", "node_module_register"}, ISALevel: 3,
	}, {
		OS: "macos", Arch: "x64", Name: "@rpath/x.dylib", Libraries: needyMachO.Needed, SearchPaths: needyMachO.RPaths,
		MinOS: native.MacOSVersion(13, 5) + 1, Signed: true,
	}, {
		OS: "win", Arch: "x64", Libraries: needyPE.Needed, Delayed: needyPE.Delayed,
	}}
	var got []native.Image
	for _, data := range [][]byte{needyELF.Bytes(), needyMachO.Bytes(), needyPE.Bytes()} {
		got = append(got, mustRead(t, data).Images...)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestNodeABI(t *testing.T) {
	for i, c := range []struct {
		data []byte
		abi  int
	}{
		{ELF{Library: true, Exports: []string{"node_register_module_v127"}}.Bytes(), 127},
		{MachO{Library: true, Exports: []string{"node_register_module_v137"}}.Bytes(), 137},
		{Windows{Library: true, Exports: []string{"a", "b", "node_register_module_v127", "z"}}.Bytes(), 127},
		{Windows{Library: true, Exports: []string{"napi_register_module_v1", "node_register_module_v127"}}.Bytes(), 0},
		{needyPE.Bytes(), 115},
		{needyELF.Bytes(), 115},
		{Universal(needyMachO), 115},
		{ELF{Library: true, Imports: needyELF.Imports, Data: append([]byte{108}, make([]byte, 63)...), Pointers: []uint64{16, 32, 40}}.Bytes(), 108},
		{ELF{Library: true, Imports: needyELF.Imports, Data: append([]byte{108}, make([]byte, 63)...)}.Bytes(), 0},
		{ELF{Library: true, Exports: []string{"napi_register_module_v1"}}.Bytes(), 0},
		{ELF{Library: true, Imports: []string{"napi_module_register"}, Data: ModuleStruct(115)}.Bytes(), 0},
		{ELF{Exports: []string{"node_register_module_v127"}}.Bytes(), 0},
	} {
		if got := mustRead(t, c.data).NodeABI; got != c.abi {
			t.Errorf("case %d: ABI %d, want %d", i, got, c.abi)
		}
	}
}

type countingReader struct {
	io.ReaderAt
	bytes int64
}

func (c *countingReader) ReadAt(p []byte, offset int64) (int, error) {
	c.bytes += int64(len(p))
	return c.ReaderAt.ReadAt(p, offset)
}

// The standard library reads the same facts through section headers.
func TestRealProgramsAgreeWithDebugELF(t *testing.T) {
	for _, program := range []string{toolbox.System(t, "git"), toolbox.Python(t, "ruff")} {
		data, err := os.ReadFile(program)
		if err != nil {
			t.Fatal(err)
		}
		oracle, err := elf.NewFile(bytes.NewReader(data))
		if err != nil {
			toolbox.Unavailable(t, "this machine's programs are not ELF")
		}
		counted := &countingReader{ReaderAt: bytes.NewReader(data)}
		b, err := native.Read(counted, int64(len(data)))
		if err != nil || b.Kind != native.Program || counted.bytes > int64(len(data))/10 {
			t.Fatalf("%s: %v, %v, after reading %d bytes", program, b, err, counted.bytes)
		}
		libraries, _ := oracle.ImportedLibraries()
		symbols, _ := oracle.ImportedSymbols()
		image := b.Images[0]
		if !slices.Equal(image.Libraries, libraries) || len(symbols) == 0 {
			t.Errorf("%s needs %v, want %v", program, image.Libraries, libraries)
		}
		for _, symbol := range symbols {
			versioned := slices.ContainsFunc(image.Versions, func(v native.VersionNeed) bool {
				return v.Library == symbol.Library && v.Version == symbol.Version && v.Symbol != ""
			})
			if !slices.Contains(image.Imports, symbol.Name) || symbol.Version != "" && !versioned {
				t.Errorf("%s: missed %+v", program, symbol)
			}
		}
	}
}

func TestSignatures(t *testing.T) {
	verify := func(data []byte, arch string) error {
		return native.VerifySignature(bytes.NewReader(data), int64(len(data)), arch)
	}
	image := MachO{Arch: "arm64", Data: bytes.Repeat([]byte("code"), 3000)}
	signed := image.Bytes()
	if err := errors.Join(verify(signed, "arm64"), verify(Universal(MachO{Unsigned: true}, image), "arm64")); err != nil {
		t.Error(err)
	}
	if err := verify(MachO{Unsigned: true}.Bytes(), "x64"); !errors.Is(err, native.ErrUnsigned) {
		t.Errorf("unsigned: %v", err)
	}
	if verify(signed, "x64") == nil {
		t.Error("a CPU that the file lacks passed")
	}
	for _, at := range []int{1000, 5000, 16000, len(signed) - 1} {
		changed := slices.Clone(signed)
		changed[at]++
		if err := verify(changed, "arm64"); err == nil || !strings.Contains(err.Error(), "changed after signing") {
			t.Errorf("a change at %d: %v", at, err)
		}
	}
}

type failingReader struct{}

func (failingReader) ReadAt([]byte, int64) (int, error) { return 0, iotest.ErrTimeout }

func TestDamageIsToldFromAFailedRead(t *testing.T) {
	for _, data := range [][]byte{needyELF.Bytes(), needyMachO.Bytes(), Universal(needyMachO), needyPE.Bytes()} {
		if _, err := read(data[:len(data)/2]); !errors.Is(err, native.ErrMalformed) {
			t.Errorf("half a file: %v", err)
		}
	}
	if _, err := native.Read(failingReader{}, 100); !errors.Is(err, iotest.ErrTimeout) {
		t.Errorf("a failed read: %v", err)
	}
}

var seeds = [][]byte{needyELF.Bytes(), needyMachO.Bytes(), Universal(needyMachO, MachO{Arch: "arm64"}), needyPE.Bytes()}

func survive(t interface{ Fatalf(string, ...any) }, data []byte) {
	b, err := read(data)
	if err != nil && !errors.Is(err, native.ErrMalformed) || b != nil && (len(b.Images) == 0 || b.Kind == "") {
		t.Fatalf("%+v, %v", b, err)
	}
	_ = native.VerifySignature(bytes.NewReader(data), int64(len(data)), "x64")
}

func TestEveryByteMayBeWrong(t *testing.T) {
	for _, seed := range seeds {
		for at, was := range seed {
			if at%4096 > 1000 { // padding
				continue
			}
			for _, value := range []byte{0, 1, 0x7f, 0xff} {
				seed[at] = value
				survive(t, seed)
			}
			seed[at] = was
		}
	}
}

func TestSeveralFieldsMayBeWrong(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := slices.Clone(rapid.SampledFrom(seeds).Draw(t, "seed"))
		for _, at := range rapid.SliceOfN(rapid.IntRange(1, min(len(data), 1000)/8-1), 1, 6).Draw(t, "words") {
			binary.LittleEndian.PutUint64(data[8*at:], rapid.Uint64().Draw(t, "value"))
		}
		survive(t, data)
	})
}
