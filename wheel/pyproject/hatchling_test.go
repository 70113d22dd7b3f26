package pyproject

import (
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"nodewheel/internal/testkit/toolbox"
	"nodewheel/wheel/archive"
	"nodewheel/wheel/metadata"
)

const (
	hatchling = "[build-system]\nrequires = ['hatchling']\nbuild-backend = 'hatchling.build'\n"
	project   = "[project]\nname = 'Acme.SDK'\nversion = '1'\n"
	forWheel  = "[tool.hatch.build.targets.wheel]\n"
)

// tree gives each named file its own name as its text. NAME=TEXT gives other text.
func tree(pyproject string, files ...string) map[string]string {
	all := map[string]string{"pyproject.toml": pyproject}
	for _, file := range files {
		name, text, hasText := strings.Cut(file, "=")
		all[name] = text
		if !hasText {
			all[name] = name
		}
	}
	return all
}

var srcLayout = strings.Fields(`src/acme_sdk/__init__.py src/acme_sdk/py.typed src/acme_sdk/a.pyc src/acme_sdk/.DS_Store src/acme_sdk/debug.log
	src/acme_sdk/__pycache__/b.txt src/acme_sdk/data/é.json src/acme_sdk/data/keep.log src/acme_sdk/build/out.js src/acme_sdk/sub/__init__.py
	src/acme_sdk/sub/data/deep.json src/other/__init__.py tests/test_a.py dist/old.txt bundle.yml assets/a.css assets/b/c.css LICENSE NOTICE.md`)

func src(settings string, more ...string) map[string]string {
	return tree(hatchling+project+settings, append(more, srcLayout...)...)
}

func projects() map[string]map[string]string {
	all := map[string]map[string]string{
		"src":       src(""),
		"flat":      tree(hatchling+project, "acme_sdk/__init__.py", "acme_sdk/d/e.txt", "other/__init__.py", "COPYING"),
		"module":    tree(hatchling+project, "acme_sdk.py", "other.py"),
		"namespace": tree(hatchling+project, "corp/acme_sdk/__init__.py", "corp/more.py"),
		"gitignore": src("", ".gitignore=*.log\r\n!keep.log\nbuild/\n# note\n", "src/acme_sdk/.gitignore=py.typed"),
		"hgignore":  src("", ".hgignore=py.typed\nsyntax: glob\n*.log\n"),
		"ignorevcs": src("[tool.hatch.build]\nignore-vcs = true\n", ".gitignore=*.log"),
		"packages":  src(forWheel + "packages = ['src/acme_sdk', './src/other/']\nexclude = ['data/', '!deep.json']\n"),
		"artifacts": src(forWheel+"artifacts = ['build/*.js', 'src/**/*.log', '!debug.log', '*.css']\n", ".gitignore=*.log\nbuild"),
		"include": src("[tool.hatch.build]\ninclude = ['/assets']\n" + forWheel +
			"include = ['src/acme_sdk/**/*.py', '*.yml']\nsources = ['src']\nartifacts = ['a.css']\n"),
		"only":     src(forWheel + "only-include = ['src/other', 'bundle.yml', 'assets']\nsources = { 'assets' = 'other/static', 'src' = '' }\n"),
		"prefix":   src(forWheel + "only-include = ['assets']\nsources = { '' = 'under' }\n"),
		"packaged": src(forWheel + "only-packages = true\n"),
		"skipdirs": src(forWheel + "include = ['*.json']\nexclude = ['sub/', '!deep.json']\nskip-excluded-dirs = true\n"),
		"plugin": src(forWheel+"packages = ['src/acme_sdk']\n[tool.hatch.build.targets.wheel.force-include]\n"+
			"'bundle.yml' = 'acme_sdk/bundle.yml'\n'assets' = 'acme_sdk/assets'\n"+
			"'src/acme_sdk/debug.log' = 'acme_sdk/moved.log'\n'../src/bundle.yml' = 'acme_sdk/py.typed'\n", ".gitignore=*.css"),
		"forced": tree(hatchling+project+forWheel+"force-include = { 'a.py' = 'b/c.py' }\n", "a.py", "unused.py"),
		"shared": src(forWheel+"shared-data = { assets = 'share/acme' }\nshared-scripts = { bin = '/' }\n"+
			"extra-metadata = { 'bundle.yml' = 'b.yml' }\nsbom-files = ['assets/a.css']\n",
			"bin/py=#!/usr/bin/env python3.12 -u\npass\n", "bin/sh=#!/bin/sh\n# python\n"),
		"hatchtoml": src(forWheel+"packages = ['src/acme_sdk']\n", "hatch.toml=[build.targets.wheel]\npackages = ['src/other']\n"),
		"hookoff":   src("[tool.hatch.build.hooks.custom]\nenable-by-default = false\n[tool.hatch.build.targets.sdist.hooks.custom]\n"),
		"oldlicense": src("license = { file = 'COPYING' }\nreadme = { text = 'Plain', content-type = 'text/plain' }\nlicense-files = []\n",
			"COPYING=One\n\nTwo"),
		"fields": src(`description = """Größe
matters"""
readme = "README.md"
requires-python = ">=3.9"
license = "mit or apache-2.0"
license-files = ["LICEN[CS]E*", "assets/*.css"]
authors = [{ name = "Tést" }, { email = "a@example.com" }, { name = "Test, Jr.", email = "b@example.com" }, { name = "Tést", email = "c@example.com" }]
maintainers = [{ name = "test" }, { name = "test", email = "d@example.com" }]
keywords = ["a b", "c"]
classifiers = ["Typing :: Typed", "Topic :: Utilities"]
dependencies = ["httpx >= 1", "tomli; python_version < '3.11'"]
import-names = ["acme_sdk"]
import-namespaces = ["corp"]
urls = { Home = "https://example.invalid", "Bug Tracker" = "https://example.invalid/bugs" }
scripts = { acme = "acme_sdk:main" }
gui-scripts = { acme-gui = "acme_sdk:gui" }
entry-points = { "acme.plugins" = { one = "acme_sdk.sub" } }
optional-dependencies = { Fast_JSON = ["orjson[x]>3; os_name == 'a' or os_name == 'b'"], none = [] }
`, "README.md=# Acme\r\n\r\nText\r\n"),
	}
	random := rand.New(rand.NewPCG(3, 4))
	lines := strings.Fields(`*.log *.json data data/ /data sub/ sub/* **/data/** src/**/data src/*/build/ src/acme_sdk/data/* */ ** *
		[a-e]*.* [!d]*.log ?.json keep.log deep.json *.{js,log} /src/other src/**/ py.type\d __init__.py assets/b`)
	pick := func(n int) (picked []string) {
		for range n {
			picked = append(picked, []string{"", "", "!"}[random.IntN(3)]+lines[random.IntN(len(lines))])
		}
		return picked
	}
	list := func(n int) string { return "['" + strings.Join(pick(n), "', '") + "']\n" }
	for i := range 60 {
		settings := forWheel + "bypass-selection = true\nexclude = " + list(3) + "artifacts = " + list(1)
		if i%2 == 0 {
			settings += "include = " + list(3)
		}
		all[fmt.Sprint("random", i)] = src(settings, ".gitignore="+strings.Join(slices.DeleteFunc(pick(3), func(line string) bool {
			return strings.Trim(line, "!*/") == "" // hatchling drops a .gitignore that matches its own folder
		}), "\n"))
	}
	return all
}

func texts(t *testing.T, c archive.Contents) map[string]string {
	t.Helper()
	all := map[string]string{}
	c.Core = metadata.Core{}
	for _, f := range c.Members(metadata.Filename{}) {
		err := f.Read(func(content *io.SectionReader) error {
			data, err := io.ReadAll(content)
			all[f.Name] = string(data)
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return all
}

func keepAll(string) bool { return false }

func TestWheelsMatchHatchlings(t *testing.T) {
	t.Parallel()
	root, all := toolbox.Tree(t, map[string]string{".git/HEAD": ""}), projects()
	for name, files := range all {
		if err := toolbox.WriteFiles(filepath.Join(root, name), files); err != nil {
			t.Fatal(err)
		}
	}
	for link, to := range map[string]string{"src/src/acme_sdk/linked": "../../assets", "src/src/acme_sdk/loop": ".", "flat/acme_sdk/link.txt": "../COPYING"} {
		if err := os.Symlink(to, filepath.Join(root, link)); err != nil {
			t.Fatal(err)
		}
	}
	names, out := slices.Sorted(maps.Keys(all)), t.TempDir()
	toolbox.Run(t, root, append([]string{toolbox.Python(t, "python"), "-c", `
import os, sys
from hatchling.builders.wheel import WheelBuilder
for name in sys.argv[2:]:
    list(WheelBuilder(os.path.abspath(name)).build(directory=os.path.join(sys.argv[1], name)))`, out}, names...)...)

	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			built, _ := filepath.Glob(filepath.Join(out, name, "*.whl"))
			want, err := archive.ReadPure(built[0])
			if err != nil {
				t.Fatal(err)
			}
			p, err := Load(filepath.Join(root, name), false)
			if err != nil {
				t.Fatal(err)
			}
			got, err := p.Contents(t.Context(), keepAll)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(texts(t, want), texts(t, got)); diff != "" {
				t.Errorf("files (-hatchling +ours):\n%s\n%s\n%s", diff, all[name]["pyproject.toml"], all[name][".gitignore"])
			}
			if diff := cmp.Diff(want.Core, got.Core, sameMeaning...); diff != "" {
				t.Errorf("metadata (-hatchling +ours):\n%s", diff)
			}
		})
	}
}

// hatchling sorts lists and quotes markers in its own way, and the release gives the versions.
var sameMeaning = []cmp.Option{
	cmpopts.IgnoreUnexported(metadata.Core{}), cmpopts.IgnoreFields(metadata.Core{}, "MetadataVersion", "Version"),
	cmpopts.AcyclicTransformer("set", func(list []string) string {
		return strings.ReplaceAll(strings.Join(slices.Sorted(slices.Values(list)), "\n"), `"`, "'")
	}),
}
