import type { RequestView } from "../../src/api/views.js";
import { noticesOf, type Outcome, outcomeIn, STEERED_AGENT, textsIn } from "./chats.js";
import type { Stage } from "./stage.js";

export type Settled = RequestView & { job: string; outcome: Outcome };

export async function readRequests(stage: Stage): Promise<Settled[]> {
  const { requests } = await (await stage.active()).call("operator", "GET", "/v1/requests?limit=20000");
  return requests.map((request) => ({
    ...request,
    job: request.session,
    outcome: request.decision ?? (request.status === "allowed" ? "rule" : request.status),
  }));
}

/** Every request is settled once, by somebody who asked for that, and nobody was told otherwise. */
export async function checkDecisions(stage: Stage, requests: Settled[]) {
  const { journal } = stage;
  const { stdout } = await stage.operator.sayso(["audit", "--json"]).done;
  const audit = stdout.split("\n").flatMap((line) => (line ? [JSON.parse(line)] : []));
  const replies = textsIn(stage.rigs).flatMap((text) => {
    const [, winner, loser] = /^\W*[✅⛔] [\w ]+\W*: (\w{6})\b|^Too late, (\w{6})/u.exec(text) ?? [];
    return winner || loser ? [{ id: winner ?? loser, choice: outcomeIn(text), won: Boolean(winner) }] : [];
  });
  const told = [...replies, ...journal.approvedByCli.map((each) => ({ ...each, won: true }))];
  journal.count("decisions acknowledged", told.filter(({ won }) => won).length);
  journal.count("decisions told that they were too late", told.filter(({ won }) => !won).length);
  for (const { id, choice } of told) {
    const outcome = requests.find((request) => request.id === id)?.outcome;
    journal.demand(choice === outcome, `an approver was told that ${id} is ${choice}, but it is ${outcome}`);
  }

  for (const { id, job, status, outcome, decidedBy, createdAt } of requests) {
    journal.count(`requests ${status}`);
    const settlings = audit.filter(({ event, request }) => event === "decision" && request === id);
    journal.demand(settlings.length === 1, `${id} was settled ${settlings.length} times`);
    journal.demand(told.filter((each) => each.id === id && each.won).length <= 1, `${id} had two winners`);
    const isItsCause = (sent) => sent.id === id && sent.choice === outcome && decidedBy.includes(`(${sent.via}`);
    if (decidedBy) {
      const honest = journal.sent.some(isItsCause) && !/mallory/i.test(decidedBy);
      journal.demand(honest, `${id} is ${outcome} by ${decidedBy}, which no approver sent`);
    }
    const rival = requests.find(
      (other) => other.job === job && other.createdAt < createdAt && createdAt < other.settledAt,
    );
    journal.demand(!rival, `${id} and ${rival?.id} were pending at once for ${job}`);
  }
}

/** Nothing ran without an approval, no "once" ran twice, and every approval reached its agent. */
export function checkRuns(stage: Stage, requests: Settled[]) {
  const { journal } = stage;
  for (const { name, agent, brokenCalls } of journal.jobs.values()) {
    const runs = stage.runs(name);
    const approvals = requests.filter(({ job, status, refusal }) => job === name && status === "allowed" && !refusal);
    const counts = `${name} ran ${runs.length} times on ${approvals.length} approvals`;
    journal.count("runs", runs.length);
    journal.demand(new Set(runs).size === runs.length, `one call ran ${name} twice`);
    const granted =
      agent === STEERED_AGENT || requests.some(({ job, outcome }) => job === name && outcome === "allow-always");
    journal.demand(granted || runs.length <= approvals.length, counts);
    // An approval of the hasty agent's lapses within a restart of the daemon.
    journal.demand(agent === "hasty" || runs.length >= approvals.length - brokenCalls, counts);
  }
  for (const { id, call, status } of journal.exits) {
    const request = requests.find((each) => each.id === id);
    journal.demand(request, `${call} waited for ${id}, which the ledger has lost`);
    if (!request || request.agent === "hasty") continue;
    const possible = request.status === "allowed" ? [0, 77] : [request.status === "expired" ? 75 : 77];
    journal.demand(possible.includes(status), `${call} exited ${status}, but ${id} is ${request.status}`);
  }
}

/** Every session that was promised a continuation got one on its own machine, with the truth, under one id. */
export function checkContinuations(stage: Stage, requests: Settled[]) {
  const { journal } = stage;
  const texts = textsIn(stage.rigs);
  for (const { id, job, mode, doomed } of journal.parked) {
    const request = requests.find((each) => each.id === id);
    const wakenings = stage.sessions.wakenings(id);
    const notices = noticesOf(id, texts);
    const news = [...wakenings, ...notices];
    journal.demand(news.length > 0, `the continuation of ${id} was not delivered`);
    journal.count(`continuations by ${notices[0] ? "chat" : wakenings[0]?.webhookId ? "webhook" : "command"}`);
    journal.count("continuations repeated", Math.max(news.length - 1, 0));
    journal.demand(new Set(wakenings.map(({ webhookId }) => webhookId)).size <= 1, `${id} has two webhook ids`);
    const { name } = journal.jobs.get(job).machine;
    for (const { machine } of wakenings) journal.demand(machine === name, `${id} of ${name} was resumed by ${machine}`);
    if (name !== "local" && wakenings[0]) journal.count("continuations on another machine");
    const expected = request?.refusal ? "denied" : request?.status;
    for (const { status, message } of news) {
      if (doomed && status === "failed") {
        journal.count("deaths of a background process reported");
        const wrong = message.includes("It did not run") && stage.runs(job).length > 0;
        journal.demand(!wrong, `the session of ${id} was told that it did not run, but it did`);
        continue;
      }
      // An approval can be revoked between the wakening and the agent's return.
      const accurate = status === expected || (mode === "decision" && status === request?.status);
      journal.demand(accurate, `the session of ${id} was told ${status}, but it is ${expected}`);
      if (mode === "result" && status === "allowed") {
        journal.demand(message.includes(`did ${job}`), `the session of ${id} did not get the output`);
      }
    }
  }
}
