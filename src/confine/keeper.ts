// The keeper: one process for a state directory, which the first wrapper starts and which ends with the last session.
// It is apart from the daemon, so that it works under a hub, and so that a restart of the daemon ends nothing.
import { closeSync } from "node:fs";
import { runErrands } from "./network/errands.js";
import { probe } from "./probe.js";
import { serve } from "./serve.js";

const [job, stateDir = "", machine = ""] = process.argv.slice(2);
if (job === "probe") {
  console.log(JSON.stringify(await probe(stateDir, machine)));
} else if (job === "errands") {
  runErrands();
} else {
  await serve(stateDir);
  // The wrapper that started it waits for the end of this pipe.
  closeSync(1);
}
