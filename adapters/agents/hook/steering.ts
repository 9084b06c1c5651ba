// What a hook does about a person's stop, and about a reply that waits for its session.
import { locateStateDir } from "../../../src/base/state-dir.js";
import type { Answer } from "../../../src/protocol/posts.js";
import type { ReportAnswer } from "../../../src/protocol/sessions.js";
import { STOPPED_TO_SAY } from "../user-words.js";
import { type Carrier, type HookCall, type Reply, type Report, SILENCE } from "./dialect.js";
import { endTurn } from "./handover.js";
import { carryReplies, type HookEnding, type HookEvent, takeMark } from "./replies.js";
import { sendReport } from "./report.js";
import { endsTurn, followEvent, isAboutStep } from "./snapshots.js";
import { completeReport } from "./turn-end.js";
import { isWatcher, startWatcher, watchTurn } from "./watcher.js";

/** An event that only reports is cut off after 10 seconds, and a reply that it had taken would be lost with it. */
const LATEST_TAKE_SECONDS = 5;

/** For an event that decides. `reply` is what the hook would answer if nobody had stopped the session or spoken to it. */
export async function steer(
  event: HookEvent,
  answer: Answer,
  reply: Reply,
  { deny, stop }: Pick<HookCall, "deny" | "stop">,
): Promise<HookEnding> {
  // A stop gives up earlier replies, so one that waits has come since, and the turn goes on with it.
  const carried = answer.hasReplies && (await carryReplies(event, carrierOf(event, answer, reply, deny)));
  if (carried) return carried;
  if (!answer.stopped) return { reply };
  const stopped = { event: "stopped" } as const;
  // No hook follows a turn that ends this way.
  const afterwards = (): Promise<void> => tell(event, stopped).then(() => tidyAfter(event, stopped));
  return { reply: stop(answer.message), afterwards };
}

function carrierOf(event: HookEvent, answer: Answer, reply: Reply, deny: HookCall["deny"]): Carrier | undefined {
  const { dialect, payload } = event;
  // Its dialog may stay open for hours.
  if (answer.status === "pending") return undefined;
  if (answer.status === "allowed" || answer.status === "passed") return dialect.carrier?.(payload, reply, false);
  const message = answer.stopped ? STOPPED_TO_SAY : answer.message;
  return dialect.carrier?.(payload, deny(message), true) ?? ((words) => deny(`${message}\n\n${words}`));
}

/** For an event that only reports. Where a reply waits, the end of a turn is not its end after all. */
export async function followReport(event: HookEvent): Promise<HookEnding> {
  const { dialect, payload, options } = event;
  if (isWatcher(payload)) return watchTurn(event).then(() => ({ reply: SILENCE }));
  const partial = isAboutStep(payload) ? undefined : dialect.report(payload, options);
  const report = partial && (await completeReport(partial, event));
  const carrier = payload.unlessMalformed(() => dialect.carrier?.(payload, SILENCE, false));
  // Where it knows no process, the courier gives a reply up as soon as it hears that the turn has ended.
  const isLastChance = report?.event === "finished" && carrier && !dialect.runs;
  const early = isLastChance && process.uptime() < LATEST_TAKE_SECONDS && (await carryReplies(event, carrier));
  if (early) return early;
  const answer = report && (await tell(event, report));
  const wasMarked = carrier !== undefined && takeMark(event);
  const hasReplies = answer ? answer.hasReplies && (carrier || dialect.whyNoReplies) : wasMarked;
  const carry = async (): Promise<HookEnding | undefined> =>
    hasReplies && process.uptime() < LATEST_TAKE_SECONDS ? carryReplies(event, carrier) : undefined;

  if (!report || report.event === "started") {
    await tidyAfter(event, report);
    if (report) await startWatcher(event);
    return (await carry()) ?? { reply: SILENCE };
  }
  const carried = await carry();
  if (!carried) return tidyAfter(event, report).then(() => ({ reply: SILENCE }));
  const reportNewTurn = (): Promise<unknown> => tell(event, { event: "started", byPerson: false });
  return { reply: carried.reply, afterwards: () => Promise.all([carried.afterwards?.(), reportNewTurn()]) };
}

async function tell(event: HookEvent, report: Report): Promise<ReportAnswer | undefined> {
  const { name, payload, options } = event;
  const { noteRun } = await import("./run-notes.js");
  // Without its note, a session is only harder to reach.
  await noteRun(report, payload, event).catch(() => undefined);
  return sendReport(report, payload, name, options);
}

async function tidyAfter({ name, payload, options }: HookEvent, report: Report | undefined): Promise<void> {
  if (endsTurn(report)) endTurn(locateStateDir(options.stateDir), payload.optional("session_id"));
  await followEvent(payload, report, name, options);
}
