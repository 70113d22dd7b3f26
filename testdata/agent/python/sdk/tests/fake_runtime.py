"""Speaks the runtime's protocol, and misbehaves on request."""

import json
import os
import sys


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


for line in sys.stdin:
    request = json.loads(line)
    method = request["method"]
    if method == "echo":
        send(id=request["id"], result=request["params"])
    elif method == "run":
        send(method="event", params={"type": "tool_call"})
        send(id=request["id"], result={"finalResponse": os.environ["ACME_AGENT_CONFIG"]})
    elif method == "crash":
        sys.exit("x" * 200_000 + " out of cheese")
    elif method == "babble":
        print("hello", flush=True)
    elif method != "hang":
        send(id=request["id"], error={"code": -32601, "message": f"unknown method {method}"})
