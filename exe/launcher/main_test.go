package launcher_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"nodewheel/testdata/toolbox"
	"nodewheel/testdata/toolbox/apps"
)

// The app hashes its own data, so that it prints `whole` only from a whole tree.
const program = `
const fs = require("fs"), hash = require("crypto").createHash("sha256");
for (let i = 0; i < 300; i++) hash.update(fs.readFileSync(__dirname + "/data/" + (i % 30) + "/deep/" + i));
console.log(hash.digest("hex"));
if (process.argv[2] === "stay") process.stdin.resume();
`

var executable, whole string

func TestMain(m *testing.M) {
	syscall.Umask(0o022)
	dir, err := os.MkdirTemp("", "launcher")
	if err == nil {
		defer os.RemoveAll(dir)
		err = build(dir)
	}
	if err != nil {
		log.Panic(err)
	}
	m.Run()
}

func build(dir string) error {
	files := map[string]string{"package.json": `{"name": "app"}`, "main.js": program}
	hash, random := sha256.New(), rand.NewChaCha8([32]byte{})
	for i := range 300 {
		data := make([]byte, 2000)
		_, _ = random.Read(data)
		hash.Write(data)
		files[fmt.Sprintf("data/%d/deep/%d", i%30, i)] = string(data)
	}
	if err := toolbox.WriteFiles(filepath.Join(dir, "app"), files); err != nil {
		return err
	}
	built, err := apps.Build(apps.App(filepath.Join(dir, "app")), dir)
	if err != nil {
		return err
	}
	executable, whole = built[apps.Host()].Path, fmt.Sprintf("%x\n", hash.Sum(nil))
	return os.Chmod(dir, 0o755)
}

// folder is a temporary folder that other users can reach.
func folder(t *testing.T, mode fs.FileMode) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	must(t, os.Chmod(filepath.Dir(dir), 0o755))
	must(t, os.Chmod(dir, mode))
	return dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func in(base string) string { return "NODEWHEEL_UNPACK_DIR=" + base }

const unpackOnly = "NODEWHEEL_UNPACK_ONLY=1"

// app is the executable with just the given environment.
func app(env ...string) *exec.Cmd {
	cmd := exec.Command(executable)
	cmd.Env, cmd.Dir = append([]string{"PATH=" + os.Getenv("PATH")}, env...), "/"
	return cmd
}

// wantWhole runs cmd, which must print the app's output and nothing else.
func wantWhole(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	if out, err := cmd.CombinedOutput(); err != nil || string(out) != whole {
		t.Errorf("%v: %s", err, out)
	}
}

// wantRefusal runs cmd, which must fail before the app starts, with each of the given words.
func wantRefusal(t *testing.T, cmd *exec.Cmd, words ...string) (stdout string) {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, _ := cmd.Output()
	for _, word := range words {
		if cmd.ProcessState.ExitCode() != 126 || !strings.Contains(stderr.String(), word) || strings.Contains(string(out), whole) {
			t.Errorf("want %q; %v: %s%s", word, cmd.ProcessState, out, &stderr)
		}
	}
	return string(out)
}

func names(t *testing.T, dir string) (list []string) {
	t.Helper()
	items, err := os.ReadDir(dir)
	must(t, err)
	for _, item := range items {
		list = append(list, item.Name())
	}
	return list
}

// onlyTree returns the one thing that base must hold.
func onlyTree(t *testing.T, base string) string {
	t.Helper()
	list := names(t, base)
	if len(list) != 1 || strings.Contains(list[0], "nodewheel") {
		t.Fatalf("%s holds %q", base, list)
	}
	return filepath.Join(base, list[0])
}

// mounted runs cmd inside a shell script, where it is "$@", in a mount namespace of its own.
func mounted(t *testing.T, script string, cmd *exec.Cmd) *exec.Cmd {
	t.Helper()
	args := []string{"--user", "--map-root-user", "--mount", "sh", "-ec"}
	if out, err := exec.Command(toolbox.System(t, "unshare"), append(args, "mount -t tmpfs none /var/tmp")...).CombinedOutput(); err != nil {
		toolbox.Unavailable(t, "no mount namespaces here: "+string(out))
	}
	wrapped := exec.Command("unshare", append(append(args, script, "sh"), cmd.Args...)...)
	wrapped.Env, wrapped.Dir = cmd.Env, cmd.Dir
	return wrapped
}

func as(t *testing.T, uid uint32, cmd *exec.Cmd) *exec.Cmd {
	t.Helper()
	if os.Geteuid() != 0 {
		toolbox.Unavailable(t, "only root can act as two users")
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uid, Gid: uid}}
	return cmd
}
