import { isDeepStrictEqual } from "node:util";
import type { Sandbox } from "../support/sandbox.js";
import { runAgents } from "./agents.js";
import { Approvers } from "./approvers.js";
import { checkCards, pressUnknownCopies } from "./check-cards.js";
import { checkContinuations, checkDecisions, checkRuns, readRequests } from "./check-requests.js";
import { checkStore } from "./check-store.js";
import { Dice } from "./dice.js";
import { Editor } from "./editor.js";
import { type Deck, daemonFaults, diskFaults, platformFaults, play, sessionFaults, writerFaults } from "./faults.js";
import { checkGroups, pressUnknownGroups } from "./groups.js";
import { Stage } from "./stage.js";

const AGENTS = 10;
const LEAST_JOBS = 32;

/** Runs `act`, and reports. A run that cannot finish is a violation like any other. */
async function onStage(box: Sandbox, cli: string, chats: boolean, act: (stage: Stage) => Promise<void>) {
  const stage = new Stage(box, cli);
  try {
    await stage.open({ chats });
    await act(stage);
  } catch (error) {
    stage.journal.violations.push(error.stack);
  } finally {
    await stage.close();
  }
  const { faults, seen, violations } = stage.journal;
  return { faults, seen, violations, log: stage.daemons.map(({ stderr }) => stderr).join("---\n") };
}

/** Works under faults for at least `seconds` and until every fault has hit, then heals, drains and checks. */
export function faultRun(box: Sandbox, cli: string, seed: string, seconds: number) {
  return onStage(box, cli, true, async (stage) => {
    const dice = new Dice(seed);
    const editor = new Editor(stage);
    const disk = diskFaults(stage, editor);
    for (const fault of disk.impossible) console.warn(`This machine cannot make ${fault}. The run goes without.`);
    const decks: [Deck, restJobs: number][] = [
      [daemonFaults(stage, editor), 6],
      [writerFaults(stage, editor), 5],
      [disk.deck, 14],
      [sessionFaults(stage), 12],
      ...stage.rigs.map((rig): [Deck, number] => [platformFaults(stage, rig), 3]),
    ];
    const endAt = Date.now() + seconds * 1000;
    const isEnough = () => Date.now() >= endAt && stage.journal.seen.jobs >= LEAST_JOBS;
    const injecting = decks.map(([deck, restJobs], index) =>
      play(stage, deck, dice.for(`${index}`), restJobs, isEnough),
    );

    let drained = false;
    const work = async () => {
      await Promise.all([
        Promise.all(injecting).then(() => {
          stage.phase = "draining";
        }),
        runAgents(stage, dice.for("agents"), AGENTS),
        editor.keepEditing(dice.for("editor")),
      ]);
      await drain(stage);
      drained = true;
    };
    await Promise.all([work(), new Approvers(stage, editor, dice.for("approvers")).keepAnswering(() => drained)]);
    await checkAll(stage);
  });
}

/** The store's part alone: a paused writer is overtaken by a revocation, and another by a grant. */
export function storeRun(box: Sandbox, cli: string, seed: string) {
  return onStage(box, cli, false, async (stage) => {
    const editor = new Editor(stage);
    const dice = new Dice(seed);
    await editor.add().saved;
    const deck = writerFaults(stage, editor);
    await deck["CLI paused before its rename, and overtaken"](dice);
    await deck["CLI paused after its read, and overtaken"](dice);
    await checkStore(stage);
  });
}

/** Waits until the chats are connected and sayso has nothing left to do. The daemon is not restarted for it. */
async function drain(stage: Stage) {
  await stage.ready();
  let [health, ledger] = [undefined, await stage.ledger()];
  const isIdle = async () => {
    [health, ledger] = [await stage.call("agent", "GET", "/v1/health"), await stage.ledger()];
    return health.status === "ok" && ledger.unfinished.length === 0;
  };
  await stage.until(() => `sayso to finish: ${JSON.stringify([health, ledger.unfinished])}`, isIdle, 500);
  stage.journal.demand(ledger.integrity === "ok", `the ledger is damaged: ${ledger.integrity}`);
  return ledger;
}

async function checkAll(stage: Stage) {
  const { copies } = await drain(stage);
  const requests = await readRequests(stage);
  await pressUnknownCopies(stage, copies);
  await pressUnknownGroups(stage, copies);
  await drain(stage);
  stage.journal.demand(isDeepStrictEqual(requests, await readRequests(stage)), "a late press changed a request");

  await checkStore(
    stage,
    requests.filter(({ outcome }) => outcome === "allow-always"),
  );
  await checkDecisions(stage, requests);
  checkRuns(stage, requests);
  checkContinuations(stage, requests);
  checkCards(stage, requests);
  checkGroups(stage, requests);
  const failures = stage.daemons.flatMap(({ stderr }) => stderr.match(/could not write|cannot write/g) ?? []);
  stage.journal.count("failed writes that the daemon logged", failures.length);
}
