// Takes sayso out of one agent in one place. The agent's installer says what goes, and the record what comes back.
import { messageOf } from "../../../src/base/error.js";
import { currentStore, FileDraft, saveDrafts } from "./draft.js";
import { isInstalledLine } from "./hook-command.js";
import { InstallRecord } from "./install-record.js";
import type { Installer, InstallResult, InstallTarget } from "./installer.js";
import { originalText, restoreOriginal } from "./original-file.js";
import { Rehearsal } from "./rehearsal.js";
import { linesRemovedIn, stateDirAskedBy } from "./removed-lines.js";

export interface RemovalPlan {
  /** Only those that change a file. */
  drafts: FileDraft[];
  notes: string[];
  /** As it is to be afterwards. */
  record: InstallRecord;
}

/** `projects` are the directories in which another hook of this agent could be. */
export function takeOut(installer: Installer, target: InstallTarget, projects: readonly string[]): InstallResult {
  const plan = planRemoval(installer, target, projects);
  if (!plan) return { changed: [], notes: [] };
  const { drafts, notes, record } = plan;
  currentStore().save(drafts);
  record.removeEmptyFolders();
  saveDrafts(record.toDrafts());
  return { changed: drafts.map(({ file }) => file), notes: drafts.length > 0 ? notes : [] };
}

/** Writes nothing. Undefined if sayso is not installed there, and no record says that it was. */
export function planRemoval(
  installer: Installer,
  target: InstallTarget,
  projects: readonly string[],
): RemovalPlan | undefined {
  const { name } = installer;
  const configProblem = problemOf(target.configFile);
  const hidden = configProblem && target.configFile;
  const trial = new Rehearsal(hidden);
  const hasHook = trial.run(() => installer.uninstall(target)).changed.length > 0;
  const lines = linesRemovedIn(trial, name);
  // The record is in the state directory that the hook asks, which need not be the one that this command was given.
  const asked = stateDirAskedBy(lines, name) ?? target.stateDir;
  const record = new InstallRecord(asked);
  const recorded = record.find(name, target.projectDir);
  if (!hasHook && !recorded) return undefined;

  const others = [undefined, ...projects].filter((scope) => scope !== target.projectDir);
  const stillAsking = trial.run(() =>
    others.flatMap((projectDir) => askers(installer, { ...target, projectDir }, record)),
  );
  const originals = record.originalsOf(name);
  const removal = new Rehearsal(hidden, (file) => originals[file] && originalText(originals[file], file));
  const { notes } = removal.run(() => {
    // The hook was deleted by hand, or with its project. With one in its place, the installer finds all that came with it.
    if (!hasHook) installer.install({ ...target, agent: recorded?.agent });
    return installer.uninstall({ ...target, stillAsking });
  });

  const drafts = [...removal.drafts.values()].filter((draft) => {
    const [current, original] = [removal.before.get(draft.file), originals[draft.file]];
    delete originals[draft.file];
    if (current === undefined || differsOnlyInSpaces(current, draft.text)) return false;
    if (original) restoreOriginal(draft, current, original);
    return true;
  });
  record.forget(name, target.projectDir);
  const byHand = new Set(lines.filter((line) => !isInstalledLine(line)));
  notes.push(...[...byHand].map((line) => `One of these hooks was written by hand: ${line}`));
  if (configProblem) notes.push(`The config cannot be read, so its resume entries stay: ${configProblem}`);
  if (asked !== target.stateDir)
    notes.push(`A hook asked the daemon in ${asked}. For the rest of that set-up, add --state-dir.`);
  return { drafts, notes, record };
}

function problemOf(configFile: string): string | undefined {
  try {
    new FileDraft(configFile).get([]);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/** The names that the agent asks as in this place. */
function askers(installer: Installer, target: InstallTarget, record: InstallRecord): string[] {
  try {
    return installer.wrapping(target)?.agents ?? [];
  } catch {
    // Its settings cannot be read for now, and may be mended.
    const recorded = record.find(installer.name, target.projectDir);
    return recorded || !target.projectDir ? [recorded?.agent ?? installer.name] : [];
  }
}

/** An edit that was made and taken back can leave other spaces behind. */
function differsOnlyInSpaces(one: string, other: string | undefined): boolean {
  return other !== undefined && one.replace(/\s/g, "") === other.replace(/\s/g, "");
}
