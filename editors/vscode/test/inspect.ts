// Looking at one state, and asking for what cannot be had.

import assert from "node:assert/strict";
import { Editor, lineLabelled, type Run } from "./editor";

async function checkFrames(editor: Editor, run: Run): Promise<void> {
  assert.equal((await editor.threads()).find((each) => each.id === editor.stopped.threadId)?.name, "main");
  const frame = (await editor.stack()).find((each) => each.name === "Warehouse.closeRound");
  assert(frame);
  assert.deepEqual(
    [frame.source?.path, frame.line],
    [`${run.sources}/java/Warehouse.java`, lineLabelled(run, "marks")],
  );
  const locals = await editor.scope(frame, /^Locals$/);
  assert.equal((await editor.values(locals))["round"], "2");
  assert.equal((await editor.values(await editor.scope(frame, /^Statics$/)))["stock"], "42");
  for (const [expression, result] of [
    ["round", "2"],
    ["oldest.id", "0"],
    ["stock", "42"],
  ] as const) {
    assert.equal((await editor.evaluate(expression, { frameId: frame.id })).result, result);
  }
  assert.equal((await editor.ask("dataBreakpointInfo", { variablesReference: locals, name: "round" })).dataId, null);
  assert.match(
    (await editor.ask("dataBreakpointInfo", { frameId: frame.id, name: "oldest.total" })).dataId,
    /0x\w+\.total$/,
  );

  await editor.move("next");
  await assert.rejects(editor.variables(locals), /earlier stop/);
  await assert.rejects(editor.ask("scopes", { frameId: frame.id }), /earlier stop/);
  await assert.rejects(editor.ask("stackTrace", { threadId: 9999 }), /no thread/);
}

async function checkCollections(editor: Editor): Promise<void> {
  const shelves = await editor.evaluate("Warehouse.SHELVES");
  assert.equal(shelves.indexedVariables, 200_000);
  const page = { filter: "indexed", start: 199_998, count: 100 };
  assert.deepEqual(await editor.values(shelves.variablesReference, page), {
    "[199998]": "599994",
    "[199999]": "599997",
  });
  assert.deepEqual(await editor.variables(shelves.variablesReference, { filter: "named" }), []);
  // A client that does not ask by the page gets a way on.
  const more = (await editor.variables(shelves.variablesReference)).at(-1);
  assert.equal(more?.name, "...");
  assert.equal((await editor.values(more.variablesReference))["[1000]"], "3000");

  const prices = await editor.evaluate("Warehouse.PRICES");
  const entries = await editor.variables(prices.variablesReference, { filter: "indexed", start: 4000, count: 2 });
  assert.deepEqual(
    entries.map((each) => [each.name, each.value]),
    [
      ['["item 4000"]', "4000"],
      ['["item 4001"]', "4001"],
    ],
  );
  assert.equal((await editor.evaluate(entries[1]?.evaluateName ?? "")).result, "4001");
  const info = await editor.ask("dataBreakpointInfo", {
    variablesReference: prices.variablesReference,
    name: entries[0]?.name,
  });
  assert.match(info.dataId, /\["item 4000"\]$/);

  const [entry] = await editor.variables((await editor.evaluate("Warehouse.NOTES")).variablesReference);
  assert(entry);
  const [key, value] = await editor.variables(entry.variablesReference);
  assert.equal((await editor.values(key?.variablesReference ?? 0))["id"], "1");
  assert.match(value?.value ?? "", /^"fragile\\[ -~]+"$/);
}

async function checkRefusals(editor: Editor): Promise<void> {
  await assert.rejects(editor.evaluate("Warehouse.stok"), /did you mean stock/);
  await assert.rejects(editor.evaluate("@mark:none"), /no mark/);
  await assert.rejects(editor.byStore("next"), /--trace/);
  assert.equal((await editor.ask("dataBreakpointInfo", { name: "Warehouse.ORDERS[0].totl" })).dataId, null);
  for (const condition of ["id == 3", '== "text"', "<"]) {
    assert.equal((await editor.breakOn({ name: "Warehouse.ORDERS[0].total" }, condition)).verified, false, condition);
  }
  await editor.seek("@3");
  await editor.evaluate("@first", { context: "watch" });
  assert.match(await editor.move("next"), /^state 4 /);
}

/** The recording has no trace and no watch. */
export async function inspect(run: Run): Promise<void> {
  await Editor.with(run, async (editor) => {
    await editor.open("@mark:round 2");
    await checkFrames(editor, run);
    await checkCollections(editor);
    await checkRefusals(editor);
    await editor.seek("@mark:uncaught");
    assert.match(editor.console, /a negative total/);
    assert.match(editor.console, /^[\n -~]+$/);
  });

  await Editor.with(run, async (editor) => {
    const { breakpoints } = await editor.ask("setDataBreakpoints", { breakpoints: [{ dataId: "Warehouse.stock" }] });
    assert.equal(breakpoints[0].verified, false);
    await editor.ask("configurationDone");
    await assert.rejects(editor.launchAt("mark:none"), /no mark/);
    const [changed, stopped] = await Promise.all([
      editor.next("breakpoint"),
      editor.next("stopped"),
      editor.launchAt("3"),
    ]);
    assert.deepEqual(changed.body.breakpoint, { id: breakpoints[0].id, verified: true });
    assert.match(stopped.body.description, /^state 3 /);
  });
}
