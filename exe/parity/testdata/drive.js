// node drive.js COMMAND...: starts the app in many ways, and prints what each showed.
const { spawn, spawnSync } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const { text } = require("node:stream/consumers");
const { setTimeout: sleep } = require("node:timers/promises");

const [program, ...lead] = process.argv.slice(2);
const windows = process.platform === "win32";
const start = (args, options) => spawn(program, [...lead, ...args], options);
const run = (args, options) => spawnSync(program, [...lead, ...args], { encoding: "utf8", ...options });

function lives(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

const checks = {
  async "first runs at once"() {
    return Promise.all([1, 2, 3].map((n) => text(start(["arguments", String(n)]).stdout)));
  },
  arguments: () => run(["arguments", "", "a b", 'q"q', "back\\", "\\\\x\\\"", "%PATH%", "a&b|c", "é😀", "*", "--help"]).stdout,
  "odd quoting"() {
    const words = [...lead.map((word) => `"${word}"`), "arguments", 'a""b  "c""d"\t^e "open'];
    const options = { encoding: "utf8", windowsVerbatimArguments: true, argv0: `"${program}"` };
    return windows ? spawnSync(program, words, options).stdout : null;
  },
  status: () => [0, 7, 0x12345678].map((status) => run(["status", status]).status),
  "standard input": () => run(["copy"], { input: "a\r\n\x1a\0b\n".repeat(9000) }).stdout === "a\r\n\x1a\0b\n".repeat(9000),
  environment() {
    fs.writeFileSync("marker", "");
    return run(["environment"], { env: { ...process.env, WORD: "é=😀" } }).stdout;
  },
  "a detached start": () => text(start(["console"], { detached: true }).stdout),
  "argv0 starts Node": () => run(["argv0"]).stdout,
  async ipc() {
    const app = start(["ipc"], { stdio: ["ignore", "ignore", "inherit", "ipc"] });
    app.send(41);
    return (await once(app, "message"))[0];
  },
  async "a descriptor ends while the app runs"() {
    const app = start(["descriptor"], { stdio: ["pipe", "ignore", "inherit", "pipe"] });
    const said = await text(app.stdio[3]);
    app.stdin.end();
    return [said, ...(await once(app, "exit"))];
  },
  async "the working folder is let go"() {
    const cwd = fs.mkdtempSync("folder");
    const app = start(["leave"], { cwd });
    await once(app.stdout, "data");
    await fs.promises.rm(cwd, { recursive: true, maxRetries: 10 });
    app.stdin.end();
    return fs.existsSync(cwd);
  },
  async "who outlives a kill"() {
    const app = start(["family"]);
    const family = JSON.parse(await once(app.stdout, "data"));
    app.kill("SIGKILL");
    // On Windows, Node ends its ordinary children with itself.
    while (lives(family.app) || (windows && lives(family.child))) await sleep(20);
    await sleep(500);
    const detached = lives(family.detached) ? "alive" : "dead";
    for (const pid of [family.child, family.detached].filter(lives)) process.kill(pid);
    return `detached is ${detached}`;
  },
  async "Ctrl-C"() {
    const statuses = [];
    for (const how of ["handled", "unhandled"]) {
      const args = ["interrupt", how];
      // Node cannot press Ctrl-C on Windows, so a helper does.
      const app = windows ? spawn(process.env.INTERRUPT, [program, ...lead, ...args], { windowsHide: true }) : start(args);
      if (!windows) app.stdout.once("data", () => app.kill("SIGINT"));
      const [status, signal] = await once(app, "exit");
      statuses.push(signal ?? status.toString(16));
    }
    return statuses;
  },
};

(async () => {
  for (const [name, check] of Object.entries(checks)) {
    const overdue = setTimeout(() => (console.log(`${name}: never ended`), process.exit(1)), 120_000);
    console.log(`${name}: ${JSON.stringify(await check())}`);
    clearTimeout(overdue);
  }
})();
