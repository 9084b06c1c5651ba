// The entry of the background courier's bundle.
import { runInBackground } from "../../../src/sessions/courier/background.js";
import { loadCourierPrograms } from "../agent-list.js";

await runInBackground(await loadCourierPrograms());
