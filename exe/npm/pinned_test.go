package npm_test

import (
	"crypto/sha512"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"nodewheel/exe/npm"
	"nodewheel/internal/testkit/registry"
	"nodewheel/internal/testkit/toolbox"
)

func TestInstallPinnedNpm(t *testing.T) {
	published := registry.New(t)
	for _, version := range []string{"99.0.0", "99.1.0"} {
		published.Publish(fmt.Sprintf(`{"name": "npm", "version": %q, "bin": {"npm": "cli.js"}}`, version),
			map[string]string{"cli.js": fmt.Sprintf("#!/usr/bin/env node\nconsole.log(%q)", version)})
	}
	// The machine's registry serves npm. The project's own is out of reach.
	settings := toolbox.Tree(t, map[string]string{"npmrc": "fetch-retries=0\nregistry=" + published.URL})
	t.Setenv("npm_config_userconfig", filepath.Join(settings, "npmrc"))
	t.Setenv("npm_config_registry", "")
	private := registry.New(t)
	t.Setenv("npm_config_cache", t.TempDir())
	tarballs, err := npm.Pack(t.Context(), t.TempDir(), t.TempDir(), npm.Release{Name: "npm", Version: "99.0.0"})
	if err != nil {
		t.Fatal(err)
	}
	tarball, _ := os.ReadFile(tarballs[0])
	own := strings.TrimSpace(toolbox.Run(t, t.TempDir(), "npm", "--version"))
	for fields, want := range map[string]string{
		`"name": "unpinned"`:             own,
		`"packageManager": "npm@99.0.0"`: "99.0.0",
		fmt.Sprintf(`"packageManager": "npm@99.0.0+sha512.%x"`, sha512.Sum512(tarball)):              "99.0.0",
		`"packageManager": "npm@99.0.0+sha512.00"`:                                                   "does not have the hash",
		`"packageManager": "npm@https://example.invalid/npm.tgz"`:                                    "no version or range",
		`"devEngines": {"packageManager": {"name": "npm", "version": ">=7"}}`:                        own,
		`"devEngines": {"packageManager": [{"name": "bun"}, {"name": "npm", "version": "^99.0.0"}]}`: "99.1.0",
	} {
		t.Run(want, func(t *testing.T) {
			prefix := t.TempDir()
			t.Setenv("npm_config_prefix", prefix)
			t.Setenv("PATH", filepath.Join(prefix, "bin")+":"+os.Getenv("PATH"))
			project, err := npm.FindProject(toolbox.Tree(t, map[string]string{
				"package.json": "{" + fields + "}", ".npmrc": "registry=" + private.URL,
			}))
			if err != nil {
				t.Fatal(err)
			}
			got, err := project.InstallPinnedNpm(t.Context())
			if got != want && !strings.Contains(fmt.Sprint(err), want) || got == want && err != nil {
				t.Errorf("%s: got %q, %v", fields, got, err)
			}
		})
	}
}
