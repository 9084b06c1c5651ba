import { SaysoClient } from "../../src/client/client.js";
import { ROUTES, textsIn } from "./chats.js";
import type { Dice } from "./dice.js";
import type { Job } from "./journal.js";
import type { Stage } from "./stage.js";

const MAX_TRIES = 60;
const WAKEABLE = ["north", "south", "east", "west"];

function newCall(job: Job) {
  return `${job.name}-${++job.calls}`;
}

/** Starts `sayso run` again, as an agent would, until it gets further than an error. */
async function run(stage: Stage, dice: Dice, job: Job, flags: string[] = [], env = {}) {
  const { journal } = stage;
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    await stage.ready();
    const call = newCall(job);
    const args = ["run", "--agent", job.agent, "--session", job.name, ...flags, "-c", `work ${job.name}`];
    const { status, stdout, stderr } = await stage.sayso(args, { ...env, FAULT_CALL: call }).done;
    const id = /decide on request (\w+)/.exec(stderr)?.[1];
    if ([0, 75, 77].includes(status)) {
      if (id) journal.exits.push({ id, call, status });
      const ran = stage.runs(job.name).includes(call);
      if (flags.length === 0) journal.demand(ran === (status === 0), `${call} exited ${status}, but ran: ${ran}`);
      return stdout;
    }
    job.brokenCalls++;
    // The hasty agent's request can lapse while the daemon is away, and its next post is then a new one.
    journal.demand(!id || job.agent === "hasty", `${call} stopped waiting for ${id} with status ${status}: ${stderr}`);
    journal.demand(/daemon|ledger/.test(stderr), `${call} failed with status ${status} and no cause: ${stderr}`);
    await dice.dawdle(300, 1000);
  }
  throw new Error(`${job.name} never got an answer`);
}

async function share(stage: Stage, dice: Dice, job: Job) {
  await Promise.all(Array.from({ length: dice.between(2, 3) }, () => run(stage, dice, job)));
}

/** Stops waiting at once, as a hook does when its time is up, and repeats the command when it is woken. */
async function park(stage: Stage, dice: Dice, job: Job) {
  const client = new SaysoClient({ stateDir: stage.stateDir });
  const request = { ...stage.request(job.name, job.agent), callId: newCall(job) };
  const ask = () => client.wait(request, { timeoutMs: 0, park: {} }).catch(() => undefined);
  const { status, id } = await stage.until(`${job.name} to be parked`, ask, 300);
  if (status === "allowed") await stage.box.spawn("work", [job.name], { env: { FAULT_CALL: request.callId } }).done;
  if (status !== "pending") return;
  stage.journal.parked.push({ id, job: job.name, mode: "decision" });
  const woken = await stage.until(`the continuation of ${id}`, () => stage.sessions.wakenings(id)[0], 100);
  if (woken.status === "allowed") await run(stage, dice, job);
}

async function detach(stage: Stage, dice: Dice, job: Job) {
  const doomed = dice.oneIn(4);
  if (doomed) job.brokenCalls++;
  const told = await run(stage, dice, job, ["--detach"], doomed ? { FAULT_DOOM_MS: dice.between(200, 3000) } : {});
  const id = /request (\w+) (is waiting|was approved)/i.exec(told)?.[1];
  if (!id) return;
  stage.journal.parked.push({ id, job: job.name, mode: "result", doomed });
  const notice = new RegExp(`Request ${id} (ran|failed|denied)`);
  const isTold = () => stage.sessions.wakenings(id)[0] || textsIn(stage.rigs).some((text) => notice.test(text));
  await stage.until(`the continuation of ${id}`, isTold, 100);
}

/** Asks for several commands at once, so that most of them share a card. */
async function burst(stage: Stage, dice: Dice, job: Job) {
  const more = Array.from({ length: 5 }, (_, index) => ({ ...job, name: `${job.name}x${index}x` }));
  for (const each of more) stage.journal.jobs.set(each.name, each);
  await Promise.all([job, ...more].map((each) => park(stage, dice, each)));
}

const KINDS = [
  ...Object.keys(ROUTES).map((agent) => ({ agent, act: run })),
  ...WAKEABLE.map((agent) => ({ agent, act: park })),
  ...["north", "east", "unwakeable"].map((agent) => ({ agent, act: detach })),
  ...["south", "east", "unwakeable"].map((agent) => ({ agent, act: share })),
  ...["north", "south"].map((agent) => ({ agent, act: burst })),
];

/** Several agents at a time, each with one job after another. Every kind of job comes once before any comes again. */
export async function runAgents(stage: Stage, dice: Dice, count: number) {
  const { jobs } = stage.journal;
  let deck: typeof KINDS = [];
  const work = async () => {
    while (stage.phase === "working") {
      if (deck.length === 0) deck = dice.shuffle(KINDS);
      const { agent, act } = deck.pop();
      const job = { name: `job${jobs.size}`, agent, calls: 0, brokenCalls: 0 };
      jobs.set(job.name, job);
      const own = dice.for(job.name);
      await own.dawdle(0, 1500);
      await act(stage, own, job);
      stage.journal.count("jobs");
    }
  };
  await Promise.all(Array.from({ length: count }, work));
}
