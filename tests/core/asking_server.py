"""A WSP server whose method `ask` sends its params as `$/ask`, however wrong, and returns the reply."""

import json
import sys


def read():
    length = int(sys.stdin.buffer.readline().split(b":")[1])
    sys.stdin.buffer.readline()
    return json.loads(sys.stdin.buffer.read(length))


def send(**message):
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    sys.stdout.buffer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    sys.stdout.buffer.flush()


hello = read()
send(id=hello["id"], result={"methods": ["ask"]})
while (request := read())["method"] == "ask":
    send(id="question", method="$/ask", params=request["params"])
    send(id=request["id"], result={**read(), "hello": hello["params"]})
send(id=request["id"], result=None)
read()
