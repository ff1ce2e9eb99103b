"""Drives `lab serve --mcp` with the official Python client."""

import subprocess
import sys

import anyio
from mcp import Client, MCPError, StdioServerParameters

LAB, MODE, VERSION = sys.argv[1:]
WITH_CHILD = """import os, subprocess, sys
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
os.write(1, b"%d" % child.pid + os.linesep.encode())
child.wait()"""


def is_running(pid):
    if sys.platform == "win32":
        listed = subprocess.check_output(["tasklist", "/nh", "/fi", f"PID eq {pid}"])
        return pid.encode() in listed.split()
    ps = subprocess.run(
        ["ps", "-o", "stat=", "-p", pid], capture_output=True, check=False
    )
    return ps.stdout.strip()[:1] not in (b"", b"Z")


async def drive(client):
    assert client.protocol_version == VERSION
    tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    assert tools["math_add"].annotations.read_only_hint
    assert "hidden" not in tools

    total = await client.call_tool("math_add", {"a": 2, "b": 3})
    assert total.structured_content == ({"result": 5} if MODE == "legacy" else 5)
    tree = {"t": "C", "a": {"t": "B", "a": 1}, "b": None}
    assert (await client.call_tool("shape_internal", tree)).structured_content == tree

    refused = await client.call_tool("math_add", {"a": 2})
    assert refused.is_error
    assert "missing required param 'b'" in refused.content[0].text
    try:
        await client.call_tool("unknown", {})
        raise AssertionError("an unknown tool was called")
    except MCPError as error:
        assert error.code == -32602

    reports = []

    async def note(done, total, message):
        reports.append((done, total, message))

    await client.call_tool("count", {}, progress_callback=note)
    while len(reports) < 3:
        await anyio.sleep(0.01)
    assert sorted(reports) == [(done, 3, "counting") for done in (1, 2, 3)]

    with anyio.CancelScope() as scope:

        async def cancel(_done, _total, message):
            reports.append(message.strip())
            scope.cancel()

        script = {"script": WITH_CHILD, "with": [sys.executable, "-c"]}
        await client.call_tool("shell", script, progress_callback=cancel)
    assert scope.cancelled_caught
    while is_running(reports[-1]):
        await anyio.sleep(0.01)
    assert not (await client.call_tool("count", {})).is_error


async def main():
    server = StdioServerParameters(command=LAB, args=["serve", "--mcp"])
    with anyio.fail_after(60):
        async with Client(server, mode=MODE) as client:
            await drive(client)
    print("all steps passed")


anyio.run(main)
