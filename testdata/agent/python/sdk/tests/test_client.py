import pytest
from acme_agent import AgentError, Client, RpcError, RuntimeExited


def test_results_match_requests(fake):
    with Client(fake) as client:
        for text in ["one", "zwei\n\u2028größer", "x" * 1_000_000]:
            assert client.request("echo", {"text": text}) == {"text": text}


def test_notifications_come_before_the_result(fake):
    seen = []
    with Client(fake, env={"ACME_AGENT_CONFIG": "c"}) as client:
        assert client.request("run", {}, lambda *note: seen.append(note)) == {"finalResponse": "c"}
        assert client.request("run") == {"finalResponse": "c"}
    assert seen == [("event", {"type": "tool_call"})]


def test_an_error_leaves_the_connection_usable(fake):
    with Client(fake) as client:
        with pytest.raises(RpcError, match="unknown method nope") as caught:
            client.request("nope")
        assert caught.value.code == -32601
        assert client.request("echo") == {}


def test_a_crash_reports_status_and_stderr(fake):
    with Client(fake) as client, pytest.raises(RuntimeExited, match="out of cheese") as caught:
        client.request("crash")
    assert caught.value.status == 1


def test_requests_after_a_crash_fail_alike(fake):
    with Client(fake) as client:
        for method in ["crash", "echo"]:
            with pytest.raises(RuntimeExited):
                client.request(method)


@pytest.mark.parametrize(
    ("method", "timeout", "error"), [("babble", 60, "not JSON-RPC"), ("hang", 0.1, "silent")]
)
def test_a_broken_runtime_is_reported(fake, method, timeout, error):
    with Client(fake, timeout=timeout) as client, pytest.raises(AgentError, match=error):
        client.request(method)
