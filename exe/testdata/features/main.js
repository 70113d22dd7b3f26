// Each feature prints what it sees. The output must be the same under Node and from the executable.
const cp = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");

const print = (...values) => console.log(JSON.stringify(values));
const own = (file) => path.join(__dirname, file);
const [feature, ...args] = process.argv.slice(2);

const features = {
  commonjs: () => print(require.main === module, require("./lib/imported.js"), process.argv[1] === __filename, process.version),
  stdin: () => print(fs.readFileSync(0, "utf8")),
  tty: () => print(process.stdin.isTTY, process.stdout.isTTY, process.stdout.columns),
  exit: () => process.exit(Number(args[0])),
  reject: () => {
    process.on("unhandledRejection", () => (process.exitCode = 9));
    Promise.reject(new Error("no"));
  },
  die: () => process.kill(process.pid, args[0]),
  wait: () => {
    const timer = setInterval(() => {}, 1000);
    process.on("SIGTERM", () => (print("caught"), clearInterval(timer)));
    print("ready");
  },
  fork: () => {
    const child = cp.fork(own("lib/child.js"), ["one"]);
    child.on("message", (message) => (print(message), child.disconnect()));
    child.send("ping");
  },
  cluster: () => {
    const cluster = require("node:cluster");
    if (cluster.isWorker) return process.send(process.argv.slice(2));
    cluster.fork().on("message", (message) => (print(message), cluster.disconnect()));
  },
  worker: () => new (require("node:worker_threads").Worker)(own("lib/worker.js"), { workerData: 6 }).on("message", print),
  execPath: () => print(cp.execFileSync(process.execPath, ["-e", "console.log(6 * 7, process.argv.length)"], { encoding: "utf8" })),
  helper: () => print(cp.execFileSync(own("lib/helper"), { encoding: "utf8" })),
  files: () => print(["types.d.ts", "notes.md", "main.js.map", "link.md"].map((name) => fs.readFileSync(own(`data/${name}`), "utf8"))),
  inherited: () => {
    const script = "env | grep -v -e ^PATH= -e ^_= -e ^NODEWHEEL_EXECUTABLE= | sort; umask; ulimit -n; ls /dev/fd; pwd";
    print(cp.execSync(script, { encoding: "utf8" }));
  },
  addon: async () => {
    const sharp = require("sharp");
    const red = sharp({ create: { width: 8, height: 8, channels: 3, background: "red" } });
    print([...(await red.resize(1).raw().toBuffer())]);
  },
  program: () => print(cp.execFileSync(require("@vscode/ripgrep").rgPath, ["-N", "notes", own("data/notes.md")], { encoding: "utf8" })),
  // These differ from Node by design, or by target.
  self: () => print(process.argv0, process.env.NODEWHEEL_EXECUTABLE, process.env.PATH.replaceAll(path.join(process.execPath, "../.."), ""), process.pid),
  arch: () => print(process.arch),
};

(features[feature] ?? (() => print(process.argv.slice(2), process.execArgv)))();
