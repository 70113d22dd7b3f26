// The app that drive.js starts. Its first argument says what to do.
const { spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");

const [task, ...args] = process.argv.slice(2);
const linger = () => setTimeout(() => {}, 60_000);

const tasks = {
  arguments: () => console.log(JSON.stringify(args)),
  status: () => process.exit(Number(args[0])),
  copy: () => process.stdin.pipe(process.stdout),
  environment: () => console.log(process.env.WORD, fs.existsSync("marker")),
  console() {
    try {
      fs.closeSync(fs.openSync(process.platform === "win32" ? "\\\\.\\CONOUT$" : "/dev/tty", "r+"));
      console.log("a console");
    } catch {
      console.log("no console");
    }
  },
  argv0: () => spawn(process.argv0, ["-p", "6 * 7"], { stdio: "inherit" }),
  ipc: () => process.once("message", (message) => process.send(message + 1, () => process.disconnect())),
  descriptor() {
    fs.writeSync(3, "three");
    fs.closeSync(3);
    process.stdin.resume();
  },
  leave() {
    process.chdir("..");
    console.log("left");
    process.stdin.resume();
  },
  async family() {
    const start = async (detached) => {
      const code = "console.log(); setTimeout(() => {}, 300_000)";
      const child = spawn(process.execPath, ["-e", code], { stdio: ["ignore", "pipe", "ignore"], detached });
      await once(child.stdout, "data");
      return child.pid;
    };
    console.log(JSON.stringify({ app: process.pid, child: await start(false), detached: await start(true) }));
  },
  interrupt() {
    if (args[0] === "handled") {
      process.on("SIGINT", () => setTimeout(() => process.exit(5), 300));
    }
    console.log("ready");
    linger();
  },
};
tasks[task]();
