// What a hook says about confining a command, and how it has the answer enforced.
import { identify } from "../../../src/base/process.js";
import { confining, noticeOnce, withoutConfinement } from "../../../src/client/confinement.js";
import { type TicketOffice, ticketFor } from "../../../src/client/wrapper.js";
import type { Confining } from "../../../src/protocol/confinement.js";
import type { Answer, CommandRequest } from "../../../src/protocol/posts.js";
import type { Reply, Wrapping, WrappingLimits } from "./dialect.js";
import type { Handover } from "./handover.js";

const OWN_SANDBOX = "the agent's own sandbox is on, and sayso does not nest in it";

type AgentCommand = CommandRequest & { agent: string };

/** One command, from its post to the answer that lets it run. */
export class Enforcement {
  private constructor(
    private readonly request: AgentCommand,
    private readonly office: TicketOffice,
    /** The fields to post. */
    readonly fields: Confining,
    private readonly ofMachine: Confining = {},
  ) {}

  static async of(request: AgentCommand, limits: WrappingLimits, office: TicketOffice): Promise<Enforcement> {
    const cannotConfine = limits.hasOwnSandbox ? OWN_SANDBOX : limits.exemption;
    if (cannotConfine) return new Enforcement(request, office, { cannotConfine });
    const ofMachine = await confining(office.stateDir, request);
    const isBlocked = ofMachine.canConfine && limits.obstacle !== undefined;
    const fields = isBlocked ? withoutConfinement(office.stateDir, request.agent, limits.obstacle) : ofMachine;
    return new Enforcement(request, office, fields, ofMachine);
  }

  /** For an answer that lets the command run, now or after a "Yes" at the keyboard. `pid` is the agent's process. */
  handover(answer: Answer, pid: number): Handover {
    const { request, office, fields } = this;
    if (answer.confined && !fields.canConfine) throw new Error("it may run only confined, which cannot be done here");
    const [owner, ticket] = [identify(pid), ticketFor(office, request, answer)];
    return { stateDir: office.stateDir, owner, request, ticket: ticket && { ...ticket, owner } };
  }

  /** What to tell the person, the first time that this machine is found unable to confine. */
  notice(): string | undefined {
    const notice = noticeOnce(this.office.stateDir, this.ofMachine);
    return notice && `sayso: ${notice}`;
  }

  /** The hook's reply to such an answer. A `systemMessage` is for the person. */
  reply(reply: Reply, answer: Answer, { enforce }: Wrapping, pid: number): Reply {
    const handover = this.handover(answer, pid);
    if (handover.ticket && !enforce) throw new Error("it may run only confined, which this agent cannot do");
    const enforced = enforce?.(reply, handover) ?? reply;
    const systemMessage = this.notice();
    return systemMessage ? { ...enforced, stdout: { ...enforced.stdout, systemMessage } } : enforced;
  }
}
