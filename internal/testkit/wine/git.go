package wine

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// Git lets Windows programs run this machine's git, for the length of the test. It returns the folder to put
// on their PATH, and a NAME=value word that they need too. Paths go in and come out as with Git for Windows.
func Git(t testing.TB) (dir, setting string) {
	t.Helper()
	program := Build(t, "./internal/testkit/wine/git")
	dir = filepath.Dir(program)
	if err := os.Rename(program, filepath.Join(dir, "git.exe")); err != nil {
		t.Fatal(err)
	}
	// The secret path keeps the machine's other users out.
	secret, routes := "/"+rand.Text(), http.NewServeMux()
	routes.HandleFunc(secret, serveGit)
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	return Path(dir), "TEST_GIT_ADDRESS=" + server.URL + secret
}

var (
	windowsPath = regexp.MustCompile(`Z:[\\/].*`)
	leadingRoot = regexp.MustCompile(`(?m)^/`)
)

func unixPaths(text string) string {
	return windowsPath.ReplaceAllStringFunc(text, func(path string) string {
		return strings.ReplaceAll(path[2:], `\`, "/")
	})
}

func serveGit(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Dir       string
		Args, Env []string
	}
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	var stdout, stderr bytes.Buffer
	git := exec.Command("git")
	git.Dir, git.Env = unixPaths(request.Dir), os.Environ()
	git.Stdout, git.Stderr = &stdout, &stderr
	for _, arg := range request.Args {
		git.Args = append(git.Args, unixPaths(arg))
	}
	for _, pair := range request.Env {
		if strings.HasPrefix(pair, "GIT_") {
			git.Env = append(git.Env, unixPaths(pair))
		}
	}
	// A fresh checkout names the repository that it borrows from in a file.
	alternates := filepath.Join(git.Dir, ".git", "objects", "info", "alternates")
	if text, err := os.ReadFile(alternates); err == nil {
		_ = os.WriteFile(alternates, []byte(unixPaths(string(text))), 0o644)
	}
	_ = git.Run()
	out := stdout.Bytes()
	if slices.Contains(request.Args, "rev-parse") {
		out = leadingRoot.ReplaceAll(out, []byte("Z:/"))
	}
	result := map[string]any{"Stdout": out, "Stderr": stderr.Bytes(), "Status": git.ProcessState.ExitCode()}
	_ = json.NewEncoder(w).Encode(result)
}
