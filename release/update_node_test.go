package release_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"strings"
	"testing"

	"nodewheel/exe/target"
	"nodewheel/internal/testkit/apps"
)

// nodeMirror lists versions of Node, each with its platforms as Node's index names them. It serves one program for
// every version on Linux.
func nodeMirror(t *testing.T, program []byte, versions map[string]string) string {
	var archive bytes.Buffer
	stream, _ := gzip.NewWriterLevel(&archive, gzip.NoCompression)
	members := tar.NewWriter(stream)
	for name, data := range map[string][]byte{"node/bin/node": program, "node/LICENSE": []byte("terms")} {
		noError(t, members.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(data))}))
		_, _ = members.Write(data)
	}
	_, _ = members.Close(), stream.Close()
	var index []map[string]any
	for version, files := range versions {
		index = append(index, map[string]any{"version": "v" + version, "files": strings.Fields(files)})
	}
	sum := sha256.Sum256(archive.Bytes())
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch version := path.Base(path.Dir(r.URL.Path)); path.Base(r.URL.Path) {
		case "index.json":
			_ = json.NewEncoder(w).Encode(index)
		case "SHASUMS256.txt":
			for file := range strings.FieldsSeq(versions[version[1:]]) {
				fmt.Fprintf(w, "%x  node-%s-%s.tar.gz\n", sum, version, file)
			}
		default:
			_, _ = w.Write(archive.Bytes())
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// mirrorWithNewerNode offers this machine's default Node again, as 24.99.0.
func mirrorWithNewerNode(t *testing.T) string {
	host := apps.Host()
	program, err := os.ReadFile(apps.Node(t, host).Binary)
	noError(t, err)
	return nodeMirror(t, program, map[string]string{target.DefaultNode: host.String(), "24.99.0": host.String()})
}

func TestUpdateNode(t *testing.T) {
	t.Parallel()
	const both = "linux-x64 linux-arm64"
	mirror := nodeMirror(t, []byte("a stand-in"), map[string]string{
		"24.9.0": both, "24.90.0": both, "24.91.0": both, "24.100.0": "linux-x64", "26.0.0": both,
	})
	dir := newRepository(t, map[string]string{
		"package.json": `{"name": "acme", "bin": "main.js", "engines": {"node": "<24.91"}}`, "main.js": "",
		"nodewheel.toml": fmt.Sprintf("[exe] # Mine.\ntargets = ['linux-x64', 'linux-arm64']\nnode-mirror = %q\n", mirror),
	})
	wantIn(t, refused(t, dir, "update"), "wraps no npm tool", "update --node")
	wantIn(t, run(t, dir, nodewheel, "update", "--node"), target.DefaultNode+" -> 24.90.0", `held back by linux-arm64, the "engines" of acme`)

	run(t, dir, "sed", "-i.bak", "s/<24.91/>=24/", "package.json")
	commitAll(t, dir)
	wantIn(t, refused(t, dir, "update", "--node", "--check"), "24.90.0 -> 24.91.0")
	run(t, dir, "git", "diff", "--exit-code")
	wantIn(t, run(t, dir, nodewheel, "update", "--node"), "24.90.0 -> 24.91.0", "Node 24.100.0 is held back by linux-arm64\n")
	written := run(t, dir, "cat", "nodewheel.toml", "nodewheel.lock")
	wantIn(t, written, "[exe] # Mine.\nnode = \"24.91.0\"\n", `"24.91.0": {`,
		fmt.Sprintf(`"linux-arm64": "%x"`, sha256.Sum256([]byte("a stand-in"))))
	if strings.Contains(written, "24.90.0") {
		t.Errorf("the old version is still there:\n%s", written)
	}
	wantIn(t, run(t, dir, nodewheel, "update", "--node", "--check"), "Node stays at 24.91.0", "held back by linux-arm64")
}
