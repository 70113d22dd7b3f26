"""Turns with the agent, without the protocol."""

from __future__ import annotations

import importlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, cast

from .client import AgentError, Client, StrPath

_CONFIG_VARIABLE = "ACME_AGENT_CONFIG"


@dataclass(frozen=True)
class Turn:
    """The agent's answer, and the tool calls and results that led to it."""

    final_response: str
    events: list[dict[str, Any]]


@dataclass(frozen=True)
class Agent:
    """Runs the bundled runtime, or the one that `runtime_bin` or `launch_args_override` names."""

    config: StrPath | None = None
    cwd: StrPath | None = None
    env: Mapping[str, str] | None = None
    runtime_bin: StrPath | None = None
    launch_args_override: Sequence[StrPath] | None = None

    def run(self, prompt: str) -> Turn:
        """Runs one turn in a runtime of its own."""
        events: list[dict[str, Any]] = []
        with self.connect() as client:
            result = client.request("run", {"prompt": prompt}, lambda _, event: events.append(event))
        return Turn(result["finalResponse"], events)

    def connect(self) -> Client:
        """Starts the runtime. The caller closes the client."""
        env = {**os.environ, **(self.env or {})}
        config = self.config or env.get(_CONFIG_VARIABLE) or _bundled().bundled_default_config_path()
        env[_CONFIG_VARIABLE] = os.path.abspath(config)  # the runtime may start in another folder
        return Client(self._launch_args(), cwd=self.cwd, env=env)

    def _launch_args(self) -> Sequence[StrPath]:
        if self.launch_args_override and self.runtime_bin:
            raise ValueError("give runtime_bin or launch_args_override, not both")
        if self.runtime_bin:
            return [os.path.abspath(self.runtime_bin)]
        return self.launch_args_override or _bundled().resolve_bundled_launch_args()


class _RuntimePackage(Protocol):
    def bundled_default_config_path(self) -> StrPath: ...

    def resolve_bundled_launch_args(self) -> Sequence[str]: ...


def _bundled() -> _RuntimePackage:
    """Imports the runtime's package late, so that a caller with a runtime and a config does not need it."""
    try:
        return cast(_RuntimePackage, importlib.import_module("acme_agent_runtime"))
    except ModuleNotFoundError as error:
        raise AgentError("install acme-agent-runtime-bin, or give both a config and a runtime") from error
