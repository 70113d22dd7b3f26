package toolbox

import (
	_ "embed"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
)

// LaterPackages starts a Bash script that needs packages which the system's own release lacks.
//
//go:embed later-packages.sh
var LaterPackages string

//go:embed unpack-musl.sh
var unpackMuslScript string

var muslRoot = sync.OnceValues(func() (string, error) {
	dir, err := install("musl", nil, []string{"bash", "-c", LaterPackages + unpackMuslScript})
	return filepath.Join(dir, "root"), err
})

// MuslRoot is a folder with BusyBox in bin, and musl for both CPUs in lib.
func MuslRoot(t testing.TB) string {
	t.Helper()
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		Unavailable(t, "the tests have a musl root on linux-x64 only")
	}
	return Installed(t, muslRoot)
}

// OnMusl is the prefix of a command that runs on a root with only musl and BusyBox, as a bare Alpine has. There is no
// glibc, libstdc++ or Python, and no variable but PATH and HOME. The folders keep their paths, and the first is the
// working folder.
func OnMusl(t testing.TB, folders ...string) []string {
	t.Helper()
	bwrap, root := System(t, "bwrap"), MuslRoot(t)
	line := []string{
		bwrap, "--ro-bind", root + "/bin", "/bin", "--ro-bind", root + "/lib", "/lib", "--symlink", "../bin", "/usr/bin",
		"--proc", "/proc", "--dev", "/dev", "--perms", "1777", "--tmpfs", "/tmp", "--dir", "/home/user",
		"--clearenv", "--setenv", "PATH", "/bin", "--setenv", "HOME", "/home/user", "--chdir", folders[0],
	}
	for _, folder := range folders {
		line = append(line, "--bind", folder, folder)
	}
	return line
}
