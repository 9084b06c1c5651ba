import { formatDuration } from "../../base/duration.js";
import { messageOf, SaysoError } from "../../base/error.js";
import { quoteWords } from "../../base/quote.js";
import { checkStateDir } from "../../base/state-dir.js";
import { visibleLine } from "../../base/visible.js";
import type { Locations } from "../../config/state.js";
import { directoryOf } from "../../snapshots/disk.js";
import { LIMITS } from "../../snapshots/limits.js";
import { sweep } from "../../snapshots/prune.js";
import { areTurnedOff, troubleAt } from "../../snapshots/standing.js";
import { newStepId } from "../../snapshots/steps.js";
import { EXIT } from "../exit.js";
import { hasTerminal } from "../foreground.js";
import { print } from "../print.js";
import { counted } from "../words.js";
import { changedBy, type FoundStep, findSteps, lastGoneProject, lastThatChanged } from "./choose.js";
import { type ProjectPlan, planAll, unplanned } from "./plans.js";
import { pathText, planLines, stepLine } from "./text.js";

export interface UndoOptions {
  list?: boolean;
  dryRun?: boolean;
  force?: boolean;
  all?: boolean;
  yes?: boolean;
}

const PATHS_NAMED = 3;
const SEE_LIST = "see sayso undo --list";

const say = (...lines: string[]): Promise<boolean> => print(`${lines.join("\n")}\n`);
const indented = (line: string): string => `  ${line}`;

/** Resolves with the status to exit with, which is a failure if any file stays as the command left it. */
export async function undo(locations: Locations, words: string[], options: UndoOptions): Promise<number> {
  const { stateDir } = locations;
  const cwd = whereThePersonIs();
  checkStateDir(stateDir);
  await sweep(stateDir).catch(() => undefined);
  const lack = areTurnedOff(locations)
    ? `they are turned off in ${locations.configFile}`
    : troubleAt(stateDir, cwd)?.why;
  if (lack) await say(visibleLine(`This project gets no new snapshots: ${lack}.`));
  const { id, named, candidates } = findSteps(stateDir, cwd, words);
  if (options.list) return list(candidates, stateDir);

  const chosen = id ? candidates : await lastThatChanged(candidates);
  if (chosen.length === 0) {
    const problem = id
      ? `snapshot ${id} is of another project than those paths`
      : words.length > 0
        ? `${words[0]} is neither a snapshot's id nor a path that a command has changed`
        : "no command that has a snapshot has changed a file here";
    const gone = candidates.length === 0 && !id ? aboutGoneProject(stateDir) : undefined;
    throw new SaysoError("not_found", `nothing was undone: ${problem}`, gone ?? SEE_LIST);
  }
  const plans = await planAll(chosen, options);
  const idle = unplanned(named, plans);
  // A mistyped id would otherwise pass for a path, and the paths after it would go back to another snapshot.
  const unknown = idle.find(({ exists }) => !exists)?.word;
  const stepId = chosen[0]?.step.id;
  if (unknown !== undefined) {
    const problem = `${unknown} is neither a snapshot's id nor a path that undoing ${stepId} would put back`;
    throw new SaysoError("not_found", `nothing was undone: ${problem}`, SEE_LIST);
  }
  if (plans.length === 0) {
    const remedy = options.all ? SEE_LIST : "to take back what no command was seen to change, add --all";
    throw new SaysoError("not_found", `there is nothing to put back from before ${stepId}`, remedy);
  }
  for (const plan of plans) await show(plan, options);
  if (idle.length > 0) await say(visibleLine(`It changes nothing in ${idle.map(({ word }) => word).join(", ")}.`), "");
  const isWhole = await carryOut(plans, options);
  return isWhole && plans.every(({ left }) => [...left.values()].every((why) => why === "made")) ? 0 : EXIT.failed;
}

/** The command may have deleted the directory in which the person's shell stands. */
function whereThePersonIs(): string {
  try {
    return process.cwd();
  } catch (error) {
    if (!process.env.PWD) throw error;
    return process.env.PWD;
  }
}

function aboutGoneProject(stateDir: string): string | undefined {
  const root = lastGoneProject(stateDir);
  if (root === undefined) return undefined;
  const command = `sayso undo ${quoteWords([root])}`;
  return visibleLine(`for a project that is gone, run ${command}, or move it back there if it was moved`);
}

async function list(candidates: FoundStep[], stateDir: string): Promise<number> {
  let root: string | undefined;
  for (const candidate of candidates) {
    const { step } = candidate;
    if (step.root !== root) await say(`In ${visibleLine(step.root)}:`);
    root = step.root;
    const changed = await changedBy(candidate).then(summary, (error: unknown) => visibleLine(messageOf(error)));
    if (!(await say(indented(stepLine(step)), `${" ".repeat(26)}${changed}`))) return 0;
  }
  const kept = `Snapshots also hold ignored files such as .env, and are kept for ${formatDuration(LIMITS.keptMs)}.`;
  const gone = root ? undefined : aboutGoneProject(stateDir);
  const none = `There are no snapshots here${gone ? `; ${gone}` : ""}.`;
  await say(...(root ? ["", "To go back to before one of these: sayso undo ID", kept] : [none]));
  return 0;
}

/** A directory stands for what is in it. */
function summary(changed: string[]): string {
  const all = new Set(changed);
  const paths = changed.filter((path) => path === "" || !all.has(directoryOf(path)));
  const more = paths.length > PATHS_NAMED ? ` and ${paths.length - PATHS_NAMED} more` : "";
  return `changed ${paths.sort().slice(0, PATHS_NAMED).map(pathText).join(", ") || "nothing"}${more}`;
}

async function show(plan: ProjectPlan, options: UndoOptions): Promise<void> {
  const { step, undone } = plan;
  const later = undone.filter(({ id }) => id !== step.id);
  await say(`In ${visibleLine(step.root)}, back to before:`, indented(stepLine(step)));
  if (later.length > 0) await say("That also takes back:", ...later.map(stepLine).map(indented));
  await say("", ...planLines(plan, options.dryRun === true).map(indented), "");
  const unsure = options.all ? [] : undone.filter(({ after, isLate }) => !after || isLate).map(({ id }) => id);
  if (unsure.length > 0) {
    await say(`sayso did not see ${unsure.join(", ")} end, so some of these may be your own later changes.`, "");
  }
}

/** Resolves with false if a change that was planned could not be made. */
async function carryOut(plans: ProjectPlan[], options: UndoOptions): Promise<boolean> {
  const due = plans.filter(({ changes }) => changes.size > 0);
  if (due.length === 0 || options.dryRun) {
    await say(due.length === 0 ? "There is nothing to put back." : "This was a dry run, so nothing was changed.");
    return true;
  }
  if (hasTerminal() && !options.yes) {
    const { confirm } = await import("@clack/prompts");
    if ((await confirm({ message: "Go ahead?" })) !== true) throw new SaysoError("cancelled", "nothing was undone");
  }

  // With one id in every project, one more undo takes all of it back.
  const id = newStepId();
  let isWhole = true;
  for (const { step, undoing, changes } of due) {
    const failures = await undoing.apply(step, changes, id);
    for (const [path, why] of failures) console.error(`sayso: ${pathText(path)} was not put back: ${visibleLine(why)}`);
    const where = due.length > 1 ? ` in ${visibleLine(step.root)}` : "";
    await say(`Put back ${counted(changes.size - failures.size, "path")}${where}. To take that back: sayso undo ${id}`);
    isWhole &&= failures.size === 0;
  }
  return isWhole;
}
