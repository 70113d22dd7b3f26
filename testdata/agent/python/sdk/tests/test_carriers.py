"""The real runtime, through each carrier that `nodewheel exe` has built."""

import json
import os
import subprocess

import pytest
from acme_agent import Agent, RpcError, RuntimeExited


@pytest.fixture(params=["exe", "node"], autouse=True)
def launch_args(request, monkeypatch, no_settings):
    runtime = pytest.importorskip("acme_agent_runtime")
    monkeypatch.setenv("ACME_AGENT_RUNTIME_MODE", request.param)
    try:
        return list(runtime.resolve_bundled_launch_args())
    except (FileNotFoundError, RuntimeError) as error:
        pytest.skip(str(error))


@pytest.fixture
def workspace(tmp_path):
    folder = tmp_path / "my nötes"
    folder.mkdir()
    (folder / "a.txt").write_text("hay\n--needle één\n", encoding="utf-8")
    (folder / "b.txt").write_text("--needle two\n" * 5000)
    return folder


def write_config(path, name):
    path.write_text(json.dumps({"name": name, "maxMatches": 2}))
    return path


def test_a_turn_with_the_default_config():
    assert Agent().run("hello").final_response.startswith('Acme agent heard "hello"')


def test_search_runs_ripgrep(workspace, tmp_path):
    agent = Agent(cwd=workspace, config=write_config(tmp_path / "c.json", "mine"))
    turn = agent.run("search --needle")
    assert turn.final_response == "a.txt:2: --needle één\nb.txt:1: --needle two"
    assert [event["type"] for event in turn.events] == ["tool_call", "tool_result"]
    assert agent.run("search pin").final_response == 'No file holds "pin".'


def test_bad_requests_get_error_codes():
    with Agent().connect() as client:
        for method, code in [("toString", -32601), ("run", -32602)]:
            with pytest.raises(RpcError) as caught:
                client.request(method)
            assert caught.value.code == code
        assert client.request("initialize")["tools"] == ["search"]


def test_no_config_is_a_usage_error(launch_args):
    result = subprocess.run(launch_args, input="", capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.startswith("usage: acme-agent CONFIG")


def test_the_variable_wins_over_the_argument(launch_args, tmp_path):
    def name(**env):
        args = [*launch_args, write_config(tmp_path / "a.json", "argument")]
        request = '{"jsonrpc": "2.0", "id": 1, "method": "initialize"}\n'
        reply = subprocess.check_output(args, input=request, text=True, env={**os.environ, **env})
        return json.loads(reply)["result"]["name"]

    assert name() == "argument"
    assert name(ACME_AGENT_CONFIG=str(write_config(tmp_path / "v.json", "variable"))) == "variable"


def test_a_missing_config_is_named(tmp_path):
    with pytest.raises(RuntimeExited, match=r"cannot read the config .*absent\.json"):
        Agent(config=tmp_path / "absent.json").run("hello")
