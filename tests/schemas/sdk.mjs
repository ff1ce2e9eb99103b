// Puts the schemas and calls that a JSON file lists to the official TypeScript SDK.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import process from "node:process";
import { load, passed } from "../server/clients/common.mjs";

const { Client } = load("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = load("@modelcontextprotocol/sdk/client/stdio.js");
const { AjvJsonSchemaValidator } = load("@modelcontextprotocol/sdk/validation/ajv");

const { tools, verdicts, server, calls } = JSON.parse(readFileSync(process.argv[2], "utf8"));

const validator = new AjvJsonSchemaValidator();
for (const { inputSchema, outputSchema } of tools) {
  validator.getValidator(inputSchema);
  if (outputSchema) validator.getValidator(outputSchema);
}

// JavaScript reads each published pattern as the server reads the author's.
const patterns = validator.getValidator(tools[0].inputSchema);
for (const [params, isValid] of verdicts) {
  assert.equal(patterns(params).valid, isValid, JSON.stringify(params));
}

// Having listed the tools, the client checks each result against its output schema.
const client = new Client({ name: "test", version: "1" });
await client.connect(new StdioClientTransport({ command: server, args: ["serve", "--mcp"] }));
const listed = (await client.listTools()).tools;
for (const [ending, params] of Object.entries(calls)) {
  const { name, outputSchema } = listed.find((tool) => tool.name.endsWith(ending));
  const result = await client.callTool({ name, arguments: params });
  assert.ok(outputSchema && !result.isError, JSON.stringify(result));
}
await client.close();
passed();
