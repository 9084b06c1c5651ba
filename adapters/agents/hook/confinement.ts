// What a hook says about confining a command, and how it has the answer enforced.
import { identify } from "../../../src/base/process.js";
import { confining, noticeOnce, withoutConfinement } from "../../../src/client/confinement.js";
import { type TicketOffice, ticketFor } from "../../../src/client/wrapper.js";
import type { Confining } from "../../../src/protocol/confinement.js";
import type { Answer, CommandRequest } from "../../../src/protocol/posts.js";
import type { Reply } from "./dialect.js";
import type { Handover } from "./handover.js";

/** How an agent's command is put into confinement. */
export interface Wrapping {
  /** The agent's own sandbox is on. sayso does not nest in it, and that is no loss of confinement. */
  hasOwnSandbox?: boolean;
  /** Why this command cannot be wrapped, with the remedy if there is one. */
  obstacle?: string;
  /** The reply under which the command runs as the handover says. Throws if that cannot be arranged. */
  enforce?(reply: Reply, handover: Handover): Reply;
}

const OWN_SANDBOX = "the agent's own sandbox is on, and sayso does not nest in it";

export interface Enforcement {
  /** The fields to post. */
  fields: Confining;
  /** Completes a reply that lets the command run, now or after a "Yes" at the keyboard. */
  enforce(reply: Reply, answer: Answer): Reply;
}

export async function enforcementFor(
  request: CommandRequest & { agent: string },
  wrapping: Wrapping | undefined,
  office: TicketOffice,
  agentPid: () => number,
): Promise<Enforcement> {
  const { stateDir } = office;
  const { obstacle, hasOwnSandbox, enforce } = wrapping ?? {};
  const ofMachine = hasOwnSandbox ? undefined : await confining(stateDir, request);
  const isBlocked = ofMachine?.canConfine && (obstacle !== undefined || !enforce);
  const fields = isBlocked
    ? withoutConfinement(stateDir, request.agent, obstacle)
    : (ofMachine ?? { cannotConfine: OWN_SANDBOX });
  const handoverOf = (answer: Answer): Handover => {
    const [owner, ticket] = [identify(agentPid()), ticketFor(office, request, answer)];
    return { stateDir, owner, request, ticket: ticket && { ...ticket, owner } };
  };
  return {
    fields,
    enforce(reply, answer) {
      if (answer.confined && !fields.canConfine) throw new Error("it may run only confined, which cannot be done here");
      const enforced = enforce?.(reply, handoverOf(answer)) ?? reply;
      const notice = ofMachine && noticeOnce(stateDir, ofMachine);
      return notice ? { ...enforced, stdout: { ...enforced.stdout, systemMessage: `sayso: ${notice}` } } : enforced;
    },
  };
}
