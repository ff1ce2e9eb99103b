"""Uses each feature of MCP with the official Python client.

`conformance` stands in for `notes` where a notebook has no use for a feature.
"""

import base64
import json
import os
import re
import subprocess
import sys
import tempfile
import warnings
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

import anyio
import httpx2
import mcp_types as types
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

NOTES, CONFORMANCE, TRANSPORT, MODE, VERSION = sys.argv[1:]
IS_LEGACY = MODE == "legacy"
TOKEN = "a-token-for-this-test-alone"

# The SDK warns of logging, sampling and roots, which are deprecated but in use.
warnings.simplefilter("ignore")


@asynccontextmanager
async def connect(folder, *flags, program=NOTES, **options):
    env = {"NOTES_DIR": str(folder), "WSP_TOKEN": TOKEN}
    methods = set()

    async def answered(response):
        methods.add(response.request.method)

    async with AsyncExitStack() as stack:
        if TRANSPORT == "stdio":
            args = ["serve", "--mcp", *flags]
            server = StdioServerParameters(command=program, args=args, env=env)
        else:
            process = await anyio.open_process(
                [program, "serve", "--http", "127.0.0.1:0", *flags],
                stdin=subprocess.DEVNULL,
                env=os.environ | env,
            )
            await stack.enter_async_context(process)
            stack.callback(process.terminate)
            said = b""
            while not (address := re.search(rb"(http://\S+) ", said)):
                said += await process.stderr.receive()
            headers = {"Authorization": f"Bearer {TOKEN}"}
            http = httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False)
            http.event_hooks["response"].append(answered)
            server = streamable_http_client(
                f"{address[1].decode()}/mcp",
                http_client=await stack.enter_async_context(http),
            )
        async with Client(server, mode=MODE, **options) as client:
            assert client.protocol_version == VERSION
            if IS_LEGACY and TRANSPORT == "http":
                # Notifications are lost until the client has opened its stream.
                await until(lambda: "GET" in methods)
            yield client


async def text(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result
    return result.content[0].text if result.content else None


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error, result
    return result.content[0].text


async def error_code(request):
    try:
        result = await request
    except MCPError as error:
        return error.code
    raise AssertionError(f"no error, but {result}")


async def until(condition):
    while not condition():
        await anyio.sleep(0.01)


async def tools(folder):
    async with connect(folder) as client:
        assert client.server_info.name == "notes"
        assert client.instructions == "Notes are Markdown."
        listed = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert listed["note_write"].title == "Write a note"
        assert listed["note_delete"].annotations.destructive_hint
        assert listed["note_delete"].annotations.idempotent_hint
        assert listed["search"].annotations.read_only_hint

        found = (
            await client.call_tool("search", {"phrase": "milk"})
        ).structured_content
        matches = [{"note": "todo", "line": 1, "text": "Buy milk"}]
        assert found == ({"result": matches} if IS_LEGACY else matches)
        assert "phrase" in await refusal(client, "search")
        [chart] = (await client.call_tool("chart", {})).content
        assert (chart.type, chart.mime_type) == ("image", "image/svg+xml")
        assert base64.b64decode(chart.data).startswith(b"<svg")


async def other_content(folder):
    async with connect(folder, program=CONFORMANCE) as client:
        mixed = await client.call_tool("test_multiple_content_types", {})
        assert [part.type for part in mixed.content] == ["text", "image", "resource"]
        [sound] = (await client.call_tool("test_audio_content", {})).content
        assert base64.b64decode(sound.data).startswith(b"RIFF")
        uris = [resource.uri for resource in (await client.list_resources()).resources]
        assert "test://static-binary" in uris
        [picture] = (await client.read_resource("test://static-binary")).contents
        assert base64.b64decode(picture.blob).startswith(b"\x89PNG")


async def resources_and_prompts(folder):
    async with connect(folder) as client:
        [template] = (await client.list_resource_templates()).resource_templates
        assert template.uri_template == "notes://{name}"
        [note] = (await client.read_resource("notes://todo")).contents
        assert (note.text, note.mime_type) == ("Buy milk", "text/markdown")
        missing = await error_code(client.read_resource("notes://none"))
        assert missing == (-32002 if IS_LEGACY else -32602)

        [prompt] = (await client.list_prompts()).prompts
        assert [(one.name, one.required) for one in prompt.arguments] == [
            ("name", True)
        ]
        [message] = (await client.get_prompt("summarise", {"name": "todo"})).messages
        assert message.content.text.endswith("Buy milk")
        assert await error_code(client.get_prompt("summarise", {})) == -32602

        for reference in (
            types.PromptReference(type="ref/prompt", name="summarise"),
            types.ResourceTemplateReference(type="ref/resource", uri="notes://{name}"),
        ):
            offers = await client.complete(reference, {"name": "name", "value": "to"})
            assert offers.completion.values == ["todo"]


async def subscriptions(folder):
    heard = []

    async def hear(message):
        heard.append(message)

    async def change(client):
        for name in ("plan", "todo"):
            await text(client, "note_append", name=name, words=["more"])

    async with connect(folder, message_handler=hear) as client:
        if IS_LEGACY:
            await client.subscribe_resource("notes://todo")
            await change(client)
            await until(lambda: heard)
            assert heard[0].params.uri == "notes://todo"
            await client.unsubscribe_resource("notes://todo")
        else:
            async with client.listen(resource_subscriptions=["notes://todo"]) as events:
                await change(client)
                assert (await anext(events)).uri == "notes://todo"


async def list_changes(folder):
    heard = set()

    async def hear(message):
        heard.add(message.method)

    async with AsyncExitStack() as stack:
        connection = connect(folder, program=CONFORMANCE, message_handler=hear)
        client = await stack.enter_async_context(connection)
        if not IS_LEGACY:
            listen = client.listen(tools_list_changed=True, prompts_list_changed=True)
            await stack.enter_async_context(listen)
        for kind in ("tool", "prompt"):
            await text(client, f"test_trigger_{kind}_change")
            await until(
                lambda kind=kind: f"notifications/{kind}s/list_changed" in heard
            )
        assert "Hello." in await text(client, "transient_tool")


async def logs_and_progress(folder):
    logs, steps = [], []

    async def log(params):
        logs.append((params.level, params.data))

    async def step(done, total, message):
        steps.append((done, total, message))

    async with connect(folder, logging_callback=log, log_level="debug") as client:
        if IS_LEGACY:
            await client.set_logging_level("debug")
        await text(client, "note_write", name="new", text="")
        await until(lambda: logs)
        assert logs == [("debug", "saved new")]
        await client.call_tool("search", {"phrase": "x"}, progress_callback=step)
        await until(lambda: len(steps) == 3)
        assert sorted(steps) == [(0, 3, "new"), (1, 3, "plan"), (2, 3, "todo")]


async def cancellation(folder):
    async with connect(folder, "--jobs", "1") as client:
        with anyio.CancelScope() as scope:

            async def cancel(*_):
                scope.cancel()

            wait = {"name": "todo", "seconds": 3600}
            await client.call_tool("note_remind", wait, progress_callback=cancel)
        assert scope.cancelled_caught
        # The server runs one call at a time, so this one shows that the first has ended.
        assert "Buy milk" in await text(client, "note_remind", name="todo", seconds=0)


async def questions(folder):
    asked, answers = [], []

    async def answer(_context, params):
        asked.append(params)
        if params.message.startswith("Delete"):
            # A handler that began again would now fail to find this note.
            (folder / "plan.md").unlink()
        return answers.pop()

    def accept(**content):
        answers.append(types.ElicitResult(action="accept", content=content))

    async with connect(folder, elicitation_callback=answer) as client:
        answers.append(types.ElicitResult(action="decline"))
        assert "was kept" in await refusal(client, "note_write", name="todo", text="")
        assert (folder / "todo.md").read_text() == "Buy milk"

        accept(**dict.fromkeys(asked[0].requested_schema["properties"], True))
        await text(client, "note_delete", names=["plan", "todo"])
        assert not any(folder.iterdir())

        accept(title="Trip", tasks=1)
        await text(client, "note_new", name="trip")
        assert (folder / "trip.md").read_text() == "# Trip\n- [ ]\n"
        assert asked[2].requested_schema["required"] == ["title"]
        assert len(asked) == 3


async def sampling_and_roots(folder):
    async def sample(_context, params):
        last_line = params.messages[0].content.text.splitlines()[-1]
        content = types.TextContent(type="text", text=last_line.upper())
        return types.CreateMessageResult(role="assistant", content=content, model="m")

    async def roots(_context):
        return types.ListRootsResult(roots=[types.Root(uri="file:///project")])

    options = {"sampling_callback": sample, "list_roots_callback": roots}
    async with connect(folder, **options) as client:
        assert "BUY MILK" in await text(client, "note_title", name="todo")
        await text(client, "note_link", name="todo")
        assert (folder / "todo.md").read_text() == "Buy milk\n\n<file:///project>\n"


async def search(folder):
    async with connect(folder, "--search") as client:
        names = [tool.name for tool in (await client.list_tools()).tools]
        assert names == ["search_tools", "call_read_only_tool", "call_tool"]
        found = json.loads(await text(client, "search_tools", query="add a line"))
        assert found["tools"][0]["name"] == "note_append"
        call = {"name": "note_append", "arguments": {"name": "todo", "words": ["Tea"]}}
        assert "not read-only" in await refusal(client, "call_read_only_tool", **call)
        await text(client, "call_tool", **call)
        find = {"name": "search", "arguments": {"phrase": "Tea"}}
        assert "todo" in await text(client, "call_read_only_tool", **find)


async def read_only(folder):
    async with connect(folder, "--read-only") as client:
        listed = (await client.list_tools()).tools
        assert {tool.annotations.read_only_hint for tool in listed} == {True}
        write = client.call_tool("note_write", {"name": "new", "text": ""})
        assert await error_code(write) == -32602
        assert not (folder / "new.md").exists()


async def main():
    for step in (
        tools,
        other_content,
        resources_and_prompts,
        subscriptions,
        list_changes,
        logs_and_progress,
        cancellation,
        questions,
        sampling_and_roots,
        search,
        read_only,
    ):
        print(step.__name__, file=sys.stderr)
        with tempfile.TemporaryDirectory() as name, anyio.fail_after(60):
            Path(name, "todo.md").write_text("Buy milk")
            Path(name, "plan.md").write_text("# Plan")
            await step(Path(name))
    print("all steps passed")


anyio.run(main)
