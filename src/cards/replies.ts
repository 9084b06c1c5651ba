// What the bot says back to one person.

import { VERB } from "../approvals/rule-changes.js";
import type { ListedRule } from "../approvals/rule-list.js";
import { codeOf, hasCode, messageOf } from "../base/error.js";
import { visibleLine } from "../base/visible.js";
import { holdsWords, wordsOf } from "../ledger/words.js";
import { fromSignature } from "../model/actor.js";
import { askerSpans } from "../model/asker.js";
import { rulingOf } from "../model/decision.js";
import { machineText } from "../model/machine.js";
import { type Block, bold, brief, code, line, literal, type Message, type Span, say } from "../model/message.js";
import type { Decided, Request, Undone, Voted } from "../model/request.js";
import { headline, lateHeadline, timeText } from "./card.js";
import type { Fits } from "./layout.js";
import { votedReply, voteLabel } from "./votes.js";

export const PER_PAGE = 8;

/** All of it is shown as code, so backticks around its literal parts would only be noise. */
const ruleSpan = (rule: ListedRule, max: number): Span => brief(rule.parts.map(({ text }) => text).join(""), max);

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

/** Drops lines from the end until it fits, and says how many are not shown. */
export function fitted(items: Block[], footer: (shown: number) => Block[], fits: Fits): Message {
  for (let shown = items.length; ; shown--) {
    const message = { blocks: [...items.slice(0, shown), ...footer(shown)] };
    if (shown === 0 || fits(message)) return message;
  }
}

/** `requests` are those of one page. */
export function pendingReply(
  requests: readonly Request[],
  { page, total }: { page: number; total: number },
  verb: string,
  fits: Fits,
): Message {
  const pages = Math.ceil(total / PER_PAGE);
  if (page > pages) return say(pages === 0 ? "Nothing is pending." : `What is pending ends on page ${pages}.`);
  const items = requests.map((request) =>
    line(
      code(request.id),
      " ",
      ...askerSpans(request),
      ": ",
      brief(request.command, 100),
      request.poll ? " · needs votes" : "",
      ` · until ${timeText(request.expiresAt)}`,
    ),
  );
  const cut = requests.some(({ command }) => visibleLine(command).length > 100);
  const footer = (shown: number): Block[] => [
    ...(shown < items.length ? [line(`${items.length - shown} more did not fit: see `, code("sayso pending"))] : []),
    ...(page < pages
      ? [line(`${total} are pending. Page ${page} of ${pages}. Next: `, code(`${verb} list ${page + 1}`))]
      : []),
    ...(requests.some(({ action }) => action)
      ? [line("What is not a command is only named here: read its card first.")]
      : []),
    ...(cut ? [line("A command that ends in … is longer: read its card first.")] : []),
  ];
  return fitted(items, footer, fits);
}

export function rulesReply(
  all: readonly ListedRule[],
  { page, search = [] }: { page: number; search?: string[] },
  verb: string,
  fits: Fits,
): Message {
  const words = wordsOf(search.join(" "));
  const rules = all.filter(({ id, list, text, agent, machine, owner, session, grantedBy, reason }) =>
    holdsWords(words, [id, VERB[list], text, agent, machine, owner, session, grantedBy, reason]),
  );
  if (rules.length === 0 && search.length > 0) return say("No rule has all of those words.");
  const pages = Math.ceil(rules.length / PER_PAGE);
  if (page > pages) return say(pages === 0 ? "There are no rules yet." : `The rules end on page ${pages}.`);
  const items = rules
    .slice((page - 1) * PER_PAGE, page * PER_PAGE)
    .map((rule) =>
      line(
        code(rule.id),
        " ",
        bold(VERB[rule.list]),
        " ",
        ruleSpan(rule, 110),
        " for ",
        brief(rule.agent, 24),
        ...(rule.machine ? [" on ", brief(machineText(rule) ?? "", 48)] : []),
        rule.base ? ", in the base policy" : "",
        ...(rule.job ? [", only the job ", brief(rule.job, 30)] : [rule.session ? ", one session" : ""]),
        rule.expiresAt ? `, until ${timeText(Date.parse(rule.expiresAt))}` : "",
        ...(rule.grantedBy ? [" · by ", brief(fromSignature(rule.grantedBy).name, 24)] : []),
        rule.grantedAt ? ` ${timeText(Date.parse(rule.grantedAt))}` : "",
        ` · ${rule.uses} ${rule.uses === 1 ? "use" : "uses"}`,
      ),
    );
  const footer = (shown: number): Block[] => [
    ...(shown < items.length ? [line(`${items.length - shown} more did not fit: see `, code("sayso rules list"))] : []),
    line("To take one back: ", code(`${verb} revoke <rule>`)),
    ...(page < pages
      ? [line(`Page ${page} of ${pages}. Next: `, literal([verb, "rules", ...search, page + 1].join(" ")))]
      : []),
  ];
  return fitted(items, footer, fits);
}

export function revokedReply(rule: ListedRule): Message {
  return say("Revoked ", code(rule.id), ": ", ruleSpan(rule, 300));
}
