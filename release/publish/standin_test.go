package publish

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"nodewheel/wheel/metadata"
)

// A warehouse stands in for PyPI, and for GitHub's identity service, on loopback.
type warehouse struct {
	*httptest.Server
	// intercept may answer in its place. serve gives the usual answer.
	intercept func(w http.ResponseWriter, r *http.Request, serve http.Handler) (answered bool)
	noHashes  bool
	lifetime  time.Duration // of a minted token

	sync.Mutex
	order      []string
	files      map[string][]byte
	forms      map[string]url.Values
	tokens     []string
	identities map[string]bool // true until exchanged
}

const apiToken = "pypi-s3cret+token"

func newWarehouse(t *testing.T) *warehouse {
	w := &warehouse{
		files: map[string][]byte{}, forms: map[string]url.Values{}, tokens: []string{apiToken},
		identities: map[string]bool{"jwt-gitlab": true}, lifetime: 900 * time.Second,
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /legacy/", w.upload)
	mux.HandleFunc("GET /simple/{project}/", w.page)
	mux.HandleFunc("GET /files/{name}", func(out http.ResponseWriter, r *http.Request) { _, _ = out.Write(w.files[r.PathValue("name")]) })
	mux.HandleFunc("GET /_/oidc/audience", func(out http.ResponseWriter, _ *http.Request) { fmt.Fprint(out, `{"audience":"pypi"}`) })
	mux.HandleFunc("POST /_/oidc/mint-token", w.mint)
	mux.HandleFunc("GET /identity", w.identify)
	serve := http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		w.Lock()
		defer w.Unlock()
		mux.ServeHTTP(out, r)
	})
	w.Server = httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if w.intercept == nil || !w.intercept(out, r, serve) {
			serve(out, r)
		}
	}))
	t.Cleanup(w.Close)
	return w
}

func refuse(out http.ResponseWriter, status int, reason string) {
	out.Header().Set("Content-Type", "application/json")
	out.WriteHeader(status)
	_ = json.NewEncoder(out).Encode(map[string]string{"code": fmt.Sprint(status, " ", reason), "title": http.StatusText(status), "message": reason})
}

func (w *warehouse) upload(out http.ResponseWriter, r *http.Request) {
	part, header, err := r.FormFile("content")
	if err != nil || r.ContentLength < 0 {
		refuse(out, 400, "Upload payload does not have a file.")
		return
	}
	content, _ := io.ReadAll(part)
	user, password, _ := r.BasicAuth()
	earlier, exists := w.files[header.Filename]
	switch {
	case user != "__token__" || !slices.Contains(w.tokens, password):
		refuse(out, 403, "Invalid or non-existent authentication information.")
	case r.FormValue(":action") != "file_upload" || r.FormValue("protocol_version") != "1" || r.FormValue("filetype") != "bdist_wheel" ||
		r.FormValue("pyversion") != "py3" || r.FormValue("metadata_version") == "" ||
		!strings.HasPrefix(header.Filename, metadata.EscapeName(r.FormValue("name"))+"-"+r.FormValue("version")+"-"):
		refuse(out, 400, "Invalid form.")
	case r.FormValue("sha256_digest") != digestOf(content):
		refuse(out, 400, "The digest supplied does not match a digest calculated from the uploaded file.")
	case exists && digestOf(earlier) != digestOf(content):
		refuse(out, 400, "File already exists")
	case !exists:
		w.files[header.Filename], w.forms[header.Filename], w.order = content, r.MultipartForm.Value, append(w.order, header.Filename)
	}
}

func digestOf(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

func (w *warehouse) page(out http.ResponseWriter, r *http.Request) {
	var files []map[string]any
	for name, content := range w.files {
		if project, _, _ := strings.Cut(name, "-"); metadata.NormalizeName(project) == r.PathValue("project") {
			hashes := map[string]string{"sha256": digestOf(content)}
			if w.noHashes {
				clear(hashes)
			}
			files = append(files, map[string]any{"filename": name, "url": "../../files/" + name, "hashes": hashes, "yanked": false})
		}
	}
	if files == nil {
		http.NotFound(out, r)
		return
	}
	out.Header().Set("Content-Type", "application/vnd.pypi.simple.v1+json")
	_ = json.NewEncoder(out).Encode(map[string]any{"meta": map[string]string{"api-version": "1.4"}, "files": files})
}

func (w *warehouse) identify(out http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "bearer runner-secret" || r.FormValue("audience") != "pypi" || r.FormValue("api-version") != "2.0" {
		http.Error(out, "no", http.StatusUnauthorized)
		return
	}
	identity := fmt.Sprint("jwt-", len(w.identities))
	w.identities[identity] = true
	fmt.Fprintf(out, `{"value":%q}`, identity)
}

func (w *warehouse) mint(out http.ResponseWriter, r *http.Request) {
	var body struct{ Token string }
	if _ = json.NewDecoder(r.Body).Decode(&body); !w.identities[body.Token] {
		out.WriteHeader(http.StatusUnprocessableEntity)
		fmt.Fprintf(out, `{"message":"Token request failed","errors":[{"code":"invalid-publisher","description":"no publisher for %s"}]}`, body.Token)
		return
	}
	w.identities[body.Token] = false
	token := fmt.Sprint("pypi-minted-", len(w.tokens))
	w.tokens = append(w.tokens, token)
	fmt.Fprintf(out, `{"success":true,"token":%q,"expires":%d}`, token, time.Now().Add(w.lifetime).Unix())
}

func (w *warehouse) uploads() []string {
	w.Lock()
	defer w.Unlock()
	return slices.Clone(w.order)
}
