import type { RequestView } from "../api/views.js";
import { hasCode, messageOf, SaysoError } from "../base/error.js";
import { quoteWords } from "../base/quote.js";
import { visibleLine } from "../base/visible.js";
import { parseTyped, type Typed } from "../cards/grammar.js";
import type { Locations } from "../config/state.js";
import type { AnswerStep } from "../model/answering.js";
import { callOperator, warnIfOtherVersion } from "./local-daemon.js";
import { listPending, voteLines } from "./pending.js";

export async function approve(
  locations: Locations,
  words: string[],
  options: { reason?: string; for?: string },
): Promise<void> {
  const typed = readWords(words, options.for);
  if (typed?.kind === "pending") return listPending(locations, {});
  if (typed?.kind === "answer" && typed.id && options.reason === undefined && options.for === undefined) {
    return answer(locations, typed.id, typed.step);
  }
  if (typed?.kind !== "decide" || !typed.id || (options.reason !== undefined && typed.decision.name !== "deny")) {
    const usage =
      "usage: sayso approve <id>... once | always | project | session | exact | edits | for 1h | trust 30m | deny [reason] | instead <command> | answer <words>";
    throw new SaysoError("usage", `nothing was decided. ${(typed?.kind === "unclear" && typed.hint) || ""}\n${usage}`);
  }
  const { id, moreIds = [], decision } = typed;
  const body = {
    decision: decision.name,
    reason: decision.name === "deny" ? (options.reason ?? decision.reason) : undefined,
    command: decision.name === "instead" ? decision.command : undefined,
    duration: "durationMs" in decision ? `${decision.durationMs / 1000}s` : undefined,
    revision: decision.revision,
  };
  await warnIfOtherVersion(locations.stateDir);
  if (moreIds.length === 0) return decide(locations, id, body);
  return decideSeveral(locations, [id, ...moreIds], body);
}

function readWords(words: string[], duration: string | undefined): Typed | undefined {
  const [id, verb, ...command] = words;
  // The shell has read these words already, so they are not read as a chat's. One word alone is a whole command line.
  if (verb === "instead" && duration === undefined) {
    const line = command.length === 1 ? command.join("") : quoteWords(command);
    return { kind: "decide", id: encodeURIComponent(id ?? ""), decision: { name: "instead", command: line } };
  }
  const timed = duration === undefined ? [] : words.length === 1 ? ["for", duration] : [duration];
  return parseTyped(["/approve", ...words, ...timed].join(" "));
}

async function decide({ stateDir }: Locations, id: string, body: object): Promise<void> {
  const answered = await callOperator(stateDir, "POST", `/v1/requests/${id}/decision`, body);
  const request = answered as RequestView & { vote?: "counted" | "repeated" };
  if (request.vote) {
    const told = request.vote === "counted" ? "your vote is counted" : "you had already voted";
    return console.log([`${id} is still pending: ${told}`, ...voteLines(request)].map(visibleLine).join("\n  "));
  }
  const late = request.status === "expired" ? ": granted for next time, and nothing ran" : "";
  console.log(`${id} ${request.status} (${request.decision})${late}`);
  if (request.instead) console.log(`The agent is told to run: ${visibleLine(request.instead)}`);
  if (request.grants?.length) console.log(`To take the grant back: sayso rules remove ${request.grants.join(" ")}`);
  if (request.refusal) console.log(`It did not run: ${visibleLine(request.refusal)}`);
}

/** As in a chat, one wrong id stops them all. Any other failure stops only its own request. */
async function decideSeveral(locations: Locations, ids: string[], body: object): Promise<void> {
  for (const id of ids) {
    await callOperator(locations.stateDir, "GET", `/v1/requests/${id}`).catch((error: unknown) => {
      throw hasCode(error, "not_found")
        ? new SaysoError("not_found", `nothing was decided: there is no request ${id}`)
        : error;
    });
  }
  const results = await Promise.allSettled(ids.map((id) => decide(locations, id, body)));
  const failures = results.flatMap((result, index) =>
    result.status === "rejected" ? `${ids[index]}: ${messageOf(result.reason)}` : [],
  );
  if (failures.length > 0) {
    throw new SaysoError("conflict", `${failures.length} of ${ids.length} were not decided\n${failures.join("\n")}`);
  }
}

/** Answers a request's next question, and shows the one after it. */
async function answer({ stateDir }: Locations, id: string, body: AnswerStep): Promise<void> {
  await warnIfOtherVersion(stateDir);
  const { answers, draft, display } = (await callOperator(
    stateDir,
    "POST",
    `/v1/requests/${id}/answer`,
    body,
  )) as RequestView;
  const next = display?.questions?.[draft?.answers.length ?? 0]?.question;
  const state = answers
    ? `answered: ${answers.map((one) => one.join(", ")).join("; ")}`
    : `is still pending. Next: ${next}`;
  console.log(visibleLine(`${id} ${state}`));
}
