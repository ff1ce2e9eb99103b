// Uses each feature of MCP with the official TypeScript client.
// `conformance` stands in for `notes` where a notebook has no use for a feature.

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { tmpdir } from "node:os";
import process from "node:process";
import { createInterface } from "node:readline";
import { URL } from "node:url";
import { load, passed } from "./common.mjs";

const { Client, StreamableHTTPClientTransport } = load("@modelcontextprotocol/client");
const { StdioClientTransport } = load("@modelcontextprotocol/client/stdio");
const { TasksClientExtension } = load("@modelcontextprotocol/client/ext/tasks");

const [notes, conformance, transport, mode, version] = process.argv.slice(2);
const isLegacy = mode === "legacy";
const token = "a-token-for-this-test-alone";

// What belongs to the step that is running.
let folder, client, server;
process.on("exit", () => server?.kill());

async function open(command, flags, onStream) {
  const env = { NOTES_DIR: folder, WSP_TOKEN: token };
  if (transport === "stdio") return new StdioClientTransport({ command, args: ["serve", "--mcp", ...flags], env });
  server = spawn(command, ["serve", "--http", "127.0.0.1:0", ...flags], { env, stdio: ["ignore", "ignore", "pipe"] });
  const [line] = await once(createInterface(server.stderr), "line");
  const requestInit = { headers: { Authorization: `Bearer ${token}` } };
  const fetch = async (url, request) => {
    const response = await globalThis.fetch(url, request);
    if (request.method === "GET") onStream();
    return response;
  };
  return new StreamableHTTPClientTransport(new URL("/mcp", line.match(/http:\S+/)[0]), { requestInit, fetch });
}

async function connect({ program = notes, flags = [], ...options } = {}) {
  client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode }, ...options });
  let onStream;
  const stream = new Promise((resolve) => (onStream = resolve));
  await client.connect(await open(program, flags, onStream));
  // Notifications are lost until the client has opened its stream.
  if (isLegacy && transport === "http") await stream;
  assert.equal(client.getNegotiatedProtocolVersion(), version);
}

const call = (name, params = {}, options) => client.callTool({ name, arguments: params }, options);
const note = (name) => fs.readFileSync(`${folder}/${name}.md`, "utf8");
const decoded = (data) => Buffer.from(data, "base64").toString("latin1");

async function text(name, params, isError = false) {
  const result = await call(name, params);
  assert.equal(result.isError ?? false, isError, JSON.stringify(result));
  return result.content[0]?.text;
}

const refusal = (name, params) => text(name, params, true);
const next = (method) => new Promise((resolve) => client.setNotificationHandler(method, resolve));

const steps = {
  async tools() {
    await connect();
    assert.equal(client.getServerVersion().name, "notes");
    assert.equal(client.getInstructions(), "Notes are Markdown.");
    const tools = Object.fromEntries((await client.listTools()).tools.map((tool) => [tool.name, tool]));
    assert.equal(tools.note_write.title, "Write a note");
    assert.ok(tools.note_delete.annotations.destructiveHint && tools.note_delete.annotations.idempotentHint);
    assert.ok(tools.search.annotations.readOnlyHint);

    const matches = [{ note: "todo", line: 1, text: "Buy milk" }];
    const found = await call("search", { phrase: "milk" });
    assert.deepEqual(found.structuredContent, isLegacy ? { result: matches } : matches);
    assert.match(await refusal("search"), /phrase/);
    const [chart] = (await call("chart")).content;
    assert.deepEqual([chart.type, chart.mimeType], ["image", "image/svg+xml"]);
    assert.match(decoded(chart.data), /^<svg/);
  },

  async otherContent() {
    await connect({ program: conformance });
    const { content } = await call("test_multiple_content_types");
    assert.deepEqual(content.map((part) => part.type), ["text", "image", "resource"]);
    assert.match(decoded((await call("test_audio_content")).content[0].data), /^RIFF/);
    const uri = "test://static-binary";
    assert.ok((await client.listResources()).resources.some((resource) => resource.uri === uri));
    assert.match(decoded((await client.readResource({ uri })).contents[0].blob), /^.PNG/);
  },

  async resourcesAndPrompts() {
    await connect();
    const [{ uriTemplate }] = (await client.listResourceTemplates()).resourceTemplates;
    assert.equal(uriTemplate, "notes://{name}");
    const { contents } = await client.readResource({ uri: "notes://todo" });
    assert.deepEqual(contents, [{ uri: "notes://todo", mimeType: "text/markdown", text: "Buy milk" }]);
    await assert.rejects(client.readResource({ uri: "notes://none" }), /no note is called 'none'/);

    const [{ name, arguments: [argument] }] = (await client.listPrompts()).prompts;
    assert.deepEqual([name, argument.name, argument.required], ["summarise", "name", true]);
    const { messages } = await client.getPrompt({ name, arguments: { name: "todo" } });
    assert.match(messages[0].content.text, /Buy milk$/);
    await assert.rejects(client.getPrompt({ name }), { code: -32602 });

    for (const ref of [{ type: "ref/prompt", name }, { type: "ref/resource", uri: uriTemplate }]) {
      const { completion } = await client.complete({ ref, argument: { name: "name", value: "to" } });
      assert.deepEqual(completion.values, ["todo"]);
    }
  },

  async subscriptions() {
    await connect();
    const [uri, update] = ["notes://todo", next("notifications/resources/updated")];
    const watch = await (isLegacy ? client.subscribeResource({ uri }) : client.listen({ resourceSubscriptions: [uri] }));
    for (const name of ["plan", "todo"]) await text("note_append", { name, words: ["more"] });
    assert.equal((await update).params.uri, uri);
    await (isLegacy ? client.unsubscribeResource({ uri }) : watch.close());
  },

  async listChanges() {
    await connect({ program: conformance });
    if (!isLegacy) await client.listen({ toolsListChanged: true, promptsListChanged: true });
    for (const kind of ["tool", "prompt"]) {
      await Promise.all([next(`notifications/${kind}s/list_changed`), text(`test_trigger_${kind}_change`)]);
    }
    assert.match(await text("transient_tool"), /Hello/);
  },

  async logs() {
    await connect();
    const log = next("notifications/message");
    if (isLegacy) await client.setLoggingLevel("debug");
    const _meta = isLegacy ? {} : { "io.modelcontextprotocol/logLevel": "debug" };
    await client.callTool({ name: "note_write", arguments: { name: "new", text: "" }, _meta });
    const { level, data } = (await log).params;
    assert.deepEqual([level, data], ["debug", "saved new"]);
  },

  async progressAndCancellation() {
    await connect({ flags: ["--jobs", "1"] });
    const [abort, reports] = [new globalThis.AbortController(), []];
    const onprogress = ({ progress, total, message }) => {
      reports.push([progress, total, message]);
      abort.abort();
    };
    await assert.rejects(call("note_remind", { name: "todo", seconds: 3600 }, { onprogress, signal: abort.signal }));
    assert.deepEqual(reports, [[0, 3600, "waiting"]]);
    // The server runs one call at a time, so this one shows that the first has ended.
    assert.match(await text("note_remind", { name: "todo", seconds: 0 }), /Buy milk/);
  },

  async questions() {
    await connect({ capabilities: { elicitation: { form: {} } } });
    const asked = [];
    let answer = { action: "decline" };
    client.setRequestHandler("elicitation/create", ({ params }) => {
      asked.push(params.requestedSchema);
      // A handler that began again would now fail to find this note.
      if (params.message.startsWith("Delete")) fs.rmSync(`${folder}/plan.md`);
      return answer;
    });
    assert.match(await refusal("note_write", { name: "todo", text: "" }), /was kept/);
    assert.equal(note("todo"), "Buy milk");

    answer = { action: "accept", content: Object.fromEntries(Object.keys(asked[0].properties).map((key) => [key, true])) };
    await text("note_delete", { names: ["plan", "todo"] });
    assert.deepEqual(fs.readdirSync(folder), []);

    answer = { action: "accept", content: { title: "Trip", tasks: 1 } };
    await text("note_new", { name: "trip" });
    assert.equal(note("trip"), "# Trip\n- [ ]\n");
    assert.deepEqual([asked.length, asked[2].required], [3, ["title"]]);
  },

  async samplingAndRoots() {
    await connect({ capabilities: { sampling: {}, roots: {} } });
    client.setRequestHandler("sampling/createMessage", ({ params }) => {
      const text = params.messages[0].content.text.split("\n").at(-1).toUpperCase();
      return { role: "assistant", model: "m", content: { type: "text", text } };
    });
    client.setRequestHandler("roots/list", () => ({ roots: [{ uri: "file:///project" }] }));
    assert.match(await text("note_title", { name: "todo" }), /BUY MILK/);
    await text("note_link", { name: "todo" });
    assert.equal(note("todo"), "Buy milk\n\n<file:///project>\n");
  },

  async tasks() {
    const tasks = new TasksClientExtension();
    await connect({ extensions: [tasks] });
    const remind = (seconds) => tasks.callTool({ name: "note_remind", arguments: { name: "todo", seconds } });
    const end = ({ task }) => tasks.waitFor(task.taskId, { pollIntervalMs: 10 });
    const soon = await remind(0);
    if (isLegacy) return assert.match(soon.result.content[0].text, /Buy milk/);
    assert.match((await end(soon)).result.content[0].text, /Buy milk/);

    const late = await remind(3600);
    assert.equal((await tasks.get(late.task.taskId)).status, "working");
    await tasks.cancel(late.task.taskId);
    assert.equal((await end(late)).status, "cancelled");
  },

  async search() {
    await connect({ flags: ["--search"] });
    const { tools } = await client.listTools();
    assert.deepEqual(tools.map((tool) => tool.name), ["search_tools", "call_read_only_tool", "call_tool"]);
    const [{ name }] = JSON.parse(await text("search_tools", { query: "add a line" })).tools;
    const append = { name, arguments: { name: "todo", words: ["Tea"] } };
    assert.match(await refusal("call_read_only_tool", append), /not read-only/);
    await text("call_tool", append);
    assert.match(await text("call_read_only_tool", { name: "search", arguments: { phrase: "Tea" } }), /todo/);
  },

  async readOnly() {
    await connect({ flags: ["--read-only"] });
    const { tools } = await client.listTools();
    assert.ok(tools.length && tools.every((tool) => tool.annotations.readOnlyHint));
    await assert.rejects(call("note_write", { name: "new", text: "" }), { code: -32602 });
    assert.ok(!fs.existsSync(`${folder}/new.md`));
  },
};

for (const [name, step] of Object.entries(steps)) {
  process.stderr.write(`${name}\n`);
  folder = fs.mkdtempSync(`${tmpdir()}/notes-`);
  fs.writeFileSync(`${folder}/todo.md`, "Buy milk");
  fs.writeFileSync(`${folder}/plan.md`, "# Plan");
  try {
    await step();
  } finally {
    await client.close();
    server?.kill();
    fs.rmSync(folder, { recursive: true });
  }
}
passed();
