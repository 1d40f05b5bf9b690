// Drives `jvmscope dap` with VS Code's own client: through a crash core for test_dap.py, or
// through a launched JVM for test_dap_launch.py.
"use strict";

const assert = require("assert/strict");
const { DebugClient } = require("@vscode/debugadapter-testsupport");

const given = JSON.parse(process.argv[2]);
const STEPS = { step: "stepInRequest", next: "nextRequest", finish: "stepOutRequest" };
const PATIENCE_MS = 120_000;

async function children(client, parent, page) {
  const { variablesReference } = parent;
  const { body } = await client.variablesRequest({ variablesReference, ...page });
  return Object.fromEntries(body.variables.map((variable) => [variable.name, variable]));
}

async function browse(client, { core, sources, line }) {
  const [, , stopped] = await Promise.all([
    client.configurationSequence(),
    client.launch({ core, sourcePaths: [sources] }),
    client.waitForEvent("stopped"),
  ]);
  const { threadId, reason } = stopped.body;
  assert.equal(reason, "exception");
  const { threads } = (await client.threadsRequest()).body;
  assert.equal(threads.find((thread) => thread.id === threadId).name, "worker");
  assert.equal((await client.exceptionInfoRequest({ threadId })).body.exceptionId, "SIGSEGV");

  const { stackFrames } = (await client.stackTraceRequest({ threadId, levels: 20 })).body;
  assert.equal(stackFrames[0].name, "store");
  const frame = stackFrames.find(({ name }) => name.startsWith("Browsed.handle("));
  assert.deepEqual([frame.source.path, frame.line], [`${sources}/Browsed.java`, line]);

  const { scopes } = (await client.scopesRequest({ frameId: frame.id })).body;
  const { quantity, note, order } = await children(client, scopes[0]);
  assert.deepEqual([quantity.value, note.value], ["42", '"rush"']);
  const { customer, squares } = await children(client, order);
  assert.equal(customer.value, '"Zoë"');
  const page = await children(client, squares, { filter: "indexed", start: 300, count: 2 });
  assert.deepEqual(Object.values(page).map(({ value }) => value), ["90000", "90601"]);
  const square = await client.evaluateRequest({ expression: "order.squares[12]", frameId: frame.id });
  assert.equal(square.body.result, "144");
  await assert.rejects(client.nextRequest({ threadId }), /cannot be stepped/);
}

async function walk(client, { launch, start, tour, output }) {
  let written = "";
  client.on("output", ({ body }) => (written += body.category === "stdout" ? body.output : ""));
  const hit = client.waitForEvent("stopped");
  await client.hitBreakpoint(launch, { ...start, verified: false }, start, {});
  const { threadId } = (await hit).body;
  for (const [command, place] of tour) {
    await Promise.all([
      client.assertStoppedLocation("step", place),
      client[STEPS[command]]({ threadId }),
    ]);
  }
  const [exited] = await Promise.all([
    client.waitForEvent("exited"),
    client.continueRequest({ threadId }),
  ]);
  assert.equal(exited.body.exitCode, 0);
  assert.ok(written.endsWith(output), written);
}

async function main() {
  const client = new DebugClient(given.jvmscope, "dap", "jvmscope");
  client.defaultTimeout = PATIENCE_MS;
  await client.start();
  try {
    await (given.core ? browse : walk)(client, given);
  } finally {
    await client.stop();
  }
}

// The client leaves a timer running for each event that it has waited for.
main().then(() => process.exit(0));
