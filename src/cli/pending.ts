import type { RequestView } from "../api/views.js";
import { hasCode, messageOf, SaysoError } from "../base/error.js";
import { visible, visibleLine } from "../base/visible.js";
import { parseTyped } from "../cards/grammar.js";
import { callDaemon } from "../client/transport.js";
import type { Locations } from "../config/state.js";
import type { AnswerStep } from "../model/answering.js";
import { type MachineFilter, machineText } from "../model/machine.js";
import { daemonHealth, outdatedText } from "./doctor/health.js";
import { print } from "./print.js";

/** Prints each request as it comes, since all of them together may not fit in memory. */
export async function listPending({ stateDir }: Locations, options: MachineFilter & { json?: boolean }): Promise<void> {
  await warnIfOutdated(stateDir);
  let count = 0;
  for await (const request of pendingRequests(stateDir, options)) {
    const text = options.json
      ? `${count === 0 ? '{\n  "requests": [' : ","}\n${asJson(request)}`
      : `${describe(request)}\n\n`;
    const hasReader = await print(text);
    if (!hasReader) return;
    count++;
  }
  if (options.json) console.log(count === 0 ? '{\n  "requests": []\n}' : "\n  ]\n}");
  else
    console.log(
      count === 0
        ? `Nothing${options.machine || options.owner ? " that matches" : ""} is pending.`
        : "Answer with: sayso approve <id>... once|always|project|edits|deny [reason]|answer <words>",
    );
}

async function* pendingRequests(stateDir: string, { machine, owner }: MachineFilter): AsyncGenerator<RequestView> {
  let cursor: string | undefined;
  do {
    const query = {
      status: "pending",
      ...(machine && { machine }),
      ...(owner && { owner }),
      ...(cursor && { cursor }),
    };
    const path = `/v1/requests?${new URLSearchParams(query)}`;
    const call = { stateDir, socket: "operator.sock", method: "GET", path } as const;
    const page = (await callDaemon(call)) as { requests: RequestView[]; next?: string };
    yield* page.requests;
    cursor = page.next;
  } while (cursor);
}

function asJson(request: RequestView): string {
  return `    ${JSON.stringify(request, null, 2).replaceAll("\n", "\n    ")}`;
}

async function warnIfOutdated(stateDir: string): Promise<void> {
  // If the daemon does not answer, the command's own call says so.
  const health = await daemonHealth(stateDir).catch(() => undefined);
  const outdated = health && outdatedText(health);
  if (outdated) console.error(`sayso: ${outdated}; restart it (sayso doctor says how)`);
}

const indented = (text: string): string => visible(text).replaceAll("\n", "\n  > ");

function voteLines({ votes = [], needs, waitingFor = [] }: RequestView): string[] {
  const voters = new Set(votes.filter(({ counts }) => counts).map(({ person }) => person));
  return [
    ...(voters.size > 0 ? [`votes so far: ${[...voters].join(", ")}`] : []),
    ...(needs ? [`still needs: ${needs}`] : []),
    ...(waitingFor.length > 0 ? [`waiting for: ${waitingFor.join(", ")}`] : []),
  ];
}

function describe(request: RequestView): string {
  const details = [
    ...(request.unsandboxed ? ["runs outside the agent's sandbox"] : []),
    ...(request.does ? [`${request.impact}: ${request.does}`] : []),
    ...(request.purpose ? [`agent claims: ${request.purpose}`] : []),
    ...(request.draft
      ? [`${request.draft.by.name} has answered ${request.draft.answers.length} of its questions`]
      : []),
    ...(request.decisions.includes("answer")
      ? [`answer with: sayso approve ${request.id} answer <number, label or words>`]
      : []),
    ...(request.edits ?? []).map((grant) => `edits allows, in this session: ${grant}`),
    `why it asks: ${request.why}`,
    ...voteLines(request),
    ...request.always.map((grant) => `always allows: ${grant}`),
    ...(request.project ? [`project trusts: ${request.project}, whose code can then do whatever it says`] : []),
    `expires: ${new Date(request.expiresAt).toLocaleString()}`,
  ];
  const asker = request.machine ? `${request.agent} on ${machineText(request)}` : request.agent;
  return [
    visibleLine(`${request.id}  ${asker}${request.session ? ` (session ${request.session})` : ""} in ${request.cwd}`),
    request.display
      ? `  ${visibleLine(request.command)}\n  > ${indented(request.display.text)}`
      : `  $ ${indented(request.command)}`,
    ...details.map((text) => `  ${visibleLine(text)}`),
  ].join("\n");
}

export async function approve(
  locations: Locations,
  words: string[],
  options: { reason?: string; for?: string },
): Promise<void> {
  const timed = options.for === undefined ? [] : words.length === 1 ? ["for", options.for] : [options.for];
  const typed = parseTyped(["/approve", ...words, ...timed].join(" "));
  if (typed?.kind === "pending") return listPending(locations, {});
  if (typed?.kind === "answer" && typed.id && options.reason === undefined && options.for === undefined) {
    return answer(locations, typed.id, typed.step);
  }
  if (typed?.kind !== "decide" || !typed.id || (options.reason !== undefined && typed.decision.name !== "deny")) {
    const usage =
      "usage: sayso approve <id>... once | always | project | session | exact | edits | for 1h | trust 30m | deny [reason] | answer <words>";
    throw new SaysoError("usage", `nothing was decided. ${(typed?.kind === "unclear" && typed.hint) || ""}\n${usage}`);
  }
  const { id, moreIds = [], decision } = typed;
  const body = {
    decision: decision.name,
    reason: decision.name === "deny" ? (options.reason ?? decision.reason) : undefined,
    duration: "durationMs" in decision ? `${decision.durationMs / 1000}s` : undefined,
  };
  await warnIfOutdated(locations.stateDir);
  if (moreIds.length === 0) return decide(locations, id, body);
  return decideSeveral(locations, [id, ...moreIds], body);
}

async function decide({ stateDir }: Locations, id: string, body: object): Promise<void> {
  const call = {
    stateDir,
    socket: "operator.sock",
    method: "POST",
    path: `/v1/requests/${id}/decision`,
    body,
  } as const;
  const request = (await callDaemon(call)) as RequestView & { vote?: "counted" | "repeated" };
  if (request.vote) {
    const told = request.vote === "counted" ? "your vote is counted" : "you had already voted";
    return console.log([`${id} is still pending: ${told}`, ...voteLines(request)].map(visibleLine).join("\n  "));
  }
  const late = request.status === "expired" ? ": granted for next time, and nothing ran" : "";
  console.log(`${id} ${request.status} (${request.decision})${late}`);
  if (request.grants?.length) console.log(`To take the grant back: sayso rules remove ${request.grants.join(" ")}`);
  if (request.refusal) console.log(`It did not run: ${visibleLine(request.refusal)}`);
}

/** As in a chat, one wrong id stops them all. Any other failure stops only its own request. */
async function decideSeveral(locations: Locations, ids: string[], body: object): Promise<void> {
  for (const id of ids) {
    const call = {
      stateDir: locations.stateDir,
      socket: "operator.sock",
      method: "GET",
      path: `/v1/requests/${id}`,
    } as const;
    await callDaemon(call).catch((error: unknown) => {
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
  await warnIfOutdated(stateDir);
  const call = { stateDir, socket: "operator.sock", method: "POST", path: `/v1/requests/${id}/answer`, body } as const;
  const { answers, draft, display } = (await callDaemon(call)) as RequestView;
  const next = display?.questions?.[draft?.answers.length ?? 0]?.question;
  const state = answers
    ? `answered: ${answers.map((one) => one.join(", ")).join("; ")}`
    : `is still pending. Next: ${next}`;
  console.log(visibleLine(`${id} ${state}`));
}
