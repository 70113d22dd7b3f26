"""A JSON-RPC connection to a runtime process."""

from __future__ import annotations

import contextlib
import itertools
import json
import os
import queue
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from typing import IO, Any, Callable, Union, cast

StrPath = Union[str, "os.PathLike[str]"]
_EXIT_SECONDS = 5


class AgentError(Exception):
    """The runtime did not do what was asked."""


class RpcError(AgentError):
    """The runtime answered with an error."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


class RuntimeExited(AgentError):
    """The runtime ended before it answered."""

    def __init__(self, status: int, stderr: str) -> None:
        super().__init__(f"the runtime exited with status {status}: {stderr.strip()}")
        self.status = status


class Client:
    """Starts a runtime and sends it one request at a time.

    `timeout` is how many seconds the runtime may stay silent during a request.
    """

    def __init__(
        self,
        args: Sequence[StrPath],
        *,
        cwd: StrPath | None = None,
        env: Mapping[str, str] | None = None,
        timeout: float = 120,
    ) -> None:
        self._timeout = timeout
        self._ids = itertools.count(1)
        self._lines: queue.Queue[bytes] = queue.Queue()
        with contextlib.ExitStack() as stack:
            # A file, since a pipe that nobody reads would fill and block the runtime.
            self._stderr = stack.enter_context(tempfile.TemporaryFile())
            self._process = subprocess.Popen(
                args, cwd=cwd, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._stderr
            )
            stack.pop_all()
        self._stdin = cast(IO[bytes], self._process.stdin)
        threading.Thread(target=self._read_lines, daemon=True).start()

    def request(
        self,
        method: str,
        params: Mapping[str, Any] | None = None,
        on_notification: Callable[[str, Any], None] | None = None,
    ) -> Any:
        """Returns a method's result, after passing on the notifications that come before it."""
        request = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": dict(params or {})}
        line = json.dumps(request).encode() + b"\n"
        # Both errors mean that the runtime is gone, and _receive says why.
        with contextlib.suppress(BrokenPipeError, ValueError):
            self._stdin.write(line)
            self._stdin.flush()
        while True:
            message = self._receive()
            if "method" in message and on_notification:
                on_notification(message["method"], message.get("params"))
            elif message.get("id") == request["id"]:
                if "error" in message:
                    raise RpcError(message["error"]["code"], message["error"]["message"])
                return message["result"]

    def close(self) -> None:
        """Ends the runtime's input, and kills it if it does not then exit."""
        self._stop()
        self._stderr.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _read_lines(self) -> None:
        with cast(IO[bytes], self._process.stdout) as stdout:
            for line in stdout:
                self._lines.put(line)
        self._lines.put(b"")

    def _receive(self) -> dict[str, Any]:
        try:
            line = self._lines.get(timeout=self._timeout)
        except queue.Empty:
            self._process.kill()
            raise AgentError(f"the runtime was silent for {self._timeout} seconds") from None
        if not line:
            self._lines.put(line)  # for later requests
            status = self._stop()
            self._stderr.seek(0)
            raise RuntimeExited(status, self._stderr.read().decode(errors="replace"))
        with contextlib.suppress(ValueError):
            if isinstance(message := json.loads(line), dict):
                return message
        raise AgentError(f"the runtime wrote something that is not JSON-RPC: {line!r}")

    def _stop(self) -> int:
        with contextlib.suppress(BrokenPipeError):
            self._stdin.close()
        try:
            return self._process.wait(_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            return self._process.wait()
