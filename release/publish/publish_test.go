package publish

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"nodewheel/internal/progress"
	"nodewheel/internal/testkit/toolbox"
	"nodewheel/wheel/metadata"
)

var hasty = retryPolicy{stall: time.Minute, first: time.Microsecond, longest: time.Millisecond, retries: 1, looks: 2}

// inOrder is the release, as it must arrive. By name alone the order would be the reverse.
var inOrder = []string{
	"z_runtime-1.0.0-py3-none-macosx_14_0_arm64.whl", "z_runtime-1.0.0-py3-none-macosx_14_0_x86_64.whl",
	"z_runtime-1.0.0-py3-none-manylinux_2_28_aarch64.whl", "z_runtime-1.0.0-py3-none-manylinux_2_28_x86_64.whl",
	"m_sdk-1.0.0-py3-none-any.whl", "a_extras-1.0.0-py3-none-any.whl",
}

func newWheel(t *testing.T, name string) Wheel {
	filename, _ := metadata.ParseFilename(name)
	pins := map[string][]string{"m_sdk": {"z-runtime"}, "a_extras": {"z-runtime", "M.SDK"}}[filename.Name]
	core := metadata.Core{MetadataVersion: "2.4", Name: filename.Name, Version: "1.0.0", Summary: "Zürich \"tool\""}
	for _, pin := range pins {
		core.RequiresDist = append(core.RequiresDist, pin+"==1.0.0")
	}
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for _, member := range [][2]string{
		{filename.Name + ".py", fmt.Sprintf("tag = %q", filename.Platform)},
		{filename.DistInfo() + "/METADATA", string(core.Bytes())},
		{filename.DistInfo() + "/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n"},
		{filename.DistInfo() + "/RECORD", ""},
	} {
		file, _ := archive.Create(member[0])
		_, _ = io.WriteString(file, member[1])
	}
	path := filepath.Join(t.TempDir(), name)
	if err := errors.Join(archive.Close(), os.WriteFile(path, content.Bytes(), 0o644)); err != nil {
		t.Fatal(err)
	}
	return Wheel{
		Path: path, Size: int64(content.Len()), SHA256: digestOf(content.Bytes()), Metadata: core,
		Provenance: &metadata.Provenance{Commit: "c0ffee", Clean: true, Pins: pins},
	}
}

func variables(pairs ...string) func(string) string {
	return func(name string) (value string) {
		for _, pair := range pairs {
			if rest, found := strings.CutPrefix(pair, name+"="); found {
				value = rest
			}
		}
		return value
	}
}

func newRequest(t *testing.T, address string) Request {
	req := Request{Tag: "python-v1.0.0", Commit: "c0ffee"}
	req.Settings = Settings{Flags: Addresses{RepositoryURL: address}, Getenv: variables("TWINE_PASSWORD=" + apiToken)}
	for _, name := range slices.Backward(inOrder) {
		req.Wheels = append(req.Wheels, newWheel(t, name))
	}
	return req
}

func start(t *testing.T) (*warehouse, Request) {
	index := newWarehouse(t)
	return index, newRequest(t, index.URL+"/legacy/")
}

func succeeds(t *testing.T, req Request) (count map[Status]int) {
	t.Helper()
	result, err := run(t.Context(), req, hasty)
	if err != nil {
		t.Fatal(err)
	}
	count = map[Status]int{}
	for _, file := range result.Files {
		count[file.Status]++
	}
	return count
}

func fails(t *testing.T, req Request, words ...string) {
	t.Helper()
	_, err := run(t.Context(), req, hasty)
	mentions(t, err, words...)
}

func mentions(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Fatalf("got %v, want an error with %q", err, word)
		}
	}
	for _, secret := range []string{"s3cret", "X190b2tlbl9f", "pypi-minted", "jwt-", "runner-secret"} {
		if strings.Contains(err.Error(), secret) {
			t.Errorf("a secret is in: %v", err)
		}
	}
}

func holds(t *testing.T, index *warehouse, count int) {
	t.Helper()
	if got := index.uploads(); !slices.Equal(got, inOrder[:count]) {
		t.Fatalf("the index got %q, want %q", got, inOrder[:count])
	}
}

func TestReleaseArrivesInOrderAndOnce(t *testing.T) {
	for _, noHashes := range []bool{false, true} {
		index, req := start(t)
		index.noHashes, req.DryRun = noHashes, true
		if count := succeeds(t, req); count[Missing] != 6 {
			t.Error(count)
		}
		holds(t, index, 0)
		req.DryRun = false
		if first, second := succeeds(t, req), succeeds(t, req); first[Uploaded] != 6 || second[Present] != 6 {
			t.Error(first, second)
		}
		holds(t, index, 6)
		form := index.forms[inOrder[5]]
		if form.Get("summary") != "Zürich \"tool\"" || len(form["requires_dist"]) != 2 || !form.Has("requires_python") {
			t.Error(form)
		}
	}
}

func TestAnyInterruptionIsResumed(t *testing.T) {
	hangUp := func() { panic(http.ErrAbortHandler) }
	for name, fault := range map[string]func(http.ResponseWriter, *http.Request, http.Handler){
		"5xx": func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { refuse(w, 503, "Try later") },
		"cut short": func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
			_, _ = io.CopyN(io.Discard, r.Body, 100)
			hangUp()
		},
		"reply lost": func(_ http.ResponseWriter, r *http.Request, serve http.Handler) {
			serve.ServeHTTP(httptest.NewRecorder(), r)
			hangUp()
		},
	} {
		for at := range inOrder {
			t.Run(fmt.Sprint(name, " at ", at), func(t *testing.T) {
				// The index goes down at one upload, and stays down for that run.
				index, req := start(t)
				var posts atomic.Int32
				var mended atomic.Bool
				index.intercept = func(w http.ResponseWriter, r *http.Request, serve http.Handler) bool {
					if r.Method == http.MethodPost {
						posts.Add(1)
					}
					down := int(posts.Load()) > at && !mended.Load()
					if down {
						fault(w, r, serve)
					}
					return down
				}
				fails(t, req, inOrder[at], fmt.Sprint(at, " of 6 files"), "the same command")
				mended.Store(true)
				succeeds(t, req)
				holds(t, index, 6)
			})
		}
		t.Run(name+" once for each file", func(t *testing.T) {
			index, req := start(t)
			var posts atomic.Int32
			index.intercept = func(w http.ResponseWriter, r *http.Request, serve http.Handler) bool {
				down := r.Method == http.MethodPost && posts.Add(1)%2 == 1
				if down {
					fault(w, r, serve)
				}
				return down
			}
			succeeds(t, req)
			holds(t, index, 6)
		})
	}
}

// A stepLog is a reporter that notes each step when it ends.
type stepLog struct {
	name  string
	ended *[]string
}

func (l stepLog) Start(name string, _ int64) progress.Step { return stepLog{name, l.ended} }
func (l stepLog) End()                                     { *l.ended = append(*l.ended, l.name) }
func (stepLog) Detail(string)                              {}
func (stepLog) Output(string)                              {}
func (stepLog) Advance(int64)                              {}

func TestRetriesAreShown(t *testing.T) {
	index, req := start(t)
	index.intercept = func(w http.ResponseWriter, _ *http.Request, _ http.Handler) bool { refuse(w, 502, "Down"); return true }
	var steps []string
	_, err := run(progress.With(t.Context(), stepLog{ended: &steps}), req, hasty)
	if err == nil || len(steps) != 2 || !strings.HasSuffix(steps[0], "answered 502; try again in 1µs") {
		t.Errorf("got %q, %v", steps, err)
	}
}

func TestNothingIsUploadedAfterAFailedCheck(t *testing.T) {
	for want, spoil := range map[string]func(*warehouse, *Request){
		"uncommitted changes":        func(_ *warehouse, req *Request) { req.Wheels[0].Provenance.Clean = false },
		"built from commit 0ther":    func(_ *warehouse, req *Request) { req.Wheels[0].Provenance.Commit = "0ther" },
		"not built by nodewheel":     func(_ *warehouse, req *Request) { req.Wheels[0].Provenance = nil },
		"no credentials":             func(_ *warehouse, req *Request) { req.Settings.Getenv = variables() },
		"403 Invalid or non":         func(_ *warehouse, req *Request) { req.Settings.Getenv = variables("TWINE_PASSWORD=old-s3cret") },
		inOrder[5] + " has SHA-256":  func(w *warehouse, _ *Request) { w.files[inOrder[5]] = []byte("other") },
		inOrder[4] + " has SHA-256":  func(w *warehouse, _ *Request) { w.files[inOrder[4]], w.noHashes = []byte("other"), true },
		"is not in this set":         func(w *warehouse, _ *Request) { w.files["z_runtime-1.0-py3-none-macosx_15_0_arm64.whl"] = nil },
		"changed after it was check": func(_ *warehouse, req *Request) { _ = os.Truncate(req.Wheels[5].Path, 10) },
		"was looked for at":          func(w *warehouse, req *Request) { req.Settings.Flags.RepositoryURL = w.URL + "/some/where/" },
	} {
		t.Run(want, func(t *testing.T) {
			index, req := start(t)
			index.files["z_runtime-0.9.0-py3-none-any.whl"] = nil
			spoil(index, &req)
			fails(t, req, want)
			holds(t, index, 0)
		})
	}
}

func TestSDKWaitsUntilTheRuntimeIsListed(t *testing.T) {
	index, req := start(t)
	req.Settings.Flags.IndexURL = index.URL + "/elsewhere/"
	fails(t, req, "does not list it", "--index-url")
	holds(t, index, 4)
}

func TestStalledUploadTimesOut(t *testing.T) {
	index, req := start(t)
	index.intercept = func(_ http.ResponseWriter, r *http.Request, _ http.Handler) bool {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
		return true
	}
	client, _ := newClient(req.Settings, retryPolicy{stall: 50 * time.Millisecond})
	mentions(t, client.send(t.Context(), req.Wheels[0], client.login), "stalled")
}

func TestCancellingStopsAnUpload(t *testing.T) {
	index, req := start(t)
	ctx, cancel := context.WithCancel(t.Context())
	index.intercept = func(_ http.ResponseWriter, r *http.Request, _ http.Handler) bool {
		if r.Method == http.MethodPost {
			cancel()
			panic(http.ErrAbortHandler)
		}
		return false
	}
	if _, err := Run(ctx, req); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestEchoedSecretsAreHidden(t *testing.T) {
	index, req := start(t)
	index.intercept = func(w http.ResponseWriter, r *http.Request, _ http.Handler) bool {
		w.Header().Set("Content-Type", "text/html")
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, "<style>p {}</style><p>Bad\n\x1b%s <b>%s</b>", r.Header.Get("Authorization"), strings.ReplaceAll(apiToken, "+", "&#43;"))
		return true
	}
	fails(t, req, "400 Bad Request: Bad Basic *** ***")
}

func TestRedirectsCarryNoSecret(t *testing.T) {
	var logins, visits atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		visits.Add(1)
		logins.Add(int32(len(r.Header["Authorization"])))
	}))
	defer other.Close()
	redirecting := func(prefixes ...string) (*warehouse, Request) {
		index, req := start(t)
		index.intercept = func(w http.ResponseWriter, r *http.Request, _ http.Handler) bool {
			moved := slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(r.URL.Path, prefix) })
			if moved {
				http.Redirect(w, r, other.URL+r.URL.Path, http.StatusTemporaryRedirect)
			}
			return moved
		}
		return index, req
	}
	_, req := redirecting("/simple/", "/legacy/")
	fails(t, req, "redirects to "+other.URL+"/legacy/")
	if visits.Load() != 0 {
		t.Error("a page's or an upload's redirect was followed")
	}
	index, req := redirecting("/files/")
	index.files[inOrder[0]], index.noHashes = nil, true
	fails(t, req, "has SHA-256")
	if visits.Load() != 1 || logins.Load() != 0 {
		t.Errorf("the file's host got %d requests and %d logins", visits.Load(), logins.Load())
	}
}

func TestPypiserver(t *testing.T) {
	address := toolbox.Index(t)
	req := newRequest(t, address)
	fails(t, req, "403 Forbidden", "credentials")
	req.Settings.Getenv = variables("TWINE_USERNAME="+toolbox.IndexUser, "TWINE_PASSWORD="+toolbox.IndexPassword)

	half := req
	half.Wheels = req.Wheels[4:]
	succeeds(t, half)
	if count := succeeds(t, req); count[Present] != 2 || count[Uploaded] != 4 {
		t.Error(count)
	}
	site := t.TempDir()
	toolbox.Run(t, site, toolbox.Python(t, "pip"), "--isolated", "install", "--no-cache-dir", "--disable-pip-version-check", "--index-url", address+"simple/",
		"--target", site, "--only-binary", ":all:", "--platform", "macosx_14_0_arm64", "a-extras")
	if got, _ := os.ReadFile(filepath.Join(site, "z_runtime.py")); string(got) != `tag = "macosx_14_0_arm64"` {
		t.Errorf("pip installed %q", got)
	}

	// It answers 409 to a repeat, as when the reply to the first try was lost.
	index, _ := newClient(req.Settings, hasty)
	mentions(t, index.send(t.Context(), req.Wheels[0], index.login), "409", "already exists")
	job := publication{
		index:       index,
		credentials: &credentials{getenv: variables(), login: index.login},
		status:      map[string]Status{req.Wheels[0].name(): Missing},
	}
	if err := job.complete(t.Context(), req.Wheels[:1]); err != nil {
		t.Error(err)
	}

	req.Wheels[0].SHA256 = digestOf(nil)
	fails(t, req, "another build")
}
