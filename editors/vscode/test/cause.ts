// From an uncaught exception back to the store that caused it.

import assert from "node:assert/strict";
import { Editor, lineLabelled, type Run } from "./editor";

export function cause(run: Run): Promise<void> {
  const bad = run.stores.find((store) => store.value < 0);
  assert(bad);
  return Editor.with(run, async (editor) => {
    await editor.launchAt();
    editor.requests = 0;
    await editor.move("configurationDone");
    const opening = editor.stopped;
    await editor.breakOn({ name: `Warehouse.ORDERS[${bad.order}].total` });
    await editor.move("reverseContinue");
    const [top] = await editor.stack();
    assert.equal(editor.requests, 5);
    assert.equal(opening.reason, "exception");
    assert.equal(editor.stopped.reason, "data breakpoint");
    assert.deepEqual([top.source?.path, top.line], [`${run.sources}/java/Warehouse.java`, bad.line]);
    await editor.isAt(bad);

    await editor.seek("@mark:uncaught");
    assert.equal(editor.stopped.threadId, opening.threadId);
    const [thrower] = await editor.stack();
    assert.deepEqual([thrower.name, thrower.line], ["Warehouse.ship (unwound)", lineLabelled(run, "throws")]);
    assert.match(
      (await editor.values(await editor.scope(thrower, /^Exception$/)))["exception"] ?? "",
      /: a negative total/,
    );
    const exception = await editor.ask("exceptionInfo", { threadId: opening.threadId });
    assert.equal(exception.exceptionId, "java.lang.IllegalStateException");

    await assert.rejects(editor.evaluate("this", { frameId: thrower.id }), /no variable of this frame/);

    // The same by the mouse, and for every instance.
    const order = await editor.evaluate(`ORDERS[${bad.order}]`, { frameId: thrower.id });
    await editor.breakOn({ variablesReference: order.variablesReference, name: "total" }, "total < 0");
    await editor.move("reverseContinue");
    await editor.isAt(bad);
    await editor.seek("@first");
    await editor.breakOn({ name: "Warehouse.Order.total" }, "< 0");
    await editor.move("continue");
    await editor.isAt(bad);
  });
}

/** The recording traces `Warehouse.stock`, which only reflection changes once the program is under way, and `label`. */
export function unknownWriter(run: Run): Promise<void> {
  return Editor.with(run, async (editor) => {
    await editor.open("mark:round 9");
    await editor.breakOn({ name: "Warehouse.stock" });
    assert.match(await editor.move("reverseContinue"), /stock = 41\b.*writer unknown.*\(mark round 5\)/);
    assert.match(editor.console, /not the writer's/);
    const [top] = await editor.stack();
    await assert.rejects(editor.scope(top, /^Store/));
    assert.match(await editor.move("stepBack"), /\(mark round 4\)/);
    assert.equal((await editor.evaluate("Warehouse.stock")).result, "42");

    // The state that the debugger is at may be the one that shows the change.
    await editor.seek("@mark:round 5");
    assert.match(await editor.move("reverseContinue"), /stock = 41\b.*writer unknown/);
    assert.match(await editor.move("reverseContinue"), /stock = 42 \(was 0\)$/);

    await editor.breakOn({ name: "Warehouse.label" }, `== "${" ".repeat(280)}another"`);
    assert.match(await editor.move("continue"), /^perhaps: label = /);
    await editor.breakOn({ name: "Warehouse.label" }, 'label == "short"');
    assert.match(await editor.move("continue"), /^label = "short"/);
  });
}
