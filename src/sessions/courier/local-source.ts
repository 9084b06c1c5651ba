// The errands of the daemon's own machine.
import { isAlive } from "../../base/process.js";
import type { Routing } from "../../config/routing.js";
import type { Ledger } from "../../ledger/ledger.js";
import type { DeliveryLoop } from "../delivery-loop.js";
import type { Errands } from "../errands.js";
import type { Replies } from "../replies.js";
import type { Sessions } from "../reports.js";
import type { CommandSetting } from "../waking/command.js";
import type { ErrandSource } from "./parts.js";

interface LocalParts {
  errands: Pick<Errands, "finishDiff">;
  replies: Pick<Replies, "take" | "find" | "report">;
  sessions: Pick<Sessions, "report">;
  resumer: Pick<DeliveryLoop, "isDeliveringTo">;
  ledger: Pick<Ledger, "read">;
  routing: Routing;
  setting: CommandSetting;
}

export function localSource({
  errands,
  replies,
  sessions,
  resumer,
  ledger,
  routing,
  setting,
}: LocalParts): ErrandSource {
  return {
    isHub: false,
    async take({ agent, session }) {
      return (await replies.take({ agent, session })).map(({ id, text, by }) => ({ id, text, from: by.name }));
    },
    reportReply: async (id, report) => replies.report(await replies.find(id, undefined), report),
    reportSession: ({ agent = "main", ...report }) => sessions.report({ agent, ...report }),
    answerDiff: async (id, result) => errands.finishDiff(id, undefined, result),
    async meansFor({ agent, session }) {
      const resume = routing.resume(agent);
      return resume && { resume, setting, cwd: (await ledger.read.sessions.get({ agent, session }))?.cwd };
    },
    async isResuming({ agent, session }) {
      if (resumer.isDeliveringTo(agent, session)) return true;
      // A command can outlive the daemon that started it.
      const running = await ledger.read.continuations.running(agent, session);
      return running.some(({ runner }) => runner !== null && isAlive(runner));
    },
  };
}
