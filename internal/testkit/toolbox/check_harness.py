#!/usr/bin/env python3
"""Drive a DeepSeek Harness `dsh` command the way its users do, on loopback only.

    check_harness.py [--only NAME[,NAME]] COMMAND [ARG ...]

COMMAND is anything that starts dsh: a built executable, the console command of an
installed wheel, or `node .../lib/bin.js` as the reference. A scripted model on
127.0.0.1 asks for one tool and repeats its output, so a check passes only when the
tool really ran. The `plugin` check needs pnpm on PATH.
"""

import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class ScriptedModel(BaseHTTPRequestHandler):
    """Streams `server.call` as a tool call, then answers with the tool's output."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        outputs = [m["content"] for m in request["messages"] if m["role"] == "tool"]
        if outputs or not request.get("tools") or not self.server.call:
            delta, reason = {"content": f"model saw: {outputs}"}, "stop"
        else:
            name, arguments = self.server.call
            function = {"name": name, "arguments": json.dumps(arguments)}
            call = {"index": 0, "id": "c1", "type": "function", "function": function}
            delta, reason = {"tool_calls": [call]}, "tool_calls"
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for choice in ({"delta": delta}, {"delta": {}, "finish_reason": reason}):
            self.wfile.write(f"data: {json.dumps({'choices': [choice]})}\n\n".encode())
        self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, *_):
        pass


class Harness:
    def __init__(self, command, root):
        self.command, self.root = command, root
        self.workspace = root / "workspace"
        self.workspace.mkdir()
        self.model = ThreadingHTTPServer(("127.0.0.1", 0), ScriptedModel)
        self.model.call = None
        threading.Thread(target=self.model.serve_forever, daemon=True).start()
        self.env = os.environ | {
            "DSH_HOME": str(root / "home"),
            "DSH_TELEMETRY_DISABLED": "1",
            "DEEPSEEK_API_KEY": "placeholder",
            "DEEPSEEK_BASE_URL": f"http://127.0.0.1:{self.model.server_port}",
        }

    def run(self, *args, expect, call=None):
        self.model.call = call
        done = subprocess.run(
            [*self.command, *args], cwd=self.workspace, env=self.env,
            stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300,
        )
        if done.returncode or not re.search(expect, done.stdout):
            raise AssertionError(f"exit {done.returncode}: {(done.stdout + done.stderr)[:600]}")

    def turn(self, expect, call=None):
        self.run("--profile", "headless", "do the task", expect=expect, call=call)


def version(dsh):
    dsh.run("--version", expect=r"^\d+\.\d+\.\d+")


def turn(dsh):
    dsh.turn("model saw")


def bash(dsh):
    """A shell command, run by the agent."""
    dsh.turn("sum=323", ("bash", {"command": "echo sum=$((17*19))", "description": "multiply"}))


def grep(dsh):
    """The packaged ripgrep binary."""
    (dsh.workspace / "hay.txt").write_text("needle-in-line-one\n")
    dsh.turn("needle-in-line-one", ("grep", {"pattern": "needle"}))


def worker(dsh):
    """A worker thread started from a packaged file."""
    meta = {"name": "answer", "description": "compute"}
    dsh.turn("7006652", ("workflow", {"meta": meta, "script": "return 1234 * 5678"}))


def plugin(dsh):
    """A plugin from outside the executable, importing a package from inside it."""
    folder = dsh.root / "outside"
    folder.mkdir()
    (folder / "package.json").write_text(json.dumps({
        "name": "outside", "version": "1.0.0", "type": "module", "main": "index.js",
        "dsh": {"bundle": {"patch": "./cordis.patch.yml"}},
    }))
    (folder / "cordis.patch.yml").write_text("- insert:\n    - id: outside\n      name: outside\n")
    (folder / "index.js").write_text(
        "import { Context } from '@deepseek-ai/cordis'\n"
        "export function apply(ctx) { console.log('shared cordis:', Context.is(ctx)) }\n"
    )
    dsh.run("plugin", "--profile", "headless", "add", "--offline", f"file:{folder}", expect="")
    dsh.turn("shared cordis: true")


def web(dsh):
    """The web profile, its packaged front end, and a clean stop on SIGTERM."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = subprocess.Popen(
        [*dsh.command, "web", "--no-open", "--host", "127.0.0.1", "--port", str(port)],
        cwd=dsh.workspace, env=dsh.env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
    )
    get = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
    try:
        for _ in range(1200):
            if server.poll() is not None:
                raise AssertionError(f"exit {server.returncode}: {server.stdout.read()[:600]}")
            try:
                page = get(f"http://127.0.0.1:{port}/", timeout=5).read().decode()
                break
            except OSError:
                time.sleep(0.05)
        else:
            raise AssertionError("the page was not served in a minute")
        script = re.search(r'src="\.?(/assets/[^"]+\.js)"', page)
        assert script, "the page names no script"
        assert len(get(f"http://127.0.0.1:{port}{script[1]}", timeout=5).read()) > 10_000
        time.sleep(2)  # The page is served before the last plugins have started.
        server.terminate()
        assert server.wait(timeout=20) == 0, f"exit {server.returncode} on SIGTERM"
    finally:
        server.kill()


def main(argv):
    checks = {check.__name__: check for check in (version, turn, bash, grep, worker, plugin, web)}
    if argv[:1] == ["--only"]:
        checks, argv = {name: checks[name] for name in argv[1].split(",")}, argv[2:]
    if not argv:
        sys.exit(__doc__)
    command = [os.path.abspath(word) if "/" in word else word for word in argv]
    failed = 0
    for name, check in checks.items():
        with tempfile.TemporaryDirectory() as root:
            started = time.perf_counter()
            try:
                check(Harness(command, Path(root)))
                print(f"ok    {name:8}{time.perf_counter() - started:7.3f} s")
            except (AssertionError, OSError, subprocess.TimeoutExpired) as error:
                failed += 1
                print(f"FAIL  {name:8}{error}")
    print(f"{len(checks) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
