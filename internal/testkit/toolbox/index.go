package toolbox

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The only login that Index takes for uploads.
const (
	IndexUser     = "test"
	IndexPassword = "open-sesame"
)

// servePypi runs pypiserver on a loopback port that the system picks, which its own command cannot report.
//
//nolint:misspell // the setting is called "auther"
const servePypi = `
import sys, wsgiref.simple_server, pypiserver
folder, user, password = sys.argv[1:]
app = pypiserver.app(roots=[folder], disable_fallback=True, auther=lambda *login: login == (user, password))
server = wsgiref.simple_server.make_server("127.0.0.1", 0, app)
print(f"http://127.0.0.1:{server.server_port}/", flush=True)
server.serve_forever()
`

// Index starts an empty pypiserver on loopback, for the length of the test, and returns its upload address.
func Index(t testing.TB) string {
	t.Helper()
	Installed(t, PythonBin)
	address, stop, err := StartIndex(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return address
}

// StartIndex is Index outside a test. The uploads go into dir.
func StartIndex(dir string) (address string, stop func(), err error) {
	bin, err := PythonBin()
	if err != nil {
		return "", nil, err
	}
	var log strings.Builder
	server := exec.Command(filepath.Join(bin, "python"), "-c", servePypi, dir, IndexUser, IndexPassword)
	server.Stderr = &log
	stdout, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return "", nil, err
	}
	stop = func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	}
	address, err = bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		stop()
		return "", nil, fmt.Errorf("pypiserver did not start: %w\n%s", err, log.String())
	}
	go func() { _, _ = io.Copy(io.Discard, stdout) }()
	return strings.TrimSpace(address), stop, nil
}
