package release_test

import (
	"archive/zip"
	"os"
	"path/filepath"
	"testing"
	"time"

	"nodewheel/internal/cache"
	"nodewheel/internal/testkit/apps"
	"nodewheel/internal/testkit/toolbox"
)

func TestSameInputsGiveTheSameBytes(t *testing.T) {
	t.Parallel()
	origin := t.TempDir()
	for _, part := range []string{"testdata/agent", "nodewheel.toml"} {
		if err := toolbox.CopySources(part, filepath.Join(origin, part)); err != nil {
			t.Fatal(err)
		}
	}
	run(t, origin, "sh", "-ec", "git init -q; git add .; git commit -qm first; git tag python-v1.0.0")
	goSettings := toolbox.Tree(t, map[string]string{"env": "GOFLAGS=-gcflags=all=-N\nGOAMD64=v3\nGOARM64=v9.0\nGOEXPERIMENT=nogreenteagc\n"})

	build := func(folder, prepare string, env ...string) (dir, sums string) {
		dir = filepath.Join(t.TempDir(), folder)
		script := `git clone -q "$1" "$2"; cd "$2"; ` + prepare + `; "$0" build -q; cksum dist-python/* dist-exe/acme*`
		return dir, run(t, origin, append(env, "SOURCE_DATE_EPOCH=1700000000", "sh", "-ec", script, nodewheel, origin, dir)...)
	}
	apps.Node(t, apps.Host()) // So that the first build's cache is warm.
	dir, first := build("a", "true")
	_, second := build("another földer/deeper", "chmod -R go= .; umask 077; find . -type f -exec touch -t 200101010000 {} +",
		"GOMAXPROCS=1", "TZ=Asia/Tokyo", cache.DirEnv+"="+t.TempDir(), "GOENV="+filepath.Join(goSettings, "env"), "GOFLAGS=")
	if first != second {
		t.Errorf("first:\n%s\nsecond:\n%s", first, second)
	}

	for _, path := range glob(t, dir, "dist-python", "*.whl") {
		wheel, err := zip.OpenReader(path)
		if err != nil {
			t.Fatal(err)
		}
		defer wheel.Close()
		for _, member := range wheel.File {
			if !member.Modified.Equal(time.Unix(1700000000, 0)) {
				t.Errorf("%s is dated %v", member.Name, member.Modified)
			}
		}
	}
	record, _ := os.ReadFile(filepath.Join(dir, "dist-python", "release.json"))
	wantIn(t, string(record), `"source_date_epoch": 1700000000`, `"clean": true`)
}
