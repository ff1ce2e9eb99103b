// What the Node.js clients share.

import { spawnSync } from "node:child_process";
import { createRequire } from "node:module";
import process from "node:process";
import { setTimeout } from "node:timers";
import { setTimeout as sleep } from "node:timers/promises";

export const lab = process.argv[2];
export const load = createRequire(`${process.env.PACKAGES}/`);
export const withGrandchild = { script: "sleep 600 & echo $!; wait" };

setTimeout(() => {
  throw new Error("the run has hung");
}, 120_000).unref();

export async function untilGone(pid) {
  const state = () => spawnSync("ps", ["-o", "stat=", "-p", pid.trim()]).stdout.toString().trim();
  while (/^[^Z]/.test(state())) await sleep(10);
}

export function passed() {
  process.stdout.write("all steps passed\n");
}
