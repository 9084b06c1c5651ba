import { formatDuration } from "../../base/duration.js";
import { messageOf, SaysoError } from "../../base/error.js";
import { checkStateDir } from "../../base/state-dir.js";
import { visibleLine } from "../../base/visible.js";
import type { Locations } from "../../config/state.js";
import { directoryOf } from "../../snapshots/disk.js";
import { LIMITS } from "../../snapshots/limits.js";
import { sweep } from "../../snapshots/prune.js";
import { areTurnedOff, troubleAt } from "../../snapshots/standing.js";
import { EXIT } from "../exit.js";
import { hasTerminal } from "../foreground.js";
import { print } from "../print.js";
import { counted } from "../words.js";
import { changedBy, type FoundStep, findSteps, lastThatChanged } from "./choose.js";
import { pathText, planLines, stepLine } from "./text.js";

export interface UndoOptions {
  list?: boolean;
  dryRun?: boolean;
  force?: boolean;
  all?: boolean;
  yes?: boolean;
}

const PATHS_NAMED = 3;

const say = (...lines: string[]): Promise<boolean> => print(`${lines.join("\n")}\n`);
const indented = (line: string): string => `  ${line}`;

/** Resolves with the status to exit with, which is a failure if any file stays as the command left it. */
export async function undo(locations: Locations, words: string[], options: UndoOptions): Promise<number> {
  const { stateDir } = locations;
  const cwd = process.cwd();
  checkStateDir(stateDir);
  await sweep(stateDir).catch(() => undefined);
  const lack = areTurnedOff(locations)
    ? `they are turned off in ${locations.configFile}`
    : troubleAt(stateDir, cwd)?.why;
  if (lack) await say(visibleLine(`This project gets no new snapshots: ${lack}.`));
  const { id, candidates } = findSteps(stateDir, cwd, words);
  if (options.list) return list(candidates);

  const chosen = id ? candidates : await lastThatChanged(candidates);
  if (chosen.length === 0) {
    const problem = id
      ? `snapshot ${id} is of another project than those paths`
      : words.length > 0
        ? `${words[0]} is neither a snapshot's id nor a path that a command has changed`
        : "no command that has a snapshot has changed a file here";
    throw new SaysoError("not_found", `nothing was undone: ${problem}`, "see sayso undo --list");
  }
  let status = 0;
  for (const candidate of chosen) status = Math.max(status, await undoStep(candidate, options));
  return status;
}

async function list(candidates: FoundStep[]): Promise<number> {
  let root: string | undefined;
  for (const candidate of candidates) {
    const { step } = candidate;
    if (step.root !== root) await say(`In ${visibleLine(step.root)}:`);
    root = step.root;
    const changed = await changedBy(candidate).then(summary, (error: unknown) => visibleLine(messageOf(error)));
    if (!(await say(indented(stepLine(step)), `${" ".repeat(26)}${changed}`))) return 0;
  }
  const kept = `Snapshots also hold ignored files such as .env, and are kept for ${formatDuration(LIMITS.keptMs)}.`;
  await say(
    ...(root ? ["", "To go back to before one of these: sayso undo ID", kept] : ["There are no snapshots here."]),
  );
  return 0;
}

/** A directory stands for what is in it. */
function summary(changed: string[]): string {
  const all = new Set(changed);
  const paths = changed.filter((path) => path === "" || !all.has(directoryOf(path)));
  const more = paths.length > PATHS_NAMED ? ` and ${paths.length - PATHS_NAMED} more` : "";
  return `changed ${paths.sort().slice(0, PATHS_NAMED).map(pathText).join(", ") || "nothing"}${more}`;
}

async function undoStep({ step, undoing, paths }: FoundStep, options: UndoOptions): Promise<number> {
  const plan = await undoing.plan(step, { paths, force: options.force, all: options.all });
  const later = plan.undone.filter(({ id }) => id !== step.id);
  await say(`In ${visibleLine(step.root)}, back to before:`, indented(stepLine(step)));
  if (later.length > 0) await say("That also takes back:", ...later.map(stepLine).map(indented));
  const lines = planLines(plan, options.dryRun === true);
  if (lines.length > 0) await say("", ...lines.map(indented));
  const unsure = options.all ? [] : plan.undone.filter(({ after }) => !after).map(({ id }) => id);
  if (unsure.length > 0) {
    await say("", `sayso did not see ${unsure.join(", ")} end, so some of these may be your own later changes.`);
  }
  const status = [...plan.left.values()].some((why) => why !== "made") ? EXIT.failed : 0;
  if (plan.changes.size === 0) {
    const hint =
      lines.length === 0 && !options.all ? " To take back what no command was seen to change, add --all." : "";
    await say("", `There is nothing to put back.${hint}`);
    return status;
  }
  if (options.dryRun) {
    await say("", "This was a dry run, so nothing was changed.");
    return status;
  }
  if (hasTerminal() && !options.yes) {
    const { confirm } = await import("@clack/prompts");
    if ((await confirm({ message: "Go ahead?" })) !== true) throw new SaysoError("cancelled", "nothing was undone");
  }

  const { id, failures } = await undoing.apply(step, plan.changes);
  for (const [path, why] of failures) console.error(`sayso: ${pathText(path)} was not put back: ${visibleLine(why)}`);
  await say("", `Put back ${counted(plan.changes.size - failures.size, "path")}. To take that back: sayso undo ${id}`);
  return failures.size > 0 ? EXIT.failed : status;
}
