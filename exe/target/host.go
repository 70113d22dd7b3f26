package target

import (
	"debug/elf"
	"fmt"
	"io"
	"path"
	"runtime"
	"strings"
	"sync"

	"nodewheel/internal/files"
)

// Host is the platform of this machine.
func Host() (Platform, error) { return host() }

var host = sync.OnceValues(func() (Platform, error) {
	for _, p := range Supported() {
		isOurs := p.GOOS == runtime.GOOS && p.GOARCH == runtime.GOARCH
		if isOurs && (p.OS != Linux || p.Libc == libcOf("/", p.Arch)) {
			return p, nil
		}
	}
	return Platform{}, fmt.Errorf("this machine is %s/%s; run nodewheel on one of: %s",
		runtime.GOOS, runtime.GOARCH, strings.Join(Names(Supported()), ", "))
})

// Loader is where every Linux with a C library keeps its program interpreter. It is "" for another CPU than ours.
func Loader(libc, arch string) string {
	return map[string]map[string]string{
		Glibc: {X64: "/lib64/ld-linux-x86-64.so.2", ARM64: "/lib/ld-linux-aarch64.so.1"},
		Musl:  {X64: "/lib/ld-musl-x86_64.so.1", ARM64: "/lib/ld-musl-aarch64.so.1"},
	}[libc][arch]
}

// libcOf gives the C library of the Linux at root. A system can have both loaders, as Debian does with its package musl
// and Alpine with gcompat. Then the shell shows which is the system's own.
func libcOf(root, arch string) string {
	musl := Loader(Musl, arch)
	if !files.Exists(root, musl) {
		return Glibc
	}
	if !files.Exists(root, Loader(Glibc, arch)) || interpreterOf(path.Join(root, "bin/sh")) == musl {
		return Musl
	}
	return Glibc
}

func interpreterOf(program string) string {
	file, err := elf.Open(program)
	if err != nil {
		return ""
	}
	defer file.Close()
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP {
			name, _ := io.ReadAll(segment.Open())
			return strings.TrimRight(string(name), "\x00")
		}
	}
	return ""
}
