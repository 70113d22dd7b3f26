// Package target is the table of platforms that nodewheel builds for, with their spellings in Go,
// npm, Node's downloads, wheels and CI. A target is a platform with a major version of Node.
package target

import (
	"fmt"
	"slices"
	"strings"

	"nodewheel/internal/suggest"
)

func (p Platform) String() string { return p.Name }

// WithGlibc is the platform itself, or for musl its twin. Our Go programs use no C library, so one serves both.
func (p Platform) WithGlibc() Platform {
	twin, _ := ParsePlatform(p.OS + "-" + p.Arch)
	return twin
}

// MarshalText writes the platform's name.
func (p Platform) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText reads the platform's name.
func (p *Platform) UnmarshalText(text []byte) (err error) {
	*p, err = ParsePlatform(string(text))
	return err
}

// Target spells the platform with a major version of Node, as in node24-linux-x64.
func (p Platform) Target(major int) string { return fmt.Sprintf("node%d-%s", major, p) }

// FileName names an app's executable, as in acme-linux-x64.
func (p Platform) FileName(app string) string { return app + "-" + p.String() + p.ExeSuffix }

// SidecarName names the file beside an executable that bears a suffix. On Windows the suffix takes the place of .exe.
func (p Platform) SidecarName(executable, suffix string) string {
	return strings.TrimSuffix(executable, p.ExeSuffix) + suffix
}

// Names spells out platforms.
func Names(platforms []Platform) (names []string) {
	for _, p := range platforms {
		names = append(names, p.String())
	}
	return names
}

// ParsePlatform reads a name such as macos-arm64.
func ParsePlatform(name string) (Platform, error) { return pick("platform", name, Platform.String) }

// ParseList reads targets, written with or without their nodeNN- prefix. It refuses an empty list,
// and unknown or repeated names.
func ParseList(names []string, major int) (platforms []Platform, err error) {
	spell := func(p Platform) string { return p.Target(major) }
	if len(names) == 0 {
		return nil, fmt.Errorf("no target is named; name one, such as %s", spell(Supported()[0]))
	}
	for _, name := range names {
		p, err := pick("target", name, spell)
		if err != nil {
			return nil, err
		}
		if slices.Contains(platforms, p) {
			return nil, fmt.Errorf("target %s is repeated; name each at most once", spell(p))
		}
		platforms = append(platforms, p)
	}
	return platforms, nil
}

// otherSpellings turns other tools' names into ours, for a hint.
var otherSpellings = strings.NewReplacer(
	"alpine-x64", LinuxX64Musl.Name, "alpine-arm64", LinuxARM64Musl.Name,
	"linuxmusl-x64", LinuxX64Musl.Name, "linuxmusl-arm64", LinuxARM64Musl.Name,
	"darwin", MacOS, "windows", Windows, "win32", Windows, "amd64", X64, "x86_64", X64, "aarch64", ARM64,
)

// pick finds the platform that has this name, or that spell gives it.
func pick(kind, name string, spell func(Platform) string) (Platform, error) {
	var valid []string
	written := strings.ToLower(strings.TrimSpace(name))
	for _, p := range Supported() {
		if written == spell(p) || written == p.String() {
			return p, nil
		}
		valid = append(valid, spell(p))
	}
	hint := suggest.Hint(otherSpellings.Replace(name), append(Names(Supported()), valid...))
	return Platform{}, fmt.Errorf("unknown %s %q%s; valid %ss: %s", kind, name, hint, kind, strings.Join(valid, ", "))
}
