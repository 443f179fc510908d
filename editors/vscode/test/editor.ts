// What an editor does, through the client that VS Code's makers give for testing adapters.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { DebugClient } from "@vscode/debugadapter-testsupport";
import type { DebugProtocol as Dap } from "@vscode/debugprotocol";

/** A store, as Warehouse.java printed it. */
export interface Truth {
  order: number;
  value: number;
  old: number;
  line: number;
  thread: string;
}

export interface Run {
  heapreel: string;
  recording: string;
  sources: string;
  stores: Truth[];
}

export function readStores(printout: string): Truth[] {
  return readFileSync(printout, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

export function ask(run: Run, command: string, ...operands: string[]): any {
  return JSON.parse(execFileSync(run.heapreel, [command, run.recording, ...operands, "--json"], { encoding: "utf8" }));
}

export function lineLabelled(run: Run, label: string): number {
  const lines = readFileSync(`${run.sources}/java/Warehouse.java`, "utf8").split("\n");
  return lines.findIndex((line) => line.endsWith(`// ${label}`)) + 1;
}

/** Whole numbers below a bound, the same for each seed. */
export function seeded(seed: number): (bound: number) => number {
  return (bound) => (seed = (seed * 48271) % 0x7fffffff) % bound;
}

export class Editor extends DebugClient {
  stopped!: Dap.StoppedEvent["body"];
  /** What the console has shown since the last move. */
  console = "";
  requests = 0;

  constructor(private run: Run) {
    super(run.heapreel, "dap", "heapreel");
    this.on("output", (event: Dap.OutputEvent) => (this.console += event.body.output));
  }

  /** Runs `use` with an editor that has been through `initialize`. */
  static async with(run: Run, use: (editor: Editor) => Promise<void>): Promise<void> {
    const editor = new Editor(run);
    await editor.start();
    try {
      await Promise.all([editor.next("initialized"), editor.initializeRequest()]);
      await use(editor);
    } finally {
      await editor.stop();
    }
  }

  // Unlike waitForEvent(), this has no deadline.
  next(event: string): Promise<Dap.Event> {
    return new Promise((resolve) => this.once(event, resolve));
  }

  async ask<Response extends Dap.Response>(command: string, args: object = {}): Promise<Response["body"]> {
    ++this.requests;
    return (await this.send(command, args)).body;
  }

  async launchAt(at?: string): Promise<void> {
    await this.ask("launch", { recording: this.run.recording, sourcePaths: [this.run.sources], at });
  }

  async open(at?: string): Promise<void> {
    await this.launchAt(at);
    await this.move("configurationDone");
  }

  /** Gives the stop's description. */
  async move(command: string, args: object = {}): Promise<string> {
    this.console = "";
    const [event] = await Promise.all([
      this.next("stopped"),
      this.ask(command, { threadId: this.stopped?.threadId, ...args }),
    ]);
    this.stopped = event.body;
    return event.body.description;
  }

  byStore(command: "next" | "stepBack"): Promise<string> {
    return this.move(command, { granularity: "instruction" });
  }

  seek(time: string): Promise<string> {
    return this.move("evaluate", { expression: time, context: "repl" });
  }

  evaluate(expression: string, more: object = {}): Promise<Dap.EvaluateResponse["body"]> {
    return this.ask<Dap.EvaluateResponse>("evaluate", { expression, ...more });
  }

  async threads(): Promise<Dap.Thread[]> {
    return (await this.ask<Dap.ThreadsResponse>("threads")).threads;
  }

  async stack(): Promise<[Dap.StackFrame, ...Dap.StackFrame[]]> {
    const { stackFrames } = await this.ask<Dap.StackTraceResponse>("stackTrace", { threadId: this.stopped.threadId });
    assert(stackFrames[0]);
    return [stackFrames[0], ...stackFrames.slice(1)];
  }

  async variables(variablesReference: number, page: object = {}): Promise<Dap.Variable[]> {
    return (await this.ask<Dap.VariablesResponse>("variables", { variablesReference, ...page })).variables;
  }

  async values(variablesReference: number, page: object = {}): Promise<Record<string, string>> {
    return Object.fromEntries((await this.variables(variablesReference, page)).map((each) => [each.name, each.value]));
  }

  async scope(frame: Dap.StackFrame, name: RegExp): Promise<number> {
    const { scopes } = await this.ask<Dap.ScopesResponse>("scopes", { frameId: frame.id });
    const found = scopes.find((each) => name.test(each.name));
    assert(found, `no scope ${name} in ${scopes.map((each) => each.name)}`);
    return found.variablesReference;
  }

  async breakOn(variable: Dap.DataBreakpointInfoArguments, condition?: string): Promise<Dap.Breakpoint> {
    const { dataId, description } = await this.ask<Dap.DataBreakpointInfoResponse>("dataBreakpointInfo", variable);
    assert(dataId, description);
    const { breakpoints } = await this.ask<Dap.SetDataBreakpointsResponse>("setDataBreakpoints", {
      breakpoints: [{ dataId, condition }],
    });
    assert(breakpoints[0]);
    return breakpoints[0];
  }

  /** Checks that the stop is at that store, and shows it as the program saw it. */
  async isAt(store: Truth | undefined): Promise<void> {
    assert(store);
    const [top] = await this.stack();
    const shown = await this.values(await this.scope(top, /^Store \(this instant\)$/));
    const thread = (await this.threads()).find((each) => each.id === this.stopped.threadId)?.name;
    assert.deepEqual(
      { order: store.order, value: Number(shown["total"]), old: Number(shown["(was)"]), line: top.line, thread },
      store,
    );
    const object = await this.values(await this.scope(top, /^Object \(state \d+\)$/));
    assert.equal(Number(object["id"]), store.order);
  }
}
