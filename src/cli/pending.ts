import type { RequestView } from "../api/views.js";
import { visible, visibleLine } from "../base/visible.js";
import type { Locations } from "../config/state.js";
import { type MachineFilter, machineText } from "../model/machine.js";
import { assignmentsOf } from "../model/variables.js";
import { callOperator, warnIfOtherVersion } from "./local-daemon.js";
import { print } from "./print.js";

/** Prints each request as it comes, since all of them together may not fit in memory. */
export async function listPending({ stateDir }: Locations, options: MachineFilter & { json?: boolean }): Promise<void> {
  await warnIfOtherVersion(stateDir);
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
  else if (count === 0) console.log(`Nothing${options.machine || options.owner ? " that matches" : ""} is pending.`);
  else console.log("Answer with: sayso approve <id>... once|always|project|edits|deny [reason]|answer <words>");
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
    const page = (await callOperator(stateDir, "GET", path)) as { requests: RequestView[]; next?: string };
    yield* page.requests;
    cursor = page.next;
  } while (cursor);
}

function asJson(request: RequestView): string {
  return `    ${JSON.stringify(request, null, 2).replaceAll("\n", "\n    ")}`;
}

const indented = (text: string): string => visible(text).replaceAll("\n", "\n  > ");

export function voteLines({ votes = [], needs, waitingFor = [] }: RequestView): string[] {
  const voters = new Set(votes.filter(({ counts }) => counts).map(({ person }) => person));
  return [
    ...(voters.size > 0 ? [`votes so far: ${[...voters].join(", ")}`] : []),
    ...(needs ? [`still needs: ${needs}`] : []),
    ...(waitingFor.length > 0 ? [`waiting for: ${waitingFor.join(", ")}`] : []),
  ];
}

function describe(request: RequestView): string {
  const details = [
    ...assignmentsOf(request.env).map((assignment) => `runs with: ${assignment}`),
    ...(request.unsandboxed ? ["runs outside the agent's sandbox"] : []),
    ...(request.confined ? ["runs confined"] : []),
    ...(request.confined === false ? [`runs unconfined${request.unconfined ? `: ${request.unconfined}` : ""}`] : []),
    ...(request.does ? [`${request.impact}: ${request.does}`] : []),
    ...(request.undo
      ? [request.undo.covered ? "a snapshot covers this" : `no snapshot covers this: ${request.undo.why}`]
      : []),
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
