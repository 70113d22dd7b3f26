package release_test

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"nodewheel/exe/target"
	"nodewheel/internal/testkit/toolbox"
)

// Stand-ins for the services that a pipeline talks to.

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A hostedIndex is pypiserver behind the logins of PyPI and of GitLab's registry. It also issues GitHub's identities.
// An identity is "ENVIRONMENT/ANYTHING", and is exchanged once.
type hostedIndex struct {
	*httptest.Server
	backend string

	sync.Mutex
	issued  int
	spent   map[string]bool
	uploads []string // "PROJECT by LOGIN", with " attested"
}

const gitLabRegistry = "/api/v4/projects/7/packages/pypi"

func newHostedIndex(t *testing.T) *hostedIndex {
	h := &hostedIndex{backend: toolbox.Index(t), spent: map[string]bool{}}
	backend, _ := url.Parse(h.backend)
	proxy, mux := httputil.NewSingleHostReverseProxy(backend), http.NewServeMux()
	upload := func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		form := r.Clone(r.Context())
		form.Body, r.Body = io.NopCloser(bytes.NewReader(body)), io.NopCloser(bytes.NewReader(body))
		_, login, _ := r.BasicAuth()
		note := form.FormValue("name") + " by " + login
		if strings.HasPrefix(form.FormValue("attestations"), `[{"version": 1`) {
			note += " attested"
		}
		h.uploads, r.URL.Path = append(h.uploads, note), "/"
		r.SetBasicAuth(toolbox.IndexUser, toolbox.IndexPassword)
		proxy.ServeHTTP(w, r)
	}
	mux.HandleFunc("POST /legacy/", upload)
	mux.HandleFunc("POST "+gitLabRegistry, upload)
	mux.Handle("GET /simple/", proxy)
	mux.Handle("GET "+gitLabRegistry+"/simple/", http.StripPrefix(gitLabRegistry, proxy))
	mux.HandleFunc("GET /_/oidc/audience", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"audience":"pypi"}`) })
	mux.HandleFunc("GET /identity/{environment}", func(w http.ResponseWriter, r *http.Request) {
		h.issued++
		fmt.Fprintf(w, `{"value":"%s/%d"}`, r.PathValue("environment"), h.issued)
	})
	mux.HandleFunc("POST /_/oidc/mint-token", func(w http.ResponseWriter, r *http.Request) {
		var identity struct{ Token string }
		_ = json.NewDecoder(r.Body).Decode(&identity)
		if h.spent[identity.Token] {
			http.Error(w, "invalid token: already used", http.StatusUnprocessableEntity)
			return
		}
		h.spent[identity.Token] = true
		fmt.Fprintf(w, `{"token":%q}`, filepath.Dir(identity.Token))
	})
	h.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.Lock()
		defer h.Unlock()
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(h.Close)
	return h
}

func (h *hostedIndex) wantUploads(t *testing.T, want ...string) {
	t.Helper()
	h.Lock()
	defer h.Unlock()
	if fmt.Sprintf("%q", h.uploads) != fmt.Sprintf("%q", want) {
		t.Errorf("the index got %q, want %q", h.uploads, want)
	}
}

// fromIndex has pip install a requirement into a new venv, and returns what a command then prints.
func fromIndex(t *testing.T, index, requirement string, command ...string) string {
	t.Helper()
	venv := t.TempDir()
	run(t, venv, "python3", "-m", "venv", "--without-pip", ".")
	run(t, venv, toolbox.Python(t, "pip"), "--isolated", "--python", "bin/python", "install", "--no-cache-dir",
		"--disable-pip-version-check", "--index-url", index+"simple/", requirement)
	return run(t, venv, append([]string{unpackIn(t), "PATH=" + filepath.Join(venv, "bin")}, command...)...)
}

// fakeSigner takes the place of uv running pypi-attestations, which needs Sigstore's servers.
const fakeSigner = `#!/usr/bin/env python3
import base64, hashlib, json, os, sys
assert os.environ.get("ACTIONS_ID_TOKEN_REQUEST_URL") or os.environ["SIGSTORE_ID_TOKEN"]
for wheel in sys.argv[sys.argv.index("sign") + 1:]:
    subject = {"digest": {"sha256": hashlib.sha256(open(wheel, "rb").read()).hexdigest()}}
    statement = base64.b64encode(json.dumps({"subject": [subject]}).encode()).decode()
    json.dump({"version": 1, "envelope": {"statement": statement}}, open(wheel + ".publish.attestation", "x"))
`

// toolWheels returns the settings with which pip finds the nodewheel under test as version 9.9.9, and the signer.
// pins are the lines under [ci] that name it.
func toolWheels(t *testing.T) (env []string, pins string) {
	dir := t.TempDir()
	host, err := target.Host()
	noError(t, err)
	for name, tool := range map[string]struct{ version, script string }{
		"nodewheel": {"9.9.9", "#!/bin/sh\nexec '" + nodewheel + "' \"$@\"\n"},
		"uv":        {"0.14.0", fakeSigner},
	} {
		var wheel bytes.Buffer
		archive, stem := zip.NewWriter(&wheel), name+"-"+tool.version
		for member, text := range map[string]string{
			".data/scripts/" + name: tool.script,
			".dist-info/METADATA":   "Metadata-Version: 2.1\nName: " + name + "\nVersion: " + tool.version + "\n",
			".dist-info/WHEEL":      "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
			".dist-info/RECORD":     "",
		} {
			header := &zip.FileHeader{Name: stem + member}
			header.SetMode(0o755)
			file, _ := archive.CreateHeader(header)
			_, _ = io.WriteString(file, text)
		}
		noError(t, archive.Close())
		noError(t, os.WriteFile(filepath.Join(dir, stem+"-py3-none-any.whl"), wheel.Bytes(), 0o644))
		if name == "nodewheel" {
			pins = "nodewheel = '9.9.9'\n"
			for _, p := range slices.Compact([]target.Platform{host, target.LinuxX64, target.WindowsX64}) {
				pins += fmt.Sprintf("nodewheel-sha256.%s = '%x'\n", p, sha256.Sum256(wheel.Bytes()))
			}
		}
	}
	return []string{"PIP_NO_INDEX=1", "PIP_FIND_LINKS=" + dir, "PIP_NO_COMPILE=0"}, pins
}

// fakeGh keeps releases and pull requests in the folder $HUB. Like an immutable release, a published one takes no
// file. While $HUB/outage exists, it takes only one. $HUB/latest names the release that is marked "Latest".
const fakeGh = `#!/bin/bash
set -eu
: "$GH_TOKEN"
case "$1 $2" in
"release create") mkdir "$HUB/assets"; echo "$*" > "$HUB/draft" ;;
"release view") if [ "${5:-}" = isDraft ]; then [ -e "$HUB/draft" ] && echo true || echo false; else ls "$HUB/assets"; fi ;;
"release list") cat "$HUB/latest" 2>/dev/null || true ;;
"release upload")
  test -e "$HUB/draft"
  if [ -e "$HUB/outage" ] && [ "$(ls "$HUB/assets")" ]; then exit 1; fi
  cp "$4" "$HUB/assets" ;;
"release edit") rm -f "$HUB/draft"; [ "${5:-}" = --latest=false ] || echo "$3" > "$HUB/latest" ;;
"pr list") grep -sF -- "--head $4 " "$HUB/pulls" || true ;;
"pr create") { echo "$*"; cat; } >> "$HUB/pulls" ;;
"auth setup-git") ;;
*) exit 2 ;;
esac
`
