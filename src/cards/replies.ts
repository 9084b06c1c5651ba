// What the bot says back to somebody who has answered a card.
import { codeOf, hasCode, messageOf } from "../base/error.js";
import { rulingOf } from "../model/decision.js";
import { bold, brief, code, line, type Message, say } from "../model/message.js";
import type { Decided, Request, Undone, Voted } from "../model/request.js";
import { type Fits, fitted } from "./fitting.js";
import { headline, lateHeadline } from "./outcome.js";
import { votedReply, voteLabel } from "./votes.js";

export function usage(verb: string, hint?: string): Message {
  return {
    blocks: [
      line(`Nothing was decided. ${hint ? `${hint} ` : ""}Usage: `, code(`${verb} <id> once|always|deny [reason]`)),
      line(
        "Narrower: ",
        code("session"),
        ", ",
        code("exact"),
        ", ",
        code("for 1h"),
        ", ",
        code("trust 30m"),
        ". Only a denial takes a reason. Several ids may share a line.",
      ),
      line("Also: ", code(`${verb} list`), " lists what is pending; ", code(`${verb} help`)),
    ],
  };
}

export function decidedReply(result: Decided | Voted): Message {
  if ("vote" in result) return votedReply(result);
  const { won, request } = result;
  if (!won) return tooLateReply(request);
  const { refusal, lateGrant } = request.outcome;
  if (lateGrant) return say(lateHeadline(request, lateGrant)[0] ?? "", `. ${request.id} had expired, so nothing ran.`);
  const [outcome = ""] = headline(request, request.outcome);
  const decision = rulingOf(request)?.decision;
  if (decision?.name === "instead")
    return say(outcome, `: ${request.id}. The agent is told to run `, brief(decision.command, 300));
  return say(outcome, `: ${request.id}`, ...(refusal ? [", but not run: ", brief(refusal, 120)] : []));
}

export function tooLateReply(request: Request): Message {
  const told = request.outcome ? headline(request, request.outcome) : [];
  return say(`Too late, ${request.id} is already settled: `, ...told);
}

/** The outcome, and nothing of what the request was about. */
export function bareReply(result: Decided | Voted): Message {
  return say(bold(outcomeLabel(result)), `: ${result.request.id}`);
}

/** For a line that named several requests. Those with the same outcome share a line, and failures come first. */
export function severalReply(ids: string[], results: PromiseSettledResult<Decided | Voted>[], fits: Fits): Message {
  const failures = results.flatMap((result, index) =>
    result.status === "rejected" ? line(code(ids[index] ?? ""), " failed: ", brief(messageOf(result.reason), 200)) : [],
  );
  const decided = results.flatMap((result) => (result.status === "fulfilled" ? result.value : []));
  const groups = [...new Set(decided.map(outcomeLabel))].map((label) => {
    const alike = decided.filter((each) => outcomeLabel(each) === label);
    return line(bold(label), `: ${alike.map(({ request }) => request.id).join(", ")}`);
  });
  const summary = line(`${decided.filter((each) => "won" in each && each.won).length} of ${ids.length} decided.`);
  return fitted([...failures, ...groups], () => [summary], fits);
}

function outcomeLabel(result: Decided | Voted): string {
  if ("vote" in result) return `${voteLabel(result)}, and more are needed`;
  const { won, request } = result;
  const { lateGrant, refusal } = request.outcome;
  if (!won) return `Too late, already ${request.status}`;
  if (lateGrant) return "Expired, so granted only for next time";
  return `${headline(request, request.outcome)[0]?.text}${refusal ? ", but not run" : ""}`;
}

export function reasonPrompt({ id }: Request, verb: string): Message {
  return say("Nothing is decided yet. Type ", code(`${verb} ${id} deny`), " and then your reason.");
}

export function undoneReply({ action }: Request, { revoked, kept }: Undone): Message {
  if (kept.length > 0) {
    const count = `${kept.length} of its ${kept.length + revoked.length}`;
    return say(`Undone, but another decision also granted ${count} rules, and what that granted stays.`);
  }
  if (revoked.length === 0) return say("That grant is already gone.");
  return say(`Undone: the grant is revoked, and the ${action?.noun ?? "command"} will ask again.`);
}

/** For a step that left a question still pending. */
export function progressReply({ id, display, draft }: Request): Message {
  if (!draft || draft.answers.length + draft.ticked.length === 0) return say(`Nothing is chosen for ${id}.`);
  if (draft.ticked.length > 0) return say(`${draft.ticked.length} chosen. Press Done when that is all.`);
  return say(`Noted. Next is question ${draft.answers.length + 1} of ${display?.questions?.length}.`);
}

export function failureReply(error: unknown): Message {
  if (hasCode(error, "not_offered", "bad_request")) return say(`Nothing was decided: ${messageOf(error)}.`);
  const lead = codeOf(error) === "unrecorded" ? "⚠️ Not finished: " : "⚠️ That did not work, and you can try again: ";
  return say(lead, brief(messageOf(error), 600));
}
