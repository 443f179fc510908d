// Seeded walks through time, held to the program's printout and to `history`.

import assert from "node:assert/strict";
import { ask, Editor, lineLabelled, type Run, seeded, type Truth } from "./editor";

const SEEDS = [1, 2, 3];

async function walkByStore(editor: Editor, stores: Truth[], seed: number): Promise<void> {
  const random = seeded(seed);
  const ids = new Map<string, number | undefined>();
  await editor.seek("@last");
  let position = stores.length;
  for (let leg = 0; leg < 6; ++leg) {
    const back = 1 + random(Math.min(position, 40));
    const seen = [];
    for (let step = 0; step < back; ++step) {
      seen.push(await editor.byStore("stepBack"));
      const store = stores[--position];
      await editor.isAt(store);
      if (store && !ids.has(store.thread)) ids.set(store.thread, editor.stopped.threadId);
      assert.equal(editor.stopped.threadId, ids.get(store?.thread ?? ""));
    }
    for (let step = random(back); step > 0; --step) {
      seen.pop();
      assert.equal(await editor.byStore("next"), seen.at(-1));
      await editor.isAt(stores[++position]);
    }
    if (position === 0) break;
  }
}

async function walkByState(editor: Editor, run: Run, seed: number): Promise<void> {
  const random = seeded(seed);
  const last: number = ask(run, "epochs").at(-1).epoch;
  let epoch = random(last);
  await editor.seek(`@${epoch}`);
  for (let step = 0; step < 30; ++step) {
    const isBack = random(2) === 0;
    epoch = Math.max(0, Math.min(last, epoch + (isBack ? -1 : 1)));
    assert.match(await editor.move(isBack ? "stepBack" : "next"), new RegExp(`^state ${epoch} `));
  }
}

/** Goes through the hits backwards, and then forwards. */
async function visitHits(editor: Editor, hits: Truth[]): Promise<void> {
  assert(hits.length > 0);
  await editor.seek("@last");
  for (const hit of hits.toReversed()) {
    await editor.move("reverseContinue");
    await editor.isAt(hit);
  }
  for (const hit of hits.slice(1)) {
    await editor.move("continue");
    await editor.isAt(hit);
  }
  assert.match(await editor.move("continue"), /the last$/);
  assert.equal(editor.stopped.hitBreakpointIds, undefined);
}

const changes = (store: Truth) => store.value !== store.old;

/** The recording traces every order's total. */
export function tracedWalk(run: Run): Promise<void> {
  const logged = ask(run, "history", "Warehouse.Order.total").filter((entry: any) => entry.source === "trace");
  assert.deepEqual(
    logged.map((entry: any) => entry.value),
    run.stores.map((store) => store.value),
  );
  return Editor.with(run, async (editor) => {
    await editor.open();
    for (const seed of SEEDS) {
      await walkByStore(editor, run.stores, seed);
      await walkByState(editor, run, seed);
    }

    await editor.seek("@first");
    const totals = new Map<number, number>();
    for (const store of run.stores) {
      await editor.byStore("next");
      totals.set(store.order, store.value);
      // Each value is either that of the instant, or says that it is not.
      for (const [order, total] of totals) {
        const { result } = await editor.evaluate(`Warehouse.ORDERS[${order}].total`, { context: "watch" });
        if (order === store.order || !/ \(state \d+\)$/.test(result)) assert.equal(result, String(total));
      }
    }
    assert.match(await editor.byStore("next"), /the last$/);

    for (const order of [0, 3]) {
      await editor.seek("@mark:round 6");
      const { variablesReference } = await editor.evaluate(`Warehouse.ORDERS[${order}]`);
      await editor.breakOn({ variablesReference, name: "total" });
      await visitHits(
        editor,
        run.stores.filter((store) => store.order === order && changes(store)),
      );
    }
    await editor.breakOn({ name: "Warehouse.Order.total" }, "Warehouse.Order.total >= 6");
    await visitHits(
      editor,
      run.stores.filter((store) => store.value >= 6 && changes(store)),
    );
    await editor.ask("setDataBreakpoints", { breakpoints: [] });

    await editor.ask("setFunctionBreakpoints", { breakpoints: [{ name: "Warehouse.ORDERS[1].total != 2" }] });
    await visitHits(
      editor,
      run.stores.filter((store) => store.order === 1 && store.value !== 2 && changes(store)),
    );
    await editor.ask("setFunctionBreakpoints", { breakpoints: [] });

    const line = lineLabelled(run, "discounts");
    const { breakpoints } = await editor.ask("setBreakpoints", {
      source: { path: `${run.sources}/java/Warehouse.java` },
      breakpoints: [{ line }, { line: lineLabelled(run, "throws") }],
    });
    assert.deepEqual([breakpoints[0].verified, breakpoints[1].verified], [true, false]);
    assert.match(breakpoints[1].message, /--trace/);
    await visitHits(
      editor,
      run.stores.filter((store) => store.line === line),
    );
  });
}

/** The recording watches the total of order 3. */
export function watchedWalk(run: Run): Promise<void> {
  const stores = run.stores.filter((store) => store.order === 3);
  return Editor.with(run, async (editor) => {
    await editor.open();
    for (const seed of SEEDS) await walkByStore(editor, stores, seed);
    await editor.breakOn({ name: "Warehouse.ORDERS[3].total" });
    await visitHits(editor, stores.filter(changes));
  });
}
