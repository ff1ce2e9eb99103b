"""Makes calls with the official MCP client: a line of JSON in, and one out.

Each request is `[tool, arguments]`, or `["tools/list"]`. The arguments of this script are the
server's command line.
"""

import json
import os
import sys

import anyio
from mcp import Client, StdioServerParameters


async def main():
    server = StdioServerParameters(
        command=sys.argv[1], args=sys.argv[2:], env=dict(os.environ)
    )
    async with Client(server) as client:
        while line := await anyio.to_thread.run_sync(sys.stdin.readline):
            name, *arguments = json.loads(line)
            with anyio.fail_after(120):
                if arguments:
                    result = await client.call_tool(name, *arguments)
                else:
                    result = await client.list_tools()
            print(result.model_dump_json(by_alias=True, exclude_none=True), flush=True)


anyio.run(main)
