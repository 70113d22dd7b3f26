package closure

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"nodewheel/exe/target"
)

// hints is what the words of a name say about its platform. Bytes decide what ships:
// names only spare downloads, and tell which binaries are builds of the same thing.
type hints struct{ os, cpu, libc string }

const other = "other"

var platformWords = func() map[string]hints {
	words := map[string]hints{}
	for list, meaning := range map[string]hints{
		"linux":                           {os: target.Linux},
		"linuxmusl alpine":                {os: target.Linux, libc: target.Musl},
		"darwin mac macos osx apple":      {os: target.MacOS},
		"win win32 win64 windows mingw32": {os: target.Windows},
		"android ios freebsd openbsd netbsd sunos solaris aix openharmony wasi wasm32": {os: other},
		"x64 amd64":     {cpu: target.X64},
		"arm64 aarch64": {cpu: target.ARM64},
		"ia32 x86 i386 i686 arm armv6 armv7 armv7l armhf ppc64 ppc64le s390x riscv64 loong64 mips64el": {cpu: other},
		"musl musleabihf":     {libc: target.Musl},
		"gnu glibc gnueabihf": {libc: target.Glibc},
		"msvc unknown pc universal universal2 static node napi electron uv1 armv8": {},
	} {
		for word := range strings.FieldsSeq(list) {
			words[word] = meaning
		}
	}
	return words
}()

// joinX64 keeps the one name of a CPU that has a separator in it from being split.
var joinX64 = strings.NewReplacer("x86_64", "x64", "x86-64", "x64")

func wordsOf(name string) []string {
	name = joinX64.Replace(strings.ToLower(name))
	return strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("/-_.+@ ", r) })
}

// hintsIn reads a name. Later words win, since a platform comes after a product's name.
func hintsIn(name string) (h hints) {
	for _, word := range wordsOf(name) {
		meaning := platformWords[word]
		// But "linux" does not undo an earlier word such as "android": that system is a Linux too, and no target.
		isOtherLinux := h.os == other && meaning.os == target.Linux
		if meaning.os != "" && !isOtherLinux {
			h.os = meaning.os
		}
		h.cpu, h.libc = cmp.Or(meaning.cpu, h.cpu), cmp.Or(meaning.libc, h.libc)
	}
	return h
}

// rulesOut ignores the C library: a static program runs on any Linux, whichever it was built with.
func (h hints) rulesOut(p target.Platform) bool {
	return h.os != "" && (h.os != p.OS || cmp.Or(h.cpu, p.Arch) != p.Arch)
}

// namesOtherLibc reports a name for musl on any other platform, or one for glibc on musl.
func (h hints) namesOtherLibc(p target.Platform) bool {
	return h.libc != "" && (h.libc == target.Musl) != (p.Libc == target.Musl)
}

var buildWord = regexp.MustCompile(`^((abi|v|napi|node)?\d+|exe|dll|so|dylib)$`)

// stem is a binary's name without the words that differ between its builds.
func stem(file string) string {
	return strings.Join(slices.DeleteFunc(wordsOf(filepath.Base(file)), func(word string) bool {
		_, known := platformWords[word]
		return known || buildWord.MatchString(word)
	}), "-")
}
