// Package target names the platforms that nodewheel builds for, and their
// spellings in Go, npm and wheels.
package target

import (
	"fmt"
	"runtime"
	"slices"
	"strings"

	"nodewheel/internal/suggest"
)

// The operating systems and CPUs, as users write them.
const (
	Linux = "linux"
	MacOS = "macos"
	X64   = "x64"
	ARM64 = "arm64"
)

// A Platform is an operating system and a CPU, such as linux-x64.
type Platform struct{ OS, Arch string }

// Platforms lists every supported platform.
func Platforms() []Platform {
	return []Platform{{Linux, X64}, {Linux, ARM64}, {MacOS, X64}, {MacOS, ARM64}}
}

// Host is the platform of this machine.
func Host() (Platform, error) {
	for _, p := range Platforms() {
		if p.GOOS() == runtime.GOOS && p.GOARCH() == runtime.GOARCH {
			return p, nil
		}
	}
	return Platform{}, fmt.Errorf("this machine is %s/%s; run nodewheel on Linux or macOS, x64 or arm64", runtime.GOOS, runtime.GOARCH)
}

// ParsePlatform reads a name such as macos-arm64.
func ParsePlatform(name string) (Platform, error) {
	return pick("platform", name, Platforms())
}

func (p Platform) String() string { return p.OS + "-" + p.Arch }

// MarshalText writes the platform's name.
func (p Platform) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText reads the platform's name.
func (p *Platform) UnmarshalText(text []byte) (err error) {
	*p, err = ParsePlatform(string(text))
	return err
}

// GOOS is the operating system's name in Go, and also in Node and npm.
func (p Platform) GOOS() string {
	if p.OS == MacOS {
		return "darwin"
	}
	return p.OS
}

// GOARCH is the CPU's name in Go. Node and npm use Arch itself.
func (p Platform) GOARCH() string {
	if p.Arch == X64 {
		return "amd64"
	}
	return p.Arch
}

// WheelArch is the CPU's name at the end of a wheel's platform tag.
func (p Platform) WheelArch() string {
	switch {
	case p.Arch == X64:
		return "x86_64"
	case p.OS == Linux:
		return "aarch64"
	}
	return "arm64"
}

// A Target is a major version of Node on a platform, such as node24-linux-x64.
type Target struct {
	Major    int
	Platform Platform
}

func (t Target) String() string { return fmt.Sprintf("node%d-%s", t.Major, t.Platform) }

// All lists the targets of one major version of Node.
func All(major int) []Target {
	var targets []Target
	for _, p := range Platforms() {
		targets = append(targets, Target{major, p})
	}
	return targets
}

// ParseList reads target names. It refuses an empty list, and unknown or repeated names.
func ParseList(names []string, major int) ([]Target, error) {
	valid := All(major)
	if len(names) == 0 {
		return nil, fmt.Errorf("no target is named; valid targets: %s", strings.Join(Names(valid), ", "))
	}
	var targets []Target
	for _, name := range names {
		t, err := pick("target", name, valid)
		if err != nil {
			return nil, err
		}
		if slices.Contains(targets, t) {
			return nil, fmt.Errorf("target %s is repeated; name each at most once: %s", t, strings.Join(Names(valid), ", "))
		}
		targets = append(targets, t)
	}
	return targets, nil
}

// Names spells out targets or platforms.
func Names[T fmt.Stringer](values []T) []string {
	names := make([]string, len(values))
	for i, v := range values {
		names[i] = v.String()
	}
	return names
}

func pick[T fmt.Stringer](kind, name string, valid []T) (T, error) {
	names := Names(valid)
	if i := slices.Index(names, strings.ToLower(strings.TrimSpace(name))); i >= 0 {
		return valid[i], nil
	}
	var none T
	spelled := strings.NewReplacer("darwin", MacOS, "amd64", X64, "x86_64", X64, "aarch64", ARM64).Replace(name)
	return none, fmt.Errorf("unknown %s %q%s; valid %ss: %s", kind, name, suggest.Hint(spelled, names), kind, strings.Join(names, ", "))
}
