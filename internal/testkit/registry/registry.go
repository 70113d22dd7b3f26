// Package registry is an npm registry on loopback, for tests to publish made-up packages to.
package registry

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha1"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A Registry serves until the test ends, or Close is called.
type Registry struct {
	*httptest.Server
	// OwnURLs serves later tarballs from URLs that show no name or version, as some private registries do.
	OwnURLs bool

	t        testing.TB
	mu       sync.Mutex
	versions map[string]map[string]any // by name, then version
	latest   map[string]string
	tarballs map[string][]byte // by URL path
}

// New starts an empty registry.
func New(t testing.TB) *Registry {
	r := &Registry{t: t, versions: map[string]map[string]any{}, latest: map[string]string{}, tarballs: map[string][]byte{}}
	r.Server = httptest.NewServer(http.HandlerFunc(r.serve))
	t.Cleanup(r.Close)
	return r
}

// Use points npm, pnpm and Yarn at the registry for the rest of the test, with empty caches.
func (r *Registry) Use() {
	home := r.t.TempDir()
	for name, value := range map[string]string{
		"npm_config_registry": r.URL, "pnpm_config_registry": r.URL, "YARN_NPM_REGISTRY_SERVER": r.URL,
		"npm_config_cache": home + "/npm", "npm_config_fetch_retries": "0",
		"HOME": home, "XDG_CACHE_HOME": home, "XDG_DATA_HOME": home, "XDG_STATE_HOME": home, "XDG_CONFIG_HOME": home,
		"YARN_UNSAFE_HTTP_WHITELIST": "127.0.0.1", "YARN_ENABLE_TELEMETRY": "0", "YARN_ENABLE_HARDENED_MODE": "0",
	} {
		r.t.Setenv(name, value)
	}
}

// Publish adds a package, given its package.json and its other files. It replaces one of the same version.
func (r *Registry) Publish(manifest string, files map[string]string) {
	r.t.Helper()
	var fields map[string]any
	if err := json.Unmarshal([]byte(manifest), &fields); err != nil {
		r.t.Fatal(err)
	}
	name, version := fmt.Sprint(fields["name"]), fmt.Sprint(fields["version"])
	all := map[string]string{"package/package.json": manifest}
	for file, text := range files {
		all["package/"+file] = text
	}
	data, at := Tarball(all), "/"+name+"/-/"+path.Base(name)+"-"+version+".tgz"
	if r.OwnURLs {
		at = fmt.Sprintf("/download/%x", sha1.Sum(data))
	}
	fields["dist"] = map[string]string{"tarball": r.URL + at, "integrity": Integrity(data), "shasum": fmt.Sprintf("%x", sha1.Sum(data))}

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.versions[name] == nil {
		r.versions[name] = map[string]any{}
	}
	r.versions[name][version], r.latest[name], r.tarballs[at] = fields, version, data
}

func (r *Registry) serve(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	name := strings.TrimPrefix(request.URL.Path, "/")
	if data := r.tarballs[request.URL.Path]; data != nil {
		_, _ = w.Write(data)
	} else if versions := r.versions[name]; versions != nil {
		times := map[string]string{}
		for version := range versions {
			times[version] = "2020-01-01T00:00:00.000Z"
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]any{
			"name":      name,
			"versions":  versions,
			"time":      times,
			"dist-tags": map[string]string{"latest": r.latest[name]},
		})
	} else if one := r.versions[path.Dir(name)][path.Base(name)]; one != nil { // corepack asks for one version.
		_ = json.NewEncoder(w).Encode(one)
	} else {
		http.NotFound(w, request)
	}
}

// Tarball is a .tar.gz of the files. One that starts with #! is executable.
func Tarball(files map[string]string) []byte {
	var data bytes.Buffer
	stream := gzip.NewWriter(&data)
	archive := tar.NewWriter(stream)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		header := &tar.Header{Name: name, Mode: 0o644, Size: int64(len(files[name]))}
		if strings.HasPrefix(files[name], "#!") {
			header.Mode = 0o755
		}
		_ = archive.WriteHeader(header) // Writing to memory cannot fail.
		_, _ = archive.Write([]byte(files[name]))
	}
	_, _ = archive.Close(), stream.Close()
	return data.Bytes()
}

// Integrity is a tarball's hash as lock files spell it.
func Integrity(data []byte) string {
	sum := sha512.Sum512(data)
	return "sha512-" + base64.StdEncoding.EncodeToString(sum[:])
}
