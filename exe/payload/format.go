// Package payload is the format of the files inside an executable: its writer and its reader.
//
// A payload is a header, zstd frames, an index and a launch record, in that order. The frames
// are independent cuts of one stream that holds each distinct file once. The index lists the
// frames, and gives each file's place in the stream. The launch record says what to run; it and
// the header are all that a later run reads. A CRC-32 covers each section.
//
// Format 2 describes Node apart from the app, so that one unpacked Node can serve every app. It
// also adds Launch.Env and Command.ArgvLink. Format 3 adds Launch.AvoidsDots, HasSidecars and NeedsNoNode,
// and drops the index's copy of each #! line. The reader opens all three.
package payload

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Limits of a payload. MaxPacked keeps an executable under the 2 GB that Windows will load.
const (
	MaxEntries = 1_000_000
	MaxBytes   = 8_000_000_000 // all files, unpacked
	MaxPacked  = 1_900_000_000
)

const (
	formatVersion = 3
	pieceSize     = 8 << 20 // the largest frame that is written
	maxFrame      = 32 << 20
	maxIndex      = 256 << 20
	maxPath       = 4096
	excludeSome   = "add `exclude` patterns under [app]"
)

// Where a payload keeps its parts.
const (
	NodePath    = "node/bin/node"
	AppDir      = "app"
	LicensesDir = "licenses"
	ArgvLinkDir = "bin" // holds each Command.ArgvLink
	// Windows needs neither of these two scripts.
	SwitchPath = "node/switch/node" // starts the shipped Node for the app's scripts, and the user's for others
	GuardPath  = "node/guard.cjs"   // keeps Node from loading other users' modules
)

var (
	// ErrNotFound says that a file is not one of our executables.
	ErrNotFound = errors.New("not an executable built by nodewheel")
	// ErrDamaged says that a payload's bytes are not those that were written.
	ErrDamaged = errors.New("the executable is damaged")
)

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...))
}

// magic starts a payload. It is kept backwards, so that no program holds it by importing this package.
func magic() []byte {
	mark := []byte("\x1a\n\rleehwedon\x00WN\x89")
	slices.Reverse(mark)
	return mark
}

// header is written in little-endian order, without padding.
type header struct {
	Magic      [16]byte
	Version    uint32
	ID         [16]byte // of the content, so it names the unpacked folder
	FramesSize uint64
	IndexSize  uint32
	IndexRaw   uint32
	IndexCRC   uint32
	LaunchSize uint32
	LaunchCRC  uint32
	CRC        uint32 // of the fields above
}

const headerSize = 68

// A Kind is the type of an entry.
type Kind uint8

// The kinds. Modes are not kept: a file is executable or not.
const (
	File Kind = iota
	Executable
	Link
	Dir
)

// An Entry is a file, link or folder.
type Entry struct {
	Path   string // relative, with slashes
	Kind   Kind
	Size   int64
	Offset int64  // of a file's bytes in the stream; files that are alike share one
	Link   string // a link's relative target, inside the payload
}

// Folder is the path of the folder that holds the entry, or ".". Unlike path.Dir it cleans nothing, which a first run
// would pay for several times with each file.
func (e Entry) Folder() string {
	end := strings.LastIndexByte(e.Path, '/')
	if end < 0 {
		return "."
	}
	return e.Path[:end]
}

// IsFile reports whether the entry has content.
func (e Entry) IsFile() bool { return e.Kind == File || e.Kind == Executable }

// A Frame is one independently compressed cut of the stream.
type Frame struct {
	Offset, Size       int64 // in the stream
	packedAt, packedTo int64 // in the payload
	crc                uint32
	code               Code
}

// PackedSize is the frame's compressed size.
func (f Frame) PackedSize() int64 { return f.packedTo - f.packedAt }

// Launch says what an executable runs.
type Launch struct {
	Name      string
	NodeFlags []string
	Commands  []Command // the first is the default
	Env       []string  // NAME=value, for variables that the user has not set
	Node      Node

	AvoidsDots  bool // the app must not lie below a folder whose name starts with a dot
	HasSidecars bool // the app finds them from process.argv0
	NeedsNoNode bool // the app is native programs alone, and Node does not ship
}

// Node describes the Node program in a payload by its content, however it was compressed.
type Node struct {
	Path   string // in the payload
	SHA256 string // in hex; "" in format 1
	CRC    uint32 // lets the launcher check quickly a copy that is already unpacked
}

// A Command is one of the programs that an executable can be.
type Command struct {
	Name      string
	Path      string   // of its entry in the payload
	Direct    bool     // run the file itself, not Node on it
	NodeFlags []string // from its #! line
	ArgvLink  string   // a link to the entry that bears the command's name, for process.argv[1]; or ""
}

// IsSafeName reports whether name can stand in a file name and as a console command.
func IsSafeName(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
	startsPlainly := name != "" && name[0] != '.' && name[0] != '-' // neither hidden nor like a flag
	return startsPlainly && len(name) <= 100 && strings.Trim(name, allowed) == ""
}

// RootMark stands, in a Node flag or a variable's value, for the folder that the payload is unpacked to.
const RootMark = "\x00"

// TakesURL reports whether Node reads the file in flags[i] as a URL, in which a drive letter or a # means something else.
func TakesURL(flags []string, i int) bool {
	flag, _, _ := strings.Cut(flags[i], RootMark)
	if flag == "" && i > 0 {
		flag = flags[i-1]
	}
	return slices.Contains([]string{"--import", "--loader", "--experimental-loader"}, strings.TrimSuffix(flag, "="))
}

// AppNodeEnv tells the switch and the shims which Node runs the app, where that is not one among its files.
const AppNodeEnv = "NODEWHEEL_APP_NODE"
