package exe_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"nodewheel/internal/testkit/apps"
	"nodewheel/internal/testkit/toolbox"
)

// runLending runs a tool's script under the fallback, in an empty project. The app's path has a space.
func runLending(t *testing.T, script string) string {
	t.Helper()
	fallback, err := os.ReadFile("scripts/fallback.cjs")
	if err != nil {
		t.Fatal(err)
	}
	const packages = "an app/node_modules/"
	dir := toolbox.Tree(t, map[string]string{
		packages + ".nodewheel-fallback.cjs": strings.Replace(string(fallback), "listed = []", `listed = ["node_modules"]`, 1),
		packages + "@types/any/index.d.ts":   "",
		packages + "tool/templates/a.txt":    "text",
		packages + "tool/child.js":           `console.log("child")`,
		packages + "tool/run.sh":             "#!/bin/sh\necho ran",
		packages + "tool/cli.js":             `const fs = require("fs"), children = require("child_process");` + script,
	})
	node := exec.CommandContext(t.Context(), apps.Node(t, apps.Host()).Binary, "--no-warnings",
		"--require="+filepath.Join(dir, packages, ".nodewheel-fallback.cjs"), filepath.Join(dir, packages, "tool/cli.js"))
	node.Dir = t.TempDir()
	out, err := node.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return strings.Join(strings.Fields(string(out)), " ")
}

// A tool that prefers the project's copy of a package looks in each folder above, and so finds the lent one.
func TestALentPackageCanBeUsedWhereItWasFound(t *testing.T) {
	t.Parallel()
	got := runLending(t, `const found = "/node_modules/tool", file = found + "/templates/a.txt";
		fs.chmodSync(__dirname + "/run.sh", 0o755);
		fs.copyFileSync(file, "copy");
		fs.cpSync(found + "/templates", "copies", { recursive: true });
		console.log(...fs.readdirSync(found + "/templates"), fs.opendirSync(found + "/templates").readSync().name);
		console.log(fs.readFileSync("copy") + "", fs.readFileSync("copies/a.txt") + "", children.execFileSync(found + "/run.sh") + "");
		// TypeScript would compile the user's code with every package that it can list there.
		fs.promises.readdir("/node_modules/@types").catch((error) => {
			console.log(error.code);
			children.execFile(found + "/run.sh", (_, out) => (console.log(out), fs.createReadStream(file).pipe(process.stdout)));
		})`)
	if want := "a.txt a.txt text text ran ENOENT ran text"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAToolStartsItsScriptThroughAShell(t *testing.T) {
	t.Parallel()
	got := runLending(t, `children.execFileSync("node", ["child.js"], { cwd: __dirname, shell: true, stdio: "inherit" })`)
	if got != "child" {
		t.Errorf("got %q", got)
	}
}

func TestAToolsOwnNodePathLendsNothing(t *testing.T) {
	t.Parallel()
	got := runLending(t, `process.env.NODE_PATH = ["/x", process.env.NODE_PATH].filter(Boolean).join(":")
		const show = ["-c", "printf %s, $NODE_PATH"]
		process.stdout.write(children.execSync(show[1]) + children.execFileSync("sh", show) +
			children.spawnSync("sh", show, { env: { ...process.env } }).stdout)
		children.spawn("sh", show, { stdio: "inherit" })`)
	if got != "/x,/x,/x,/x," {
		t.Errorf("got %q", got)
	}
}
