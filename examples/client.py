#!/usr/bin/env python3
"""Runs one command in a terminal of its own, over keyward's socket.

In a keyward pane, run: client.py 'echo hello'
It waits until you grant it `execute`: press Ctrl-b and a, then e, then q.
"""

import json
import os
import socket
import sys
from typing import Any

if len(sys.argv) != 2 or "KEYWARD_SOCKET" not in os.environ:
    sys.exit(__doc__)

link = socket.socket(socket.AF_UNIX)
link.connect(os.environ["KEYWARD_SOCKET"])
lines = link.makefile("rb")


def call(method: str, **params: Any) -> dict[str, Any]:
    request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    link.sendall(json.dumps(request).encode() + b"\n")
    answer = json.loads(lines.readline())
    if "error" in answer:
        sys.exit(f"{answer['error']['message']}. {answer['error']['data']['resolution']}")
    return answer["result"]


call("hello", name="example")
call("agent.request", grant="execute", reason="to run one command")
terminal = call("terminal.start")["id"]
result = call("terminal.run", sessionId=terminal, data=sys.argv[1])
call("terminal.close", sessionId=terminal)
if not result["accepted"]:
    sys.exit(f"not sent: {result['reason']}")
print(result["output"])
sys.exit(result["exitCode"])
