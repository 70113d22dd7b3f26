// Package native reads what an ELF, Mach-O or PE file is, and what it needs in order to run.
//
// It parses the formats itself. The standard library's readers are not hardened against hostile
// files, need the section headers that stripping removes, and load whole symbol tables at once.
package native

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"nodewheel/exe/target"
)

// SniffLen is how many leading bytes Sniff looks at.
const SniffLen = 8

// ErrMalformed marks a file that starts as a native binary, but is cut short or damaged.
var ErrMalformed = errors.New("damaged native binary")

// A Kind says how a binary is used.
type Kind string

// The kinds of binary. An Object is never loaded: linker input, debug information or a core dump.
const (
	Program Kind = "program"
	Library Kind = "library"
	Object  Kind = "object"
)

// Operating systems beyond those in package target.
const (
	Android = "android"
	IOS     = "ios"
)

// A Binary is a native file.
type Binary struct {
	Kind Kind
	// NodeABI is the NODE_MODULE_VERSION that an addon is tied to: 0 for Node-API addons and other files.
	NodeABI int
	// Images has one element, or one for each CPU of a universal Mach-O file.
	Images []Image
}

// An Image is the code for one CPU, and its needs.
type Image struct {
	OS   string // target.Linux, target.MacOS, Windows, "freebsd" and so on
	Arch string // target.X64, target.ARM64, "x86", "arm", "arm64ec", "ppc64le" and so on

	Name        string   // the SONAME or install name
	Libraries   []string // what the loader must find; weak Mach-O libraries are left out
	SearchPaths []string // RUNPATH, else RPATH, or LC_RPATH; $ORIGIN and the like are not expanded

	Libc     string        // Linux: target.Glibc or target.Musl, or empty when the file links to neither
	Loader   string        // ELF: the program interpreter
	RunPath  bool          // ELF: SearchPaths is a RUNPATH, which neither passes to libraries nor inherits
	Versions []VersionNeed // ELF
	Imports  []string      // ELF: undefined symbols, less the weak ones
	ISALevel int           // ELF: N when the file demands x86-64-vN, from 2 up

	MinOS  OSVersion // Mach-O
	Signed bool      // Mach-O: see VerifySignature

	Delayed []string // PE: DLLs that are loaded only at their first use
}

// A VersionNeed is a symbol version that a library must define.
type VersionNeed struct {
	Library string // libc.so.6
	Version string // GLIBC_2.28
	Symbol  string // one symbol that asks for it, if any does
}

// An OSVersion is a version of macOS, packed as in Mach-O so that versions compare as numbers.
type OSVersion uint32

// MacOSVersion packs a version.
func MacOSVersion(major, minor int) OSVersion { return OSVersion(major<<16 | minor<<8) }

// Major is the 13 of 13.5.
func (v OSVersion) Major() int { return int(v >> 16) }

// Minor is the 5 of 13.5.
func (v OSVersion) Minor() int { return int(v >> 8 & 0xff) }

func (v OSVersion) String() string {
	patch := uint8(v)
	if patch != 0 {
		return fmt.Sprintf("%d.%d.%d", v.Major(), v.Minor(), patch)
	}
	return fmt.Sprintf("%d.%d", v.Major(), v.Minor())
}

// Sniff reports whether a file that starts with head may be a native binary. Read decides.
func Sniff(head []byte) bool { return parserFor(head) != nil }

// SniffFile is Sniff for a file on disk. One that cannot be read is no binary.
func SniffFile(name string) bool {
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	head := make([]byte, SniffLen)
	n, _ := io.ReadFull(file, head)
	return Sniff(head[:n])
}

func parserFor(head []byte) func(*source) *Binary {
	switch {
	case len(head) < SniffLen:
		return nil
	case string(head[:4]) == "\x7fELF":
		return readELF
	case machOrder(head) != nil || isUniversal(head):
		return readMachO
	case string(head[:2]) == "MZ":
		return readPE
	case strings.HasPrefix(pdbMagic, string(head[:SniffLen])):
		return readPDB
	}
	return nil
}

// Read describes a file. It returns nil for anything but a CPU's machine code: text, Java classes,
// portable .NET assemblies, and GPU or BPF programs.
func Read(r io.ReaderAt, size int64) (*Binary, error) {
	if size < SniffLen {
		return nil, nil
	}
	s := newSource(r, size)
	var b *Binary
	parse := parserFor(s.read(0, SniffLen))
	if parse != nil {
		b = parse(s)
	}
	if s.failed() {
		return nil, s.err
	}
	return b, nil
}

// ReadFile is Read for a file on disk.
func ReadFile(name string) (*Binary, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return Read(file, info.Size())
}

// Image returns the code for an operating system and CPU, or nil.
func (b *Binary) Image(p target.Platform) *Image {
	for i, image := range b.Images {
		if image.OS == p.OS && image.Arch == p.Arch {
			return &b.Images[i]
		}
	}
	return nil
}

// RunsOn reports whether the file is for a platform, and for its C library if it links to one.
func (b *Binary) RunsOn(p target.Platform) bool {
	image := b.Image(p)
	return image != nil && (image.Libc == "" || image.Libc == p.Libc)
}

// Describe says what the file is, such as "linux-x64 (musl) library".
func (b *Binary) Describe() string { return b.DescribeFor(target.Glibc) }

// DescribeFor is Describe for a reader who expects the C library libc, and so needs only another one named.
func (b *Binary) DescribeFor(libc string) string {
	var platforms []string
	for _, image := range b.Images {
		name := image.OS + "-" + image.Arch
		if image.Libc != "" && image.Libc != cmp.Or(libc, target.Glibc) {
			name += " (" + image.Libc + ")"
		}
		platforms = append(platforms, name)
	}
	return strings.Join(slices.Compact(platforms), " and ") + " " + string(b.Kind)
}
