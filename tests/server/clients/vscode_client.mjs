// Drives `lab serve` with the JSON-RPC library that VS Code uses.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { lab, load, passed, untilGone, withGrandchild } from "./common.mjs";

const rpc = load("vscode-jsonrpc/node");

const server = spawn(lab, ["serve"], { stdio: ["pipe", "pipe", "inherit"] });
const connection = rpc.createMessageConnection(server.stdout, server.stdin);
connection.listen();

const hello = { client_name: "test", client_protocol_version: "0.1.0", progress: true };
assert.ok((await connection.sendRequest("initialize", hello)).methods.includes("math/add"));
const { methods } = await connection.sendRequest("list_methods");
assert.equal(methods.find((method) => method.name === "math/add").description, "Add two numbers.");

assert.equal(await connection.sendRequest("math/add", { a: 2, b: 3 }), 5);
assert.deepEqual(await connection.sendRequest("echo", { text: "😀" }), { text: "😀" });
await assert.rejects(connection.sendRequest("math/add", { a: 2 }), {
  code: -32602,
  message: "math/add: missing required param 'b'",
});

const source = new rpc.CancellationTokenSource();
let grandchild;
connection.onUnhandledProgress(({ value }) => {
  grandchild = value.text;
  source.cancel();
});
await assert.rejects(connection.sendRequest("shell", withGrandchild, source.token), { code: -32800 });
await untilGone(grandchild);

assert.equal(await connection.sendRequest("shutdown"), null);
const exit = once(server, "exit");
await connection.sendNotification("exit");
assert.deepEqual(await exit, [0, null]);
connection.dispose();
passed();
