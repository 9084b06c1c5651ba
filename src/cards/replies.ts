// What the bot says back to one person.
import { VERB } from "../approvals/rule-changes.js";
import type { ListedRule } from "../approvals/rule-list.js";
import { codeOf, hasCode, messageOf } from "../base/error.js";
import { clip, visibleLine } from "../base/visible.js";
import { type Block, bold, code, line, type Message, type Span, say } from "../model/message.js";
import type { Decided, Request } from "../model/request.js";
import { headline, timeText } from "./card.js";
import type { Fits } from "./layout.js";

export const PER_PAGE = 8;

export const brief = (text: string, max: number): Span => code(clip(visibleLine(text), max));

/** All of it is shown as code, so its own backticks would only be noise. */
const ruleSpan = (rule: ListedRule, max: number): Span =>
  brief(rule.text.replace(/(^|[ (])`|`(?=[ ,)]|$)/g, "$1"), max);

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
        ". Only a denial takes a reason.",
      ),
      line(
        "Also: ",
        code(verb.replace(/ .*/, "")),
        " lists what is pending; ",
        code(`${verb} status`),
        "; ",
        code(`${verb} rules`),
        "; ",
        code(`${verb} revoke <rule>`),
      ),
    ],
  };
}

export function decidedReply({ won, request }: Decided): Message {
  const told = headline(request, request.outcome);
  if (!won) return say(`Too late, ${request.id} is already settled: `, ...told);
  const { refusal } = request.outcome;
  return say(told[0] ?? "", `: ${request.id}`, ...(refusal ? [", but not run: ", brief(refusal, 120)] : []));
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

export function pendingReply(requests: readonly Request[], total: number, fits: Fits): Message {
  if (total === 0) return say("Nothing is pending.");
  const items = requests.map(({ id, agent, command }) =>
    line(code(id), " ", brief(agent, 30), ": ", brief(command, 100)),
  );
  const cut = requests.some(({ command }) => visibleLine(command).length > 100);
  const footer = (shown: number): Block[] => [
    ...(shown < total ? [line(`And ${total - shown} more.`)] : []),
    ...(requests.some(({ action }) => action)
      ? [line("What is not a command is only named here: read its card first.")]
      : []),
    ...(cut ? [line("A command that ends in … is longer: read its card first.")] : []),
  ];
  return fitted(items, footer, fits);
}

export function rulesReply(rules: readonly ListedRule[], page: number, verb: string, fits: Fits): Message {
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
        rule.session ? ", one session" : "",
        rule.expiresAt ? `, until ${timeText(Date.parse(rule.expiresAt))}` : "",
        ...(rule.grantedBy ? [" · by ", brief(rule.grantedBy.replace(/ \([^()]*\)$/, ""), 24)] : []),
        rule.grantedAt ? ` ${timeText(Date.parse(rule.grantedAt))}` : "",
        ` · ${rule.uses} ${rule.uses === 1 ? "use" : "uses"}`,
      ),
    );
  const footer = (shown: number): Block[] => [
    ...(shown < items.length ? [line(`${items.length - shown} more did not fit: see `, code("sayso rules list"))] : []),
    line("To take one back: ", code(`${verb} revoke <rule>`)),
    ...(page < pages ? [line(`Page ${page} of ${pages}. Next: `, code(`${verb} rules ${page + 1}`))] : []),
  ];
  return fitted(items, footer, fits);
}

export function revokedReply(rule: ListedRule): Message {
  return say("Revoked ", code(rule.id), ": ", ruleSpan(rule, 300));
}
