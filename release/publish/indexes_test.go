package publish

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"nodewheel/internal/testkit/toolbox"
)

func TestHostedLayouts(t *testing.T) {
	for name, c := range map[string]struct {
		upload, simple string
		hasRoot        bool
	}{
		"devpi":             {"/ann/dev/", "/ann/dev/+simple/", true},
		"Gitea":             {"/api/packages/team/pypi", "/api/packages/team/pypi/simple/", false},
		"CodeArtifact":      {"/pypi/wheels/", "/pypi/wheels/simple/", false},
		"Artifact Registry": {"/my-project/wheels/", "/my-project/wheels/simple/", true},
		"Azure Artifacts":   {"/o/p/_packaging/feed/pypi/upload/", "/o/p/_packaging/feed/pypi/simple/", false},
	} {
		t.Run(name, func(t *testing.T) {
			index := newWarehouse(t)
			index.intercept = func(w http.ResponseWriter, r *http.Request, _ http.Handler) bool {
				switch project, isPage := strings.CutPrefix(r.URL.Path, c.simple); {
				case r.URL.Path == c.upload:
					r.URL.Path = "/legacy/"
				case isPage && project == "" && c.hasRoot:
					return true
				case isPage:
					r.URL.Path = "/simple/" + project
				}
				return false
			}
			succeeds(t, newRequest(t, index.URL+c.upload))
			holds(t, index, 6)
		})
	}
}

func TestGoogleIsKnownByItsHost(t *testing.T) {
	for host, want := range map[string]bool{"us-east1-python.example.dev": true, "devpi.example.dev": false} {
		if _, certain := deriveSimple(&url.URL{Scheme: "https", Host: host, Path: "/team/wheels/"}); certain != want {
			t.Errorf("%s: certain is %t", host, certain)
		}
	}
}

func TestPypircPasswordIsTakenAsWritten(t *testing.T) {
	for _, password := range []string{"`ab`cd", "`ab", `"""ab`, `"a=b" ; #c\`, "[a]%(b)s"} {
		home := toolbox.Tree(t, map[string]string{".pypirc": "\ufeff[a]\r\n# password = old\r\nPassword: " + password + "\r\n[b]\r\n"})
		if _, got, err := readPypirc("", home); err != nil || len(got) != 2 || got[0].password != password {
			t.Errorf("%s gives %q, %v", password, got, err)
		}
	}
}

func TestLostReplyIsWaitedOut(t *testing.T) {
	index, req := start(t)
	var posts, staleLooks atomic.Int32
	index.intercept = func(w http.ResponseWriter, r *http.Request, serve http.Handler) bool {
		if r.Method == http.MethodGet {
			stale := staleLooks.Add(-1) >= 0
			if stale {
				http.NotFound(w, r)
			}
			return stale
		}
		switch posts.Add(1) {
		case 1:
			serve.ServeHTTP(httptest.NewRecorder(), r)
			refuse(w, 502, "Bad Gateway")
		case 2:
			staleLooks.Store(int32(hasty.looks))
			refuse(w, 400, "File name has already been taken")
		default:
			return false
		}
		return true
	}
	succeeds(t, req)
	holds(t, index, 6)
}

func TestEveryMintHasAFreshIdentity(t *testing.T) {
	index, req := start(t)
	var mints atomic.Int32
	index.intercept = func(w http.ResponseWriter, r *http.Request, serve http.Handler) bool {
		lost := strings.HasSuffix(r.URL.Path, "/mint-token") && mints.Add(1) == 1
		if lost {
			serve.ServeHTTP(httptest.NewRecorder(), r) // This spends the identity.
			refuse(w, 502, "Bad Gateway")
		}
		return lost
	}
	req.Settings.Getenv = onGitHub(index)
	succeeds(t, req)
	holds(t, index, 6)
}

func TestOneProjectAtATime(t *testing.T) {
	index, req := start(t)
	req.Only = []string{"m-skd"}
	fails(t, req, "projects are: z_runtime, m_sdk, a_extras")
	req.Only = []string{"M.sdk"}
	fails(t, req, "publish z_runtime first")
	holds(t, index, 0)
	for i, project := range []string{"z-runtime", "m-sdk", "a-extras"} {
		req.Only = []string{project}
		succeeds(t, req)
		holds(t, index, 4+i)
	}
}

func TestAttestationsGoWithTheirWheel(t *testing.T) {
	index, req := start(t)
	wheel := req.Wheels[0]
	attestation := func(digest string) string {
		statement := fmt.Appendf(nil, `{"subject":[{"name":%q,"digest":{"sha256":%q}}]}`, wheel.name(), digest)
		return fmt.Sprintf(`{"version":1,"envelope":{"statement":%q}}`, base64.StdEncoding.EncodeToString(statement))
	}
	put := func(kind, text string) {
		if err := os.WriteFile(wheel.Path+"."+kind+".attestation", []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	put("slsa", attestation(wheel.SHA256))
	for text, want := range map[string]string{"{": "not a PEP 740", attestation(digestOf(nil)): "another build"} {
		put("publish", text)
		fails(t, req, want)
	}
	holds(t, index, 0)
	put("publish", attestation(wheel.SHA256))
	succeeds(t, req)
	var sent []struct{ Version int }
	if err := json.Unmarshal([]byte(index.forms[wheel.name()].Get("attestations")), &sent); err != nil || len(sent) != 2 {
		t.Errorf("got %v, %v", sent, err)
	}
	if index.forms[inOrder[0]].Has("attestations") {
		t.Error("PyPI refuses an empty list of attestations")
	}
}

func TestUntracedWheelIsPublishedWithAWarning(t *testing.T) {
	index, req := start(t)
	req.Wheels[0].Provenance.Untraced = "it was handed in"
	result, err := run(t.Context(), req, hasty)
	if err != nil || len(result.Warnings) != 1 || !strings.HasSuffix(result.Warnings[0], "it was handed in") {
		t.Errorf("got %q, %v", result.Warnings, err)
	}
	holds(t, index, 6)
}

func TestTakenNamesAreReported(t *testing.T) {
	index := newWarehouse(t)
	index.files["ours-1.0.0-py3-none-any.whl"], index.files["ours-0.1-py3-none-any.whl"] = nil, nil
	index.files["theirs-0.0.7.tar.gz"] = nil
	settings := Settings{Flags: Addresses{RepositoryURL: index.URL + "/legacy/"}, Getenv: variables()}
	names, err := CheckNames(t.Context(), settings, []string{"ours", "theirs", "free"}, []string{"1.0.0"})
	if err != nil || len(names.Warnings) != 1 || !strings.Contains(names.Warnings[0], "theirs-0.0.7.tar.gz") {
		t.Errorf("got %q, %v", names.Warnings, err)
	}
	if !slices.Equal(names.Unused, []string{"free"}) {
		t.Errorf("the unused names are %q", names.Unused)
	}
}

func TestRunOnPasswordIsNeverShown(t *testing.T) {
	read := func(lines string) (*client, error) {
		dir := toolbox.Tree(t, map[string]string{"pypirc": "[team]\n" + lines + "password = s3cret\n"})
		return newClient(Settings{Repository: "team", Pypirc: filepath.Join(dir, "pypirc"), Getenv: variables()}, hasty)
	}
	const address = "repository = https://a.invalid/"
	if c, err := read(address + "\r"); err != nil || c.login.password != "s3cret" {
		t.Errorf("a lone carriage return ends a line; got %v", err)
	}
	for _, lines := range []string{address, address + " ", address + "\nca_cert = ca.pem", address + "\nclient_cert: c\t"} {
		_, err := read(lines)
		mentions(t, err, "a line of its own")
	}
}
