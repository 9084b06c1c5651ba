import type { SessionListView, SessionView } from "../../api/session-views.js";
import { fateText, holdText, sinceOf, stateOf } from "../../api/session-words.js";
import { clip, visibleLine } from "../../base/visible.js";
import { endOf } from "../../cards/last-words.js";
import type { Locations } from "../../config/state.js";
import { type MachineFilter, machineText } from "../../model/machine.js";
import { callOperator, warnIfOtherVersion } from "../local-daemon.js";
import { print, printJson } from "../print.js";

const BRIEF_CHARS = 200;

export async function listAll(
  { stateDir }: Locations,
  { machine, owner, json }: MachineFilter & { json?: boolean },
): Promise<void> {
  await warnIfOtherVersion(stateDir);
  const query = new URLSearchParams({
    limit: json ? "500" : "50",
    ...(machine && { machine }),
    ...(owner && { owner }),
  });
  const list = (await callOperator(stateDir, "GET", `/v1/sessions?${query}`)) as SessionListView;
  if (json) return void (await printJson(list));
  const { sessions, total, allPaused } = list;
  const parts = [
    ...(allPaused ? [`${visibleLine(holdText(allPaused))} To go on: sayso sessions continue all`] : []),
    ...sessions.map(describe),
    ...(total > sessions.length ? [`And ${total - sessions.length} more.`] : []),
    ...(total === 0 ? [`No session${machine || owner ? " that matches" : ""} is live.`] : []),
  ];
  await print(`${parts.join("\n\n")}\n`);
}

function describe(view: SessionView): string {
  const { handle, agent, cwd, hold, request, text, step, prompt, lastWords, replies } = view;
  const fact = (label: string, words: string | undefined): string[] =>
    words ? [`${label}: ${clip(words, BRIEF_CHARS)}`] : [];
  const details = [
    ...(hold && !hold.ofAll ? [holdText(hold)] : []),
    ...fact("since", new Date(sinceOf(view)).toLocaleString()),
    ...fact("prompt", prompt),
    ...fact(view.state === "failed" ? "error" : `waits for${request ? ` ${request}` : ""}`, text),
    ...fact("latest step", step?.command),
    ...fact("last words", lastWords && endOf(lastWords, BRIEF_CHARS)),
    ...replies.map((reply) => `reply: ${clip(reply.text, 60)} (${fateText(reply)})`),
  ];
  const asker = view.machine ? `${agent} on ${machineText(view)}` : agent;
  const head = `${handle}  ${stateOf(view)}  ${asker}${cwd ? ` in ${cwd}` : ""}`;
  return [head, ...details.map((line) => `  ${line}`)].map(visibleLine).join("\n");
}
