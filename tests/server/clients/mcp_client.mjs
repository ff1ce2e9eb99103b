// Drives `lab serve --mcp` with the official TypeScript client.

import assert from "node:assert/strict";
import { lab, load, passed, untilGone, withGrandchild } from "./common.mjs";

const { Client } = load("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = load("@modelcontextprotocol/sdk/client/stdio.js");

const client = new Client({ name: "test", version: "1" });
await client.connect(new StdioClientTransport({ command: lab, args: ["serve", "--mcp"] }));
const call = (name, params, options) => client.callTool({ name, arguments: params }, undefined, options);

// Having listed the tools, the client checks each result against its output schema.
const { tools } = await client.listTools();
assert.equal(tools.find((tool) => tool.name === "math_add").annotations.readOnlyHint, true);
await client.ping();

assert.deepEqual((await call("math_add", { a: 2, b: 3 })).structuredContent, { result: 5 });
const tree = { t: "C", a: { t: "B", a: 1 }, b: null };
assert.deepEqual((await call("shape_internal", tree)).structuredContent, tree);
const tuple = await call("shape_containers", { b: [1, "x"], e: [true, false] });
assert.deepEqual(tuple.structuredContent.b, [1, "x"]);

const refused = await call("math_add", { a: 2 });
assert.equal(refused.isError, true);
assert.match(refused.content[0].text, /missing required param 'b'/);
await assert.rejects(call("unknown", {}), { code: -32602 });

const abort = new globalThis.AbortController();
const onprogress = ({ message }) => abort.abort(message);
await assert.rejects(call("shell", withGrandchild, { onprogress, signal: abort.signal }));
assert.match(abort.signal.reason, /^\d+\n$/);
await untilGone(abort.signal.reason);

assert.deepEqual((await call("count", {})).structuredContent, { result: 3 });
await client.close();
passed();
