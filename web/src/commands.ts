// The command lines that dig further into the selection.

import { commandLine } from "./command_line";
import { data } from "./data";
import { byId, fill } from "./dom";
import { selectedSpan, show, state } from "./state";
import { epochsIn, statesAround } from "./steps";

export function showCommands(): void {
  show(["selection", "thread"], () => {
    const recording = data.recording.word;
    const [first, last] = epochsIn(selectedSpan());
    const [before, after] = statesAround(selectedSpan());
    const thread = state.thread === null ? null : data.writes.threads[state.thread]?.word;
    const writes = ["writes", recording, "--epoch", `${first}..${last}`, ...(thread ? ["--thread", thread] : [])];
    fill(
      byId("commands"),
      commandLine("Who wrote", ...writes, "--top"),
      before < after && commandLine("What changed", "diff", `${recording}@${before}`, `${recording}@${after}`),
      before + 1 < after &&
        commandLine("What kept growing", "leaks", recording, "--from", `${before}`, "--to", `${after}`),
      commandLine("What the heap held at the end", "histogram", `${recording}@${after}`),
      commandLine("What the threads were doing", "threads", `${recording}@${after}`),
    );
  });
}
