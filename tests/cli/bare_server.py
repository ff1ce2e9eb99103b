"""A WSP server without wsp's additions. Its argument names a way to misbehave."""

import json
import subprocess
import sys
import time

FAULT = sys.argv[1]
METHODS = ["environment/create", "environment/list", "extra", "initialize", "shutdown"]
HOSTILE = {
    "name": "bad\x1b[2J",
    "kind": "command",
    "description": "\x1b]0;title\x07\x9b2J\u202e\n\n# heading\n\n1. item",
    "input_schema": {
        "$ref": "#",
        "properties": {
            "a\x1b[2J": {"description": "\x1b[2J", "default": "\x9b", "enum": ["\x07"]},
            "loop": {"type": "array", "items": {"$ref": "#/properties/loop"}},
        },
    },
    "steps": ["\x1b[2J"],
}


def write(body):
    sys.stdout.buffer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    sys.stdout.buffer.flush()


def send(**message):
    write(json.dumps({"jsonrpc": "2.0", **message}).encode())


def receive():
    header = sys.stdin.buffer.readline()
    if not header:
        sys.exit(1)
    sys.stdin.buffer.readline()
    return json.loads(sys.stdin.buffer.read(int(header.split(b":")[1])))


def call(request):
    if FAULT == "garbage":
        write(b"not json")
    elif FAULT == "null-id":
        send(id=None, error={"code": -32700, "message": "Parse error"})
    elif FAULT == "asks":
        send(method="window/hello")
        send(id=999, result="stray")
        send(id="q", method="window/ask")
        send(id=request["id"], result=receive())
    elif FAULT == "orphan":
        daemon = subprocess.Popen(["sleep", "600"])
        sys.exit(str(daemon.pid))
    else:
        send(id=request["id"], result=request["params"])


if FAULT in ("flood", "flood-and-die"):
    print(("x" * 1023 + "\n") * 1024, "the end", file=sys.stderr, flush=True)
if FAULT == "flood-and-die":
    sys.exit(4)
if FAULT == "banner":
    print("Welcome!", flush=True)
if FAULT == "mute":
    time.sleep(600)

is_shut_down = False
while (request := receive())["method"] != "exit":
    method = request["method"]
    if method == "initialize":
        send(id=request["id"], result={"methods": METHODS, "protocol_version": "0.1.0"})
    elif method == "shutdown":
        is_shut_down = True
        send(id=request["id"], result=None)
    elif method == "list_methods" and FAULT == "hostile":
        send(id=request["id"], result={"methods": [HOSTILE]})
    elif method in METHODS:
        call(request)
    elif "id" in request:
        send(id=request["id"], error={"code": -32601, "message": "Unknown method"})
sys.exit(0 if is_shut_down and FAULT != "bad-exit" else 1)
