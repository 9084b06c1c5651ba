import { rmSync } from "node:fs";
import { join } from "node:path";
import { namesIn, readRecord, replaceFile } from "./files.js";

/** One command, edit or undo in one project, with the snapshots around it. */
export interface UndoStep {
  /** A command that may change several projects has the same id in each. */
  id: string;
  at: number;
  root: string;
  /** Absent for an undo. */
  agent?: string;
  session?: string;
  /** The command, or the edit in words, with secrets masked. */
  label: string;
  /** For an edit: the byte paths in the project that it names. What else changes meanwhile is not its doing. */
  files?: string[];
  /** Git's ids of the trees. There is none afterwards until the command, or its turn, is known to have ended. */
  before: string;
  after?: string;
  /** The one afterwards is from some time after it ended, so it may hold a person's changes too. */
  isLate?: boolean;
}

/** Each step is a file of its own, so that damage to one loses no other. */
export class StepLog {
  constructor(private readonly folder: string) {}

  get count(): number {
    return namesIn(this.folder).length;
  }

  /** Oldest first. With an id: that step, and those after it. */
  read(fromId?: string): UndoStep[] {
    const names = namesIn(this.folder).filter((name) => name.endsWith(".json"));
    const first = fromId === undefined ? 0 : names.findIndex((name) => name.endsWith(`-${fromId}.json`));
    return first < 0 ? [] : this.readNamed(names.slice(first));
  }

  readSince(at: number): UndoStep[] {
    return this.readNamed(namesIn(this.folder).filter((name) => Number.parseInt(name, 10) >= at));
  }

  private readNamed(names: string[]): UndoStep[] {
    const records = names.map((name) => readRecord<UndoStep>(join(this.folder, name)));
    return records.filter((step): step is UndoStep => Boolean(step.id && step.at && step.root && step.before));
  }

  /** A clock that is set back must not put the step before an earlier one. */
  add(step: Omit<UndoStep, "at">): UndoStep {
    const lastAt = Number.parseInt(namesIn(this.folder).at(-1) ?? "", 10) || 0;
    return this.save({ ...step, at: Math.max(Date.now(), lastAt + 1) });
  }

  save(step: UndoStep): UndoStep {
    replaceFile(join(this.folder, nameOf(step)), JSON.stringify(step));
    return step;
  }

  remove(step: UndoStep): void {
    rmSync(join(this.folder, nameOf(step)));
  }

  keepOnly(steps: UndoStep[]): void {
    const kept = new Set(steps.map(nameOf));
    for (const name of namesIn(this.folder)) if (!kept.has(name)) rmSync(join(this.folder, name));
  }
}

const nameOf = ({ at, id }: UndoStep): string => `${at}-${id}.json`;

/** For a step whose end was not seen: the first of the later ones by which it must have ended. Edits may run side by side. */
export function stepThatEnds({ files }: UndoStep, later: UndoStep[]): UndoStep | undefined {
  return later.find((next) => !files || !next.files || next.files.some((file) => files.includes(file)));
}

const ID_LETTERS = "23456789abcdefghjkmnpqrstuvwxyz";

export const newStepId = (): string =>
  Array.from({ length: 6 }, () => ID_LETTERS[Math.floor(Math.random() * ID_LETTERS.length)]).join("");
