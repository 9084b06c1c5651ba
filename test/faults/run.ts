import { isDeepStrictEqual } from "node:util";
import { runAgents } from "./agents.js";
import { Approvers } from "./approvers.js";
import { checkCards, pressUnknownCopies } from "./check-cards.js";
import { checkContinuations, checkDecisions, checkRuns, readRequests } from "./check-requests.js";
import { checkStore } from "./check-store.js";
import { checkVotes } from "./check-votes.js";
import { Dice } from "./dice.js";
import { Editor } from "./editor.js";
import { networkFaults, type PacedDeck, platformFaults, play, sessionFaults, writerFaults } from "./faults.js";
import { checkGroups, pressUnknownGroups } from "./groups.js";
import type { LedgerState, Stage } from "./stage.js";

const AGENTS = 8;
const LEAST_JOBS = 32;

/** Runs `act`, and gives what the journal holds. A run that cannot finish is a violation like any other. */
export async function onStage(stage: Stage, { chats }: { chats: boolean }, act: (editor: Editor) => Promise<void>) {
  try {
    await stage.open({ chats });
    await act(new Editor(stage));
  } catch (error) {
    stage.journal.violations.push(error.stack);
  }
  // Closing kills what is still running, which is nobody's violation.
  const violations = [...stage.journal.violations];
  const log = stage.logs();
  await stage.close();
  return { ...stage.journal, violations, log };
}

/** Works under faults for at least so long and so many, and until each has hit. Then it heals, drains and checks. */
export function faultRun(stage: Stage, seed: string, least: { seconds: number; count: number }) {
  return onStage(stage, { chats: true }, async (editor) => {
    const { journal } = stage;
    const dice = new Dice(seed);
    const decks: PacedDeck[] = [
      ...stage.decks(editor),
      [writerFaults(stage, editor), 4],
      [sessionFaults(stage), 8],
      ...stage.rigs.map((rig): PacedDeck => [platformFaults(stage, rig), 2]),
      ...stage.remotes.map((machine): PacedDeck => [networkFaults(machine), 2]),
    ];
    const endAt = Date.now() + least.seconds * 1000;
    // Faults can break up a burst, so that it takes several to make a grouped card.
    const hasGroups = () => !stage.needsGroups || journal.seen["presses for a whole group"] > 0;
    const hasWorked = () => journal.seen.jobs >= LEAST_JOBS && hasGroups();
    const isEnough = () => Date.now() >= endAt && journal.injected >= least.count && hasWorked();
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
export function storeRun(stage: Stage, seed: string) {
  return onStage(stage, { chats: false }, async (editor) => {
    const dice = new Dice(seed);
    await editor.add().saved;
    const deck = writerFaults(stage, editor);
    await deck["CLI paused before its write takes effect, and overtaken"](dice);
    await deck["CLI paused after its read, and overtaken"](dice);
    await checkStore(stage);
  });
}

/**
 * A `--detach` on another machine ended in an error, but its post had been recorded. No session was promised anything,
 * and the hub, which cannot see that machine's processes, gives up on the result only at the request's timeout.
 */
function isOrphan({ journal }: Stage, { what, id, job }: LedgerState["unfinished"][number]) {
  if (what !== "result" || journal.parked.some((parked) => parked.id === id)) return false;
  const { machine, brokenCalls } = journal.jobs.get(job);
  return machine.name !== "local" && brokenCalls > 0;
}

/** Waits until the chats are connected and sayso has nothing left to do. No daemon is restarted for it. */
async function drain(stage: Stage) {
  let [health, ledger] = [undefined, await stage.ledger()];
  const isIdle = async () => {
    [health, ledger] = [await (await stage.active()).call("agent", "GET", "/v1/health"), await stage.ledger()];
    return health.status === "ok" && ledger.unfinished.every((row) => isOrphan(stage, row));
  };
  await stage.until(() => `sayso to finish: ${JSON.stringify([health, ledger.unfinished])}`, isIdle, 500);
  const left = () => stage.workplaces.flatMap((machine) => machine.backgroundProcesses());
  await stage.until(
    () => `background processes to end: ${left()}`,
    () => left().length === 0,
    200,
  );
  return ledger;
}

async function checkAll(stage: Stage) {
  const ledger = await drain(stage);
  stage.journal.count("results awaited of a detach that had failed", ledger.unfinished.length);
  const copies = ledger.copies.map(({ copy }) => copy);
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
  checkVotes(stage, requests);
  checkRuns(stage, requests);
  checkContinuations(stage, requests);
  checkCards(stage, requests);
  checkGroups(stage, requests);
  const lives = stage.daemons.flatMap((daemon) => daemon.lives);
  const failures = lives.flatMap(({ stderr }) => stderr.match(/could not write|cannot write/g) ?? []);
  stage.journal.count("failed writes that the daemon logged", failures.length);
}
