// Run by tests/dap. Takes a scenario, heapreel, a recording of Warehouse.java, its printout, and tests/programs.

import { cause, unknownWriter } from "./cause";
import { readStores, type Run } from "./editor";
import { inspect } from "./inspect";
import { tracedWalk, watchedWalk } from "./walk";

const SCENARIOS: Record<string, (run: Run) => Promise<void>> = {
  cause,
  unknownWriter,
  inspect,
  tracedWalk,
  watchedWalk,
};

const [name = "", heapreel, recording, printout, sources] = process.argv.slice(2);
const scenario = SCENARIOS[name];
if (!scenario || !heapreel || !recording || !printout || !sources) throw new Error("bad arguments");
// If the adapter dies, Node has nothing left to wait for, and would exit as if all were well.
process.exitCode = 1;
scenario({ heapreel, recording, sources, stores: readStores(printout) }).then(() => (process.exitCode = 0));
