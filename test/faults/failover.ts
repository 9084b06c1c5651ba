// The faults of two hubs on one PostgreSQL.
import { setTimeout as sleep } from "node:timers/promises";
import type { Daemon } from "./daemon.js";
import type { Editor } from "./editor.js";
import type { Deck } from "./faults.js";
import type { PostgresStage } from "./postgres-stage.js";
import { Prober } from "./prober.js";

/** Keeps a hub from the database, and gives what lets it back. */
type Isolate = (daemon: Daemon) => () => void;

const pause: Isolate = ({ process }) => {
  process.child.kill("SIGSTOP");
  return () => process.child.kill("SIGCONT");
};

const breakLine =
  (how: "stall" | "refuse"): Isolate =>
  ({ databaseLine }) => {
    databaseLine[how]();
    return () => databaseLine.mend();
  };

/**
 * The case that the fence is for. The active hub allows a command and is isolated, the rule is revoked, and the other hub
 * takes over. The first is asked all along, so that posts already wait in its sockets when it is let back.
 */
async function depose(stage: PostgresStage, editor: Editor, isolate: Isolate) {
  const { journal } = stage;
  const { name, saved } = editor.add();
  // This keeps the other editors from removing it.
  journal.revoking.add(name);
  if (!(await saved)) return false;
  const { daemon } = await stage.lastElected();
  const prober = new Prober(daemon, stage.remotes[0]);
  if (!(await prober.ask(name)).every(([, status]) => status === "allowed")) return false;

  const letBack = isolate(daemon);
  if (!(await editor.revoke({ name, ruleId: journal.added.get(name) }).saved)) {
    letBack();
    return false;
  }
  const asked = [prober.ask(name)];
  const { election } = await stage.until("the other hub to take over", () => successorOf(stage, daemon), 300);
  asked.push(prober.ask(name));
  const opened = [openRequest(stage, prober)];
  await sleep(300);
  letBack();
  // A card that it was about to post can still go out.
  journal.breaks.push(Date.now());
  for (let again = 0; again < 3; again++) {
    asked.push(prober.ask(name));
    await asked.at(-1);
  }
  opened.push(openRequest(stage, prober));

  const answers = (await Promise.all(asked)).flat();
  journal.count("posts to a deposed hub under a revoked rule", answers.length);
  const doors = new Set(answers.flatMap(([door, status]) => (status === "allowed" ? door : [])));
  for (const door of doors) journal.violations.push(`a deposed hub allowed the revoked ${name} at its ${door}`);
  const hasWritten = (await Promise.all(opened)).includes(true);
  const isStillDeposed = (await stage.lastElected()).election === election;
  journal.demand(!(hasWritten && isStillDeposed), "a deposed hub opened a request");
  return true;
}

async function successorOf(stage: PostgresStage, deposed: Daemon) {
  const elected = await stage.lastElected();
  return elected.daemon !== deposed && elected;
}

/** Whether the hub said that it had. Nobody comes back for the outcome, which counts as a broken call. */
async function openRequest({ journal, remotes }: PostgresStage, prober: Prober) {
  const job = { name: `job${journal.jobs.size}`, agent: "unwakeable", machine: remotes[0], calls: 1, brokenCalls: 1 };
  journal.jobs.set(job.name, job);
  return (await prober.post(job.name, job.agent))?.status === "pending";
}

export function deposingFaults(stage: PostgresStage, editor: Editor): Deck {
  return {
    "hub paused past its lease, and a rule revoked": () => depose(stage, editor, pause),
    "hub's database line stalled, and a rule revoked": () => depose(stage, editor, breakLine("stall")),
    "hub cut off from the database, and a rule revoked": () => depose(stage, editor, breakLine("refuse")),
  };
}

export function connectionFaults(stage: PostgresStage): Deck {
  return {
    // What was held arrives just before the cut, so that a write can take effect and lose its answer.
    async "hub's database line stalled, then cut"(dice) {
      const { databaseLine } = await stage.active();
      databaseLine.stall();
      await dice.dawdle(200, 1500);
      databaseLine.mend();
      return databaseLine.cut();
    },
    async "both hubs' database lines cut"() {
      await stage.active();
      return stage.daemons.map(({ databaseLine }) => databaseLine.cut()).includes(true);
    },
  };
}

export function serverFaults({ cluster }: PostgresStage): Deck {
  return {
    "database restarted": () => cluster.restart("cleanly").then(() => true),
    "database stopped at once, and recovered": () => cluster.restart("crash").then(() => true),
  };
}
