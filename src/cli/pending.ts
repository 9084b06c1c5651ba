import type { RequestView } from "../api/views.js";
import { parseTyped } from "../cards/grammar.js";
import { visible, visibleLine } from "../cards/visible.js";
import { SaysoError } from "../client/error.js";
import { callDaemon } from "../client/transport.js";
import type { Locations } from "../config/state.js";

export async function listPending({ stateDir }: Locations, options: { json?: boolean }): Promise<void> {
  const call = { stateDir, socket: "operator.sock", method: "GET", path: "/v1/requests?status=pending" } as const;
  const { requests } = (await callDaemon(call)) as { requests: RequestView[] };
  if (options.json) return console.log(JSON.stringify({ requests }, null, 2));
  if (requests.length === 0) return console.log("Nothing is pending.");
  console.log(`${requests.map(describe).join("\n\n")}\n\nAnswer with: sayso approve <id> once|always|deny [reason]`);
}

function describe(request: RequestView): string {
  const details = [
    ...(request.purpose ? [`agent claims: ${request.purpose}`] : []),
    `why it asks: ${request.why}`,
    ...request.always.map((grant) => `always allows: ${grant}`),
    `expires: ${new Date(request.expiresAt).toLocaleString()}`,
  ];
  return [
    visibleLine(
      `${request.id}  ${request.agent}${request.session ? ` (session ${request.session})` : ""} in ${request.cwd}`,
    ),
    `  $ ${visible(request.command).replaceAll("\n", "\n  > ")}`,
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
  if (typed?.kind !== "decide" || !typed.id || (options.reason !== undefined && typed.decision.name !== "deny")) {
    const usage = "usage: sayso approve <id> once | always | session | exact | for 1h | trust 30m | deny [reason]";
    throw new SaysoError("usage", `nothing was decided. ${(typed?.kind === "unclear" && typed.hint) || ""}\n${usage}`);
  }
  const { id, decision } = typed;
  const body = {
    decision: decision.name,
    reason: decision.name === "deny" ? (options.reason ?? decision.reason) : undefined,
    duration: "durationMs" in decision ? `${decision.durationMs / 1000}s` : undefined,
  };
  const call = {
    stateDir: locations.stateDir,
    socket: "operator.sock",
    method: "POST",
    path: `/v1/requests/${id}/decision`,
    body,
  } as const;
  const request = (await callDaemon(call)) as RequestView;
  console.log(`${id} ${request.status} (${request.decision})`);
  if (request.grants?.length) console.log(`To take the grant back: sayso rules remove ${request.grants.join(" ")}`);
  if (request.refusal) console.log(`It did not run: ${visibleLine(request.refusal)}`);
}
