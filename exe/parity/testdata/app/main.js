// The app that drive.js starts. Its first argument says what to do.
const { spawn } = require("node:child_process");
const fs = require("node:fs");
const net = require("node:net");

const [task, ...args] = process.argv.slice(2);
const linger = () => setTimeout(() => {}, 60_000);

// Answers on a socket for as long as it lives.
const report = `const socket = require("net").connect(process.argv[1], "127.0.0.1");
  socket.write(process.argv[2]); socket.on("data", () => socket.end("alive"))`;

const tasks = {
  arguments: () => console.log(JSON.stringify(args)),
  status: () => process.exit(Number(args[0])),
  copy: () => process.stdin.pipe(process.stdout),
  environment: () => console.log(process.env.WORD, fs.existsSync("marker")),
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
  family() {
    for (const role of ["child", "detached"]) {
      spawn(process.execPath, ["-e", report, args[0], role], { stdio: "ignore", detached: role === "detached" });
    }
    const socket = net.connect(args[0], "127.0.0.1");
    socket.write("app");
    socket.on("data", () => socket.end("alive"));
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
