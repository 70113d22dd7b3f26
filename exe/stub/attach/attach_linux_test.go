package attach_test

import (
	"bytes"
	"debug/elf"
	"debug/macho"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"nodewheel/exe/native"
	"nodewheel/exe/stub"
	"nodewheel/exe/stub/attach"
	"nodewheel/exe/stub/attached"
	"nodewheel/exe/target"
	"nodewheel/internal/files"
	"nodewheel/internal/testkit/apps"
	"nodewheel/internal/testkit/toolbox"
	"nodewheel/internal/testkit/wine"
)

// sizes lie on both sides of each unit that a format rounds to, and of the step in which pages are hashed.
var sizes = []int{1, 511, 512, 513, 4095, 4096, 4097, 16383, 16384, 16385, 65535, 65536, 65537, 1<<20 + 1}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

// echo compiles, as a launcher is compiled, a program that prints its payload.
func echo(t *testing.T, goos, goarch string) []byte {
	toolchain, err := stub.FindToolchain(t.Context(), ".")
	must(t, err)
	out := filepath.Join(t.TempDir(), "echo")
	must(t, toolchain.Build(t.Context(), target.Platform{GOOS: goos, GOARCH: goarch}, out, "nodewheel/internal/testkit/echo"))
	return read(t, out)
}

type sample struct {
	path    string
	payload []byte
}

func attachTo(t *testing.T, program, payload []byte) sample {
	s := sample{path: filepath.Join(t.TempDir(), fmt.Sprintf("with-%d.exe", len(payload))), payload: payload}
	must(t, attach.Write(s.path, program, func(w io.WriterAt) (string, error) {
		// The end comes first, as in a real payload.
		half := len(payload) / 2
		_, err := w.WriteAt(payload[half:], int64(half))
		must(t, err)
		_, err = w.WriteAt(payload[:half], 0)
		return string(payload), err
	}))
	return s
}

// samples attaches a payload of each size, and has LIEF and LLVM find it again.
func samples(t *testing.T, program []byte, segment, section string) (all []sample) {
	lief := []string{toolbox.LIEF(t), "testdata/with_lief.py", section}
	for _, size := range sizes {
		payload := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(payload)
		s := attachTo(t, program, payload)
		all, lief = append(all, s), append(lief, s.path)
	}
	quietly(t, lief...)
	for _, s := range all {
		s.want(t, "LIEF", string(read(t, s.path+".lief")))
		quietly(t, "llvm-objdump", "--private-headers", "--section-headers", s.path)
		if section != ".payload" { // LLVM dumps no section of a PE file.
			quietly(t, "llvm-objcopy", "--dump-section", segment+section+"="+s.path+".llvm", s.path, s.path+".copy")
			s.want(t, "LLVM", string(read(t, s.path+".llvm")))
		}
	}
	return all
}

func (s sample) want(t *testing.T, from, got string) {
	t.Helper()
	if got != string(s.payload) {
		t.Errorf("%s: %d bytes that are not the %d attached", from, len(got), len(s.payload))
	}
}

// quietly runs a program that must neither fail nor warn.
func quietly(t *testing.T, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(toolbox.System(t, args[0]), args[1:]...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil || stderr.Len() > 0 {
		t.Fatalf("%q: %v\n%.2000s\n%s", args, err, out, &stderr)
	}
	return string(out)
}

func TestELF(t *testing.T) {
	t.Parallel()
	buildIDs := map[string]bool{}
	for _, s := range samples(t, echo(t, "linux", apps.Host().GOARCH), "", ".nodewheel") {
		s.want(t, "the program", quietly(t, s.path))
		buildIDs[regexp.MustCompile(`Build ID: \w+`).FindString(quietly(t, "readelf", "--all", s.path))] = true
		for _, strip := range []string{"strip", "llvm-strip", "eu-strip"} {
			stripped := s.path + "." + strip
			quietly(t, strip, "-o", stripped, s.path)
			s.want(t, strip, quietly(t, stripped))
			wantStackHeader(t, stripped)
		}
		wantStackHeader(t, s.path)
	}
	if len(buildIDs) != len(sizes) {
		t.Errorf("%d payloads have the build IDs %v", len(sizes), buildIDs)
	}
}

// wantStackHeader guards the header without which Linux would make the stack executable.
func wantStackHeader(t *testing.T, path string) {
	file, err := elf.NewFile(bytes.NewReader(read(t, path)))
	must(t, err)
	isStack := func(p *elf.Prog) bool { return p.Type == elf.PT_GNU_STACK && p.Flags == elf.PF_R|elf.PF_W }
	if !slices.ContainsFunc(file.Progs, isStack) {
		t.Errorf("%s has lost its stack header", path)
	}
}

func TestELFWithEachPageSize(t *testing.T) {
	t.Parallel()
	for _, s := range samples(t, echo(t, "linux", "arm64"), "", ".nodewheel") {
		quietly(t, "llvm-strip", "-o", s.path+".stripped", s.path)
		for _, page := range []string{"4096", "16384", "65536"} {
			s.want(t, page, quietly(t, "qemu-aarch64", "-p", page, s.path))
		}
		s.want(t, "stripped", quietly(t, "qemu-aarch64", "-p", "65536", s.path+".stripped"))
	}
}

func TestAReadPastACutIsAnError(t *testing.T) {
	t.Parallel()
	s := attachTo(t, echo(t, "linux", apps.Host().GOARCH), make([]byte, 1<<20))
	must(t, os.Truncate(s.path, int64(len(read(t, s.path)))-1<<19))
	if out, err := exec.Command(s.path).CombinedOutput(); err == nil || !strings.HasSuffix(string(out), "cut short") {
		t.Errorf("got %v, after %q", err, bytes.Trim(out, "\x00"))
	}
}

func TestMachO(t *testing.T) {
	t.Parallel()
	for _, p := range []target.Platform{target.MacOSX64, target.MacOSARM64} {
		program, uuids := echo(t, p.GOOS, p.GOARCH), map[string]bool{}
		bare := filepath.Join(t.TempDir(), "bare")
		must(t, os.WriteFile(bare, program, 0o755))
		// These are the tables in __LINKEDIT, which has moved.
		tables := func(path string) string {
			out := quietly(t, "llvm-objdump", "--macho", "--rebase", "--bind", "--syms", "--indirect-symbols", path)
			return strings.ReplaceAll(out, path, "")
		}
		wantTables := tables(bare)

		all := samples(t, program, "__NODEWHEEL,", "__payload")
		for _, s := range append(all, attachTo(t, program, []byte{^all[0].payload[0]})) {
			data := read(t, s.path)
			must(t, native.VerifySignature(bytes.NewReader(data), int64(len(data)), p.Arch))
			if tables(s.path) != wantTables {
				t.Errorf("%s: the tables for dyld have changed", s.path)
			}
			headers := quietly(t, "llvm-objdump", "--macho", "--private-headers", s.path)
			uuids[regexp.MustCompile(`uuid \S+`).FindString(headers)] = true
			s.want(t, "the anchor", followAnchor(t, data))
		}
		if len(uuids) != len(sizes)+1 {
			t.Errorf("%d payloads have the UUIDs %v", len(sizes)+1, uuids)
		}
		// llvm-objcopy lays __LINKEDIT out again and signs the result, as codesign would.
		for _, s := range all {
			data := read(t, s.path+".copy")
			must(t, native.VerifySignature(bytes.NewReader(data), int64(len(data)), p.Arch))
			s.want(t, "the anchor, signed again", followAnchor(t, data))
		}
	}
}

// followAnchor does what a running Mach-O program would, on an image of its segments in memory.
func followAnchor(t *testing.T, data []byte) string {
	file, err := macho.NewFile(bytes.NewReader(data))
	must(t, err)
	base, end := file.Segment("__TEXT").Addr, file.Segment("__LINKEDIT").Addr
	memory := make([]byte, end-base)
	for _, load := range file.Loads {
		if s, ok := load.(*macho.Segment); ok && base <= s.Addr && s.Addr < end {
			copy(memory[s.Addr-base:], data[s.Offset:][:s.Filesz])
		}
	}
	at := bytes.Index(memory, attached.Mark())
	var anchor attached.Anchor
	_, err = binary.Decode(memory[at:], binary.LittleEndian, &anchor)
	must(t, err)
	return string(memory[int64(at)+anchor.Distance:][:anchor.Size])
}

// Nothing here runs a program for Windows on Arm, so other tools can only read it.
func TestPEForARM64(t *testing.T) {
	t.Parallel()
	all := samples(t, echo(t, "windows", "arm64"), "", ".payload")
	signed := toolbox.Authenticode(t, all[len(all)-1].path)
	if headers := quietly(t, "llvm-readobj", "--file-headers", signed); !strings.Contains(headers, "IMAGE_FILE_MACHINE_ARM64") {
		t.Error(headers)
	}
}

func TestPE(t *testing.T) {
	t.Parallel()
	all := samples(t, echo(t, "windows", "amd64"), "", ".payload")
	for _, s := range all {
		quietly(t, "objdump", "--all-headers", s.path)
	}
	for _, s := range []sample{all[0], all[5], all[6], all[len(all)-1]} {
		for _, path := range []string{s.path, toolbox.Authenticode(t, s.path)} {
			out, err := wine.Command(t, ".", path).Output()
			must(t, err)
			s.want(t, path, string(out))
		}
	}
}

func TestAnUnknownLayoutIsRefused(t *testing.T) {
	t.Parallel()
	mac := echo(t, "darwin", "arm64")
	buildVersion := []byte{0x32, 0, 0, 0, 24, 0, 0, 0}
	for want, program := range map[string][]byte{
		"unknown load command 0x7f": bytes.Replace(mac, buildVersion, append([]byte{0x7f}, buildVersion[1:]...), 1),
		"0 anchors":                 bytes.Replace(mac, attached.Mark(), make([]byte, 16), 1),
		"2 anchors":                 slices.Concat(mac, attached.Mark()),
		"invalid magic":             []byte("#!/bin/sh\n"),
	} {
		out := filepath.Join(t.TempDir(), "out")
		if err := attach.Write(out, program, nil); err == nil || !strings.Contains(err.Error(), want) || files.Exists(out) {
			t.Errorf("got %v, want %q and no file", err, want)
		}
	}
}
