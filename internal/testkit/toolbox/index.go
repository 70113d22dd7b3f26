package toolbox

import (
	"bufio"
	"io"
	"os/exec"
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
	var log strings.Builder
	server := exec.Command(Python(t, "python"), "-c", servePypi, t.TempDir(), IndexUser, IndexPassword)
	server.Stderr = &log
	stdout, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	stop := func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	}
	t.Cleanup(stop)
	address, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		stop()
		t.Fatalf("pypiserver did not start: %v\n%s", err, log.String())
	}
	go func() { _, _ = io.Copy(io.Discard, stdout) }()
	return strings.TrimSpace(address)
}
