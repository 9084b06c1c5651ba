import * as z from "zod";
import { isAlive } from "../../../src/base/process.js";
import type { ProgramWays } from "../../../src/sessions/courier/parts.js";
import { plainWays } from "../courier/plain-ways.js";
import { codexRuns } from "./runs.js";
import { withServer } from "./server.js";

const loadedSchema = z.object({ data: z.array(z.string()) });
const threadSchema = z.object({ thread: z.object({ status: z.object({ type: z.string() }) }) });

const plain = plainWays(codexRuns, "its terminal does not use Codex's background server, which is the only way in");

export const codexWays: ProgramWays = {
  ...plain,

  async find(run, seemsBusy, mods) {
    const { home = "", session: threadId, kind } = run;
    if (kind !== "server" && isAlive(run.process ?? "")) return plain.find(run, seemsBusy, mods);
    // A run that has ended may have been opened in a terminal since.
    const status = await withServer(home, async (call) => {
      if (!loadedSchema.parse(await call("thread/loaded/list", {})).data.includes(threadId)) return undefined;
      return threadSchema.parse(await call("thread/read", { threadId })).thread.status.type;
    });
    if (status === undefined || status === "notLoaded") return undefined;
    return {
      isWorking: status === "active",
      async submit(text) {
        const input = [{ type: "text", text, text_elements: [] }];
        const started = await withServer(home, (call) => call("turn/start", { threadId, input }));
        if (started === undefined) throw new Error("Codex's server has ended");
      },
      async interrupt() {
        if (status !== "active") return false;
        await withServer(home, async (call) => {
          await call("turn/interrupt", { threadId, turnId: run.turn });
          // The command that it was running would go on.
          await call("thread/backgroundTerminals/clean", { threadId }).catch(() => undefined);
        });
        return true;
      },
    };
  },
};
