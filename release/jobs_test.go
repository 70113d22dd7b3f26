package release

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"nodewheel/internal/cache"
	"nodewheel/internal/testkit/toolbox"
)

func TestFramesNeedNoLoginForTheProjectsRegistry(t *testing.T) {
	refusing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusForbidden)
	}))
	defer refusing.Close()
	dir := toolbox.Tree(t, map[string]string{
		"package.json": `{"name": "acme", "bin": "cli.js"}`, "cli.js": "",
		"nodewheel.toml": `exe.targets = ["linux-x64"]`,
		".npmrc":         "registry=" + refusing.URL + "/project/",
		"runners-npmrc":  "registry=" + refusing.URL + "/runner/",
	})
	t.Setenv("npm_config_userconfig", filepath.Join(dir, "runners-npmrc"))
	t.Setenv("npm_config_registry", "")
	t.Setenv("npm_config_cache", t.TempDir())
	t.Setenv(cache.DirEnv, t.TempDir())
	project, err := Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	// The refusal shows which registry was asked, and spares the test compressing Node.
	_, err = project.Frames(t.Context(), t.TempDir(), true)
	if err == nil || !strings.Contains(err.Error(), "/runner/") {
		t.Errorf("got %v", err)
	}
}
