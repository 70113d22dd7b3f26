package publish

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"
	"time"

	"nodewheel/internal/testkit/toolbox"
)

func onGitHub(index *warehouse, more ...string) func(string) string {
	return variables(append([]string{
		"GITHUB_ACTIONS=true", "ACTIONS_ID_TOKEN_REQUEST_URL=" + index.URL + "/identity?api-version=2.0", "ACTIONS_ID_TOKEN_REQUEST_TOKEN=runner-secret",
	}, more...)...)
}

func TestTrustedPublishing(t *testing.T) {
	gitLab := func(*warehouse, ...string) func(string) string {
		return variables("GITLAB_CI=true", "PYPI_ID_TOKEN=jwt-gitlab")
	}
	for name, c := range map[string]struct {
		getenv   func(*warehouse, ...string) func(string) string
		lifetime time.Duration
		mints    int
	}{
		"GitHub":                  {onGitHub, 900 * time.Second, 1},
		"GitHub renews":           {onGitHub, 200 * time.Second, 6},
		"GitLab has one identity": {gitLab, 200 * time.Second, 1},
	} {
		t.Run(name, func(t *testing.T) {
			index, req := start(t)
			index.lifetime, req.Settings.Getenv = c.lifetime, c.getenv(index)
			for _, req.DryRun = range []bool{true, false, false} {
				succeeds(t, req)
			}
			holds(t, index, 6)
			if minted := index.tokens[1:]; len(minted) != c.mints {
				t.Errorf("minted %q", minted)
			}
		})
	}
}

func TestTrustedPublishingExplainsFailures(t *testing.T) {
	index, req := start(t)
	for want, getenv := range map[string]func(string) string{
		"id-token: write":                         variables("GITHUB_ACTIONS=true"),
		"401 Unauthorized":                        onGitHub(index, "ACTIONS_ID_TOKEN_REQUEST_TOKEN=old-s3cret"),
		"id_tokens: {PYPI_ID_TOKEN: {aud: pypi}}": variables("GITLAB_CI=true"),
		"invalid-publisher: no publisher for ***": variables("GITLAB_CI=true", "PYPI_ID_TOKEN=jwt-stranger"),
	} {
		req.Settings.Getenv = getenv
		fails(t, req, want)
	}
	index.intercept = func(w http.ResponseWriter, r *http.Request, _ http.Handler) bool { http.NotFound(w, r); return true }
	req.Settings.Getenv = onGitHub(index)
	fails(t, req, "does not offer trusted publishing")
	holds(t, index, 0)
}

func TestGitLabRegistry(t *testing.T) {
	const registry = "/api/v4/projects/7/packages/pypi"
	index := newWarehouse(t)
	index.intercept = func(w http.ResponseWriter, r *http.Request, serve http.Handler) bool {
		user, password, _ := r.BasicAuth()
		if user != "gitlab-ci-token" || password != "job-s3cret" {
			w.WriteHeader(http.StatusUnauthorized)
			return true
		}
		r.SetBasicAuth(tokenUser, apiToken)
		if r.URL.Path == registry {
			r.URL.Path = "/legacy/"
			serve.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusCreated)
		} else {
			http.StripPrefix(registry, serve).ServeHTTP(w, r)
		}
		return true
	}
	req := newRequest(t, index.URL+registry)
	req.Settings.Getenv = variables("GITLAB_CI=true", "CI_API_V4_URL="+index.URL+"/api/v4", "CI_JOB_TOKEN=job-s3cret")
	succeeds(t, req)
	holds(t, index, 6)
}

func TestPrivateCertificateAuthority(t *testing.T) {
	index := newWarehouse(t)
	secure := httptest.NewTLSServer(index.Config.Handler)
	defer secure.Close()
	req := newRequest(t, secure.URL+"/legacy/")
	fails(t, req, "TWINE_CERT")
	bundle := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})
	authority := filepath.Join(toolbox.Tree(t, map[string]string{"ca.pem": string(bundle)}), "ca.pem")
	req.Settings.Getenv = variables("TWINE_PASSWORD="+apiToken, "TWINE_CERT="+authority)
	succeeds(t, req)
}

// The tests below only compute addresses; nothing is contacted.

func TestSimpleAddressIsDerived(t *testing.T) {
	for upload, want := range map[string]string{
		"https://upload.a.invalid/legacy/":                      "https://a.invalid/simple/",
		"https://test.a.invalid/legacy":                         "https://test.a.invalid/simple/",
		"http://localhost:8080":                                 "http://localhost:8080/simple/",
		"http://[::1]/":                                         "http://[::1]/simple/",
		"https://a.invalid/api/v4/projects/g%2Fp/packages/pypi": "https://a.invalid/api/v4/projects/g%2Fp/packages/pypi/simple/",
		"https://a.invalid/artifactory/api/pypi/local":          "https://a.invalid/artifactory/api/pypi/local/simple/",
		"https://a.invalid/repository/local/":                   "https://a.invalid/repository/local/simple/",
		"https://a.invalid/o/_packaging/f/pypi/upload/":         "https://a.invalid/o/_packaging/f/pypi/simple/",
	} {
		address, err := parseAddress(upload)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := deriveSimple(address); got[0].String() != want {
			t.Errorf("%s: got %s, want %s", upload, got, want)
		}
	}
}

func TestUnsafeAddressesAreRefused(t *testing.T) {
	for address, want := range map[string]string{
		"http://u:s3cret@a.invalid/":     "not encrypted",
		"http://localhost.a.invalid/":    "not encrypted",
		"http://127.0.0.1.a.invalid/":    "not encrypted",
		"http://localhost@a.invalid/":    "not encrypted",
		"http://192.0.2.1/":              "not encrypted",
		"https://u:s3cret/@a.invalid/":   "not a URL",
		"https://u:12/s3cret@a.invalid/": "not a URL",
		"a.invalid/legacy/":              "not a URL",
		"https://a.invalid/?s3cret":      "? or #",
	} {
		_, err := parseAddress(address)
		mentions(t, err, want)
	}
}

func TestDestination(t *testing.T) {
	home := "HOME=" + toolbox.Tree(t, map[string]string{"broken": "[s3cret\n", ".pypirc": "\ufeff[distutils]\r\nindex-servers =\r\n  pypi\r\n  work\r\n\r\n" +
		"[pypi]\r\n  repository = https://upload.public.invalid/legacy/\r\n  Password = public\r\n" +
		"[work]\r\nrepository: https://work.invalid\r\nusername = me\r\npassword = \"a#b ;%(username)s\\\r\n[bare]\r\npassword = bare\r\n"})
	config := Addresses{"https://config.invalid/", "https://read.invalid/s/"}
	at := func(address string) Addresses { return Addresses{RepositoryURL: address} }
	const gitLab = "https://git.invalid/api/v4/projects/1/packages/pypi"
	for want, s := range map[string]Settings{
		"https://upload.public.invalid/legacy/ {__token__ public} https://public.invalid/simple/ { }": {Getenv: variables(home)},
		"https://config.invalid/ { } https://read.invalid/s/ { }":                                     {Config: config, Getenv: variables(home)},
		`https://work.invalid {me "a#b ;%(username)s\} https://work.invalid/simple/ {me "a#b ;%(username)s\}`: {
			Config: config, Repository: "work", Getenv: variables(home, "TWINE_REPOSITORY_URL=https://env.invalid/"),
		},
		"https://work.invalid/ {me env} https://work.invalid/simple/ {me env}": {
			Config: at("https://WORK.invalid/"),
			Getenv: variables(home, "TWINE_PASSWORD=env\n"),
		},
		"https://env.invalid/ {u p@} https://read.invalid/ {r q}": {
			Flags:  Addresses{IndexURL: "https://r:q@read.invalid/"},
			Config: config,
			Getenv: variables(home, "TWINE_REPOSITORY_URL=https://u:p%40@env.invalid/"),
		},
		"https://upload.x.invalid/legacy/ {__token__ bare} https://x.invalid/simple/ { }": {
			Flags: at("https://upload.x.invalid/legacy/"), Repository: "bare", Getenv: variables(home),
		},
		gitLab + " { } " + gitLab + "/simple/ { }": {Flags: at(gitLab), Getenv: variables("CI_API_V4_URL=https://other.invalid/api/v4", "CI_JOB_TOKEN=job")},
	} {
		d, err := s.destination()
		if got := fmt.Sprint(d.upload, " ", d.login, " ", d.simple, " ", d.simpleLogin); err != nil || got != want {
			t.Errorf("got %s, %v\nwant %s", got, err, want)
		}
	}
	for want, s := range map[string]Settings{
		"no upload address":      {Getenv: variables()},
		`did you mean "work"`:    {Getenv: variables(home, "TWINE_REPOSITORY=worq")},
		"has no address":         {Repository: "bare", Config: config, Getenv: variables(home)},
		"different addresses":    {Flags: at("https://x.invalid/"), Repository: "work", Getenv: variables(home)},
		"with --repository-url":  {Repository: "https://u:s3cret@x.invalid/", Getenv: variables(home)},
		"not a valid INI file":   {Pypirc: home[len("HOME="):] + "/broken", Getenv: variables()},
		"from --index-url: http": {Flags: Addresses{"https://x.invalid/", "http://x.invalid/"}, Getenv: variables()},
	} {
		_, err := s.destination()
		mentions(t, err, want)
	}
}
