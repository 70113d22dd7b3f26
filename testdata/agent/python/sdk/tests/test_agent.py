"""Which runtime and config Agent picks. The fake runtime answers with its config's path."""

import shlex
import sys
from types import SimpleNamespace

import pytest
from acme_agent import Agent, AgentError


@pytest.fixture
def bundled(monkeypatch, fake):
    package = SimpleNamespace(
        resolve_bundled_launch_args=lambda: fake, bundled_default_config_path=lambda: "/default.json"
    )
    monkeypatch.setitem(sys.modules, "acme_agent_runtime", package)


@pytest.fixture
def not_bundled(monkeypatch):
    monkeypatch.setitem(sys.modules, "acme_agent_runtime", None)


def test_the_default_config_is_the_last_resort(bundled, monkeypatch):
    turn = Agent().run("hi")
    assert (turn.final_response, turn.events) == ("/default.json", [{"type": "tool_call"}])
    monkeypatch.setenv("ACME_AGENT_CONFIG", "/inherited.json")
    assert Agent().run("hi").final_response == "/inherited.json"
    assert Agent(env={"ACME_AGENT_CONFIG": "/env.json"}).run("hi").final_response == "/env.json"
    assert Agent(config="/mine.json").run("hi").final_response == "/mine.json"


def test_a_relative_config_is_relative_to_the_caller(bundled, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    assert Agent(config="mine.json", cwd="/").run("hi").final_response == str(tmp_path / "mine.json")


def test_launch_args_override_needs_no_runtime_package(not_bundled, fake):
    assert Agent(config="/c", launch_args_override=fake).run("hi").final_response == "/c"


def test_runtime_bin_needs_no_runtime_package(not_bundled, fake, tmp_path):
    program = tmp_path / "my runtime"
    program.write_text(f"#!/bin/sh\nexec {shlex.join(fake)}\n")
    program.chmod(0o755)
    assert Agent(config="/c", runtime_bin=program).run("hi").final_response == "/c"


def test_two_runtimes_are_refused(fake):
    with pytest.raises(ValueError, match="not both"):
        Agent(config="/c", runtime_bin="x", launch_args_override=fake).run("hi")


def test_a_missing_runtime_package_is_named(not_bundled):
    with pytest.raises(AgentError, match="install acme-agent-runtime-bin"):
        Agent().run("hi")
