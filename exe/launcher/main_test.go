package launcher_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"nodewheel/exe/launcher"
	"nodewheel/exe/target"
	"nodewheel/internal/files"
	"nodewheel/internal/sys"
	"nodewheel/internal/testkit/apps"
	"nodewheel/internal/testkit/toolbox"
)

// The app checks its own data, so that it prints its name and version only from a whole tree.
const program = `#!/usr/bin/env node
const fs = require("fs"), cp = require("child_process"), [mode, box] = process.argv.slice(2);
function report() {
  let crc = 0;
  for (let i = 0; i < 300; i++) crc = require("zlib").crc32(fs.readFileSync(__dirname + "/data/" + (i % 30) + "/deep/" + i), crc);
  try { require("planted") } catch {}
  return crc === CRC ? "VERSION" : "damaged";
}
const modes = {
  paths: () => console.log(JSON.stringify({ Node: process.execPath, Script: process.argv[1], Dir: __dirname })),
  stay: () => { console.log("up"); process.stdin.resume().on("end", () => console.log(report())) },
  detach: () => cp.spawn(process.execPath, [__dirname + "/main.js", "daemon", box], { detached: true, stdio: "ignore" }).unref(),
  daemon: () => {
    process.title = "daemon";
    setTimeout(process.exit, 120000);
    setInterval(() => {
      if (!fs.existsSync(box + "/ask")) return;
      try { fs.writeFileSync(box + "/draft", report()); fs.renameSync(box + "/draft", box + "/answer") } finally { process.exit() }
    }, 20);
  },
  helper: () => process.stdout.write(cp.execFileSync(__dirname + "/helper.js")),
  confined: () => cp.fork(__dirname + "/helper.js", { execArgv: ["--permission", "--allow-fs-read=" + __dirname] }),
  fork: () => cp.fork(__dirname + "/helper.js"),
  note: () => {
    if (box) for (const name of ["notes.txt", "todo.txt"]) fs.writeFileSync(__dirname + "/" + name, box.padEnd(12));
    console.log(["notes.txt", "todo.txt"].map((name) => fs.readFileSync(__dirname + "/" + name, "utf8").trim()).join(), report());
  },
  plugins: () => { console.log("up"); process.stdin.resume().on("end", () => require("./plugins.js")) },
  drop: () => { process.setgid(65534); process.setuid(65534); try { console.log(report()) } catch (e) { console.log(e.code) } },
};
(modes[mode] ?? (() => console.log(report())))();
`

// plugins tries an optional module in each way that an app's code can, and prints those in which it loaded.
const plugins = `const cp = require("child_process"), threads = require("worker_threads"), { promisify } = require("util");
const here = async () => {
  const loaded = [];
  try { loaded.push("require:" + require("plugin")) } catch (e) { if (e.code !== "MODULE_NOT_FOUND") throw e }
  try { loaded.push("import:" + (await import("plugin")).default) } catch (e) { if (e.code !== "ERR_MODULE_NOT_FOUND") throw e }
  return loaded.join("+") || "none";
};
(async () => {
  if (!threads.isMainThread) return threads.parentPort.postMessage(await here());
  if (require.main === module) return process.stdout.write(await here());
  const worker = (options) => new Promise((done) => new threads.Worker(__filename, options).once("message", done));
  const results = [
    await here(), await worker(), await worker({ env: {}, execArgv: [] }),
    cp.execFileSync(process.execPath, [__filename]) + "",
    // The app has a loader of its own.
    cp.execFileSync(process.execPath, ["--no-warnings", "--loader", "data:text/javascript,", __filename]) + "",
    cp.execFileSync(process.execPath, ["--import", "data:text/javascript,import {register} from 'module'; register('data:text/javascript,')", __filename]) + "",
    cp.execFileSync(process.execPath, [__filename], { env: {} }) + "",
    (await promisify(cp.execFile)(process.execPath, [__filename], { env: { NODE_OPTIONS: "--no-warnings" } })).stdout,
  ];
  console.log([...new Set(results)].join(" "));
})();
`

// The executables, by what they print. The app named other avoids dot folders.
const app1, app2, other1, other2 = "app 1", "app 2", "other 1", "other 2"

var built string // the folder that holds them

// onlyClean makes this program stand in for `nodewheel cache clean`, so that a test can run that as any user.
const onlyClean = "ONLY_CLEAN"

func TestMain(m *testing.M) {
	if os.Getenv(onlyClean) != "" {
		launcher.RemoveIdle()
		return
	}
	sys.Umask(0o022)
	var err error
	if built, err = os.MkdirTemp("", "launcher"); err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(built)
	self, _ := os.Executable()
	if err := errors.Join(files.Copy(self, filepath.Join(built, "clean"), 0o755), os.Chmod(built, 0o755)); err != nil {
		log.Panic(err)
	}
	m.Run()
}

func build(t *testing.T, version string, p target.Platform) (string, error) {
	sources := map[string]string{
		"package.json": `{"name": "app"}`, "todo.txt": "create\nseed\n",
		"helper.js": "#!/usr/bin/env node\nconsole.log('helped')", "plugins.js": plugins,
	}
	crc, random := crc32.NewIEEE(), rand.NewChaCha8([32]byte{})
	for i := range 300 {
		data := make([]byte, 2000)
		_, _ = random.Read(data)
		crc.Write(data)
		sources[fmt.Sprintf("data/%d/deep/%d", i%30, i)] = string(data)
	}
	sources["main.js"] = strings.NewReplacer("CRC", fmt.Sprint(crc.Sum32()), "VERSION", version).Replace(program)
	dir, out := filepath.Join(built, "sources"), filepath.Join(built, version)
	if err := toolbox.WriteFiles(dir, sources); err != nil {
		return "", err
	}
	if err := os.Chmod(filepath.Join(dir, "helper.js"), 0o755); err != nil {
		return "", err
	}
	if err := os.MkdirAll(out, 0o755); err != nil {
		return "", err
	}
	app := apps.App(dir)
	app.Name = strings.Fields(version)[0]
	app.AvoidDotFolders = new(app.Name == "other")
	made, err := apps.Build(t, app, out, p)
	return made[p].Path, err
}

var buildOnce sync.Once

// executable is a version's path for this machine. The first call builds them all.
func executable(t *testing.T, version string) string {
	t.Helper()
	toolbox.SkipIfShort(t, "builds real executables") // A skip inside Do would count as done.
	buildOnce.Do(func() {
		for _, each := range []string{app1, app2, other1, other2} {
			_, err := build(t, each, apps.Host())
			must(t, err)
		}
	})
	return filepath.Join(built, version, apps.Host().FileName(strings.Fields(version)[0]))
}

// install puts a version at path, as pip does: a new file takes the old one's place.
func install(t *testing.T, version, path string) string {
	t.Helper()
	path += sys.ExeSuffix
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	program := executable(t, version)
	must(t, files.ReplaceWith(path, func(partial string) error { return os.Link(program, partial) }))
	return path
}

// folder is a temporary folder that other users can reach.
func folder(t *testing.T) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	must(t, os.Chmod(filepath.Dir(dir), 0o755))
	must(t, os.Chmod(dir, 0o755))
	return dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const unpackOnly = "NODEWHEEL_UNPACK_ONLY=1"

// in is a command whose apps unpack into store.
func in(store, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = built, []string{"PATH=" + os.Getenv("PATH"), "NODEWHEEL_UNPACK_DIR=" + store}
	return cmd
}

func with(cmd *exec.Cmd, env ...string) *exec.Cmd {
	cmd.Env = append(cmd.Env, env...)
	return cmd
}

// prints runs cmd, which must print one line and nothing else.
func prints(t *testing.T, want string, cmd *exec.Cmd) {
	t.Helper()
	if out, err := cmd.CombinedOutput(); err != nil || string(out) != want+"\n" {
		t.Errorf("want %q, got %q (%v)", want, out, err)
	}
}

// refuses runs cmd, which must fail before the app starts, with each of the given words.
func refuses(t *testing.T, cmd *exec.Cmd, words ...string) (stdout string) {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, _ := cmd.Output()
	for _, word := range words {
		if cmd.ProcessState.ExitCode() != 126 || !strings.Contains(stderr.String(), word) {
			t.Errorf("want %q; %v: %s%s", word, cmd.ProcessState, out, &stderr)
		}
	}
	return string(out)
}

// stay starts the app in its "stay" mode. finish lets it end, and returns what it then printed.
func stay(t *testing.T, cmd *exec.Cmd) (finish func() string) {
	t.Helper()
	return stayIn(t, "stay", cmd)
}

func stayIn(t *testing.T, mode string, cmd *exec.Cmd) (finish func() string) {
	t.Helper()
	cmd.Args = append(cmd.Args, mode)
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	cmd.Stderr = cmd.Stdout
	must(t, cmd.Start())
	lines := bufio.NewReader(stdout)
	if line, _ := lines.ReadString('\n'); line != "up\n" {
		t.Errorf("the app said %q", line)
	}
	return func() string {
		_ = stdin.Close()
		rest, _ := io.ReadAll(lines)
		_ = cmd.Wait()
		return strings.TrimSpace(string(rest))
	}
}

// The paths that an app sees.
type paths struct{ Node, Script, Dir string }

func (p paths) tree() string { return filepath.Dir(p.Dir) }

func pathsOf(t *testing.T, cmd *exec.Cmd) (p paths) {
	t.Helper()
	cmd.Args = append(cmd.Args, "paths")
	out, err := cmd.CombinedOutput()
	if err != nil || json.Unmarshal(out, &p) != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return p
}

// trees lists the folders in a store that are not hidden.
func trees(t *testing.T, store string) (list []string) {
	t.Helper()
	items, _ := os.ReadDir(store)
	for _, item := range items {
		if item.IsDir() && item.Name()[0] != '.' {
			list = append(list, filepath.Join(store, item.Name()))
		}
	}
	return list
}

// leftovers lists the unfinished work in a store.
func leftovers(store string) []string {
	found, _ := filepath.Glob(filepath.Join(store, ".nodewheel.*", "[st][cr][ra]*-*"))
	return found
}

// holds checks that a store has just these trees, and no unfinished work.
func holds(t *testing.T, store string, want ...string) {
	t.Helper()
	if got := append(trees(t, store), leftovers(store)...); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("the store holds %q, want %q", got, want)
	}
}

func stat(t *testing.T, path ...string) os.FileInfo {
	t.Helper()
	// Windows reads a file's identity only when it is asked for, unless the file is open.
	file, err := os.Open(filepath.Join(path...))
	must(t, err)
	defer file.Close()
	info, err := file.Stat()
	must(t, err)
	return info
}
