import { dirname, join } from "node:path";
import { SAYSO } from "../support/sandbox.js";
import { noticesOf, ROUTES, STEERED_AGENT, textsIn, VOTING_AGENT } from "./chats.js";
import type { Dice } from "./dice.js";
import type { Job } from "./journal.js";
import { program } from "./machine.js";
import type { Stage } from "./stage.js";
import { pauseAndContinue, reply } from "./steering.js";

const CLIENT = join(dirname(SAYSO), "client.js");
/** A crowd of agents that share two cores with their hub must not starve it, since each retry would make that worse. */
const NICE = ["nice", "-n", "5"];
const MAX_TRIES = 60;
const WAKEABLE = ["north", "south", "east", "west", VOTING_AGENT];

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
    const { status, stdout, stderr } = await job.machine.sayso(args, { ...env, FAULT_CALL: call }, NICE).done;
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
    journal.demand(
      /daemon|ledger|hub|database/.test(stderr),
      `${call} failed with status ${status} and no cause: ${stderr}`,
    );
    await dice.dawdle(300, 1000);
  }
  throw new Error(`${job.name} never got an answer`);
}

async function share(stage: Stage, dice: Dice, job: Job) {
  await Promise.all(Array.from({ length: dice.between(2, 3) }, () => run(stage, dice, job)));
}

/** Stops waiting at once, as a hook does when its time is up, and repeats each command when it is woken. */
async function park(stage: Stage, dice: Dice, ...jobs: Job[]) {
  const [{ machine }] = jobs;
  const requests = jobs.map((job) => ({ ...machine.request(job.name, job.agent), callId: newCall(job) }));
  const parking = machine.node([program("park"), CLIENT, JSON.stringify(requests)], {}, NICE);
  await stage.until(
    () => `${jobs[0].name} to be parked: ${parking.stderr.slice(-600)}`,
    () => parking.exited,
  );
  const answers = JSON.parse(parking.stdout);
  const goOn = async (job: Job, index: number) => {
    const { status, id } = answers[index];
    const env = { PATH: requests[index].path, FAULT_CALL: requests[index].callId };
    if (status === "allowed") await machine.box.spawn("work", [job.name], { env }).done;
    if (status !== "pending") return;
    stage.journal.parked.push({ id, job: job.name, mode: "decision" });
    const woken = await stage.until(`the continuation of ${id}`, () => stage.sessions.wakenings(id)[0], 200);
    if (woken.status === "allowed") await run(stage, dice, job);
  };
  await Promise.all(jobs.map(goOn));
}

async function detach(stage: Stage, dice: Dice, job: Job) {
  const doomed = dice.oneIn(4);
  if (doomed) job.brokenCalls++;
  const told = await run(stage, dice, job, ["--detach"], doomed ? { FAULT_DOOM_MS: dice.between(200, 3000) } : {});
  const id = /request (\w+) (is waiting|was approved)/i.exec(told)?.[1];
  if (!id) return;
  stage.journal.parked.push({ id, job: job.name, mode: "result", doomed });
  const isTold = () => stage.sessions.wakenings(id)[0] || noticesOf(id, textsIn(stage.rigs))[0];
  await stage.until(`the continuation of ${id}`, isTold, 200);
}

/** Asks for several commands at once, so that most of them share a card. */
async function burst(stage: Stage, dice: Dice, job: Job) {
  const more = Array.from({ length: 5 }, (_, index) => ({ ...job, name: `${job.name}x${index}x` }));
  for (const each of more) stage.journal.jobs.set(each.name, each);
  await park(stage, dice, job, ...more);
}

async function steer(stage: Stage, dice: Dice, job: Job) {
  const session = { agent: job.agent, session: job.name, cwd: job.machine.box.project };
  await job.machine.node([program("report"), CLIENT, JSON.stringify(session)], {}, NICE).done;
  await pauseAndContinue(stage, dice, job, () => run(stage, dice, job));
  await reply(stage, dice, job);
}

const KINDS = [
  ...Object.keys(ROUTES).map((agent) => ({ agent, act: agent === STEERED_AGENT ? steer : run })),
  ...[STEERED_AGENT, STEERED_AGENT].map((agent) => ({ agent, act: steer })),
  ...WAKEABLE.map((agent) => ({ agent, act: park })),
  ...["north", "east", "unwakeable"].map((agent) => ({ agent, act: detach })),
  ...["south", "east", "unwakeable"].map((agent) => ({ agent, act: share })),
  ...["north", "south"].map((agent) => ({ agent, act: burst })),
];

/**
 * Several agents at a time, each with one job after another. Every kind of job comes once before any comes again, and
 * the machines take turns at each way of asking.
 */
export async function runAgents(stage: Stage, dice: Dice, count: number) {
  const { jobs } = stage.journal;
  let deck: typeof KINDS = [];
  const turns = new Map<unknown, number>();
  const work = async () => {
    while (stage.phase === "working") {
      if (deck.length === 0) deck = dice.shuffle(KINDS);
      const { agent, act } = deck.pop();
      turns.set(act, (turns.get(act) ?? dice.between(0, 5)) + 1);
      const machine = stage.workplaces[turns.get(act) % stage.workplaces.length];
      const job = { name: `job${jobs.size}`, agent, machine, calls: 0, brokenCalls: 0 };
      jobs.set(job.name, job);
      const own = dice.for(job.name);
      await own.dawdle(0, 1500);
      await act(stage, own, job);
      stage.journal.count("jobs");
      stage.journal.count(`jobs on ${machine.name}: ${act.name}`);
    }
  };
  await Promise.all(Array.from({ length: count }, work));
}
