// The entry of the background courier's bundle.
import { runInBackground } from "../../../src/sessions/courier/background.js";
import { COURIER_PROGRAMS } from "./programs.js";

await runInBackground(COURIER_PROGRAMS);
