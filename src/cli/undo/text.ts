// What `sayso undo` prints.
import { DAY, formatDuration, HOUR, MINUTE, SECOND } from "../../base/duration.js";
import { clip, visibleLine } from "../../base/visible.js";
import { directoryOf, toText } from "../../snapshots/disk.js";
import type { UndoPlan, WhyLeft } from "../../snapshots/plan.js";
import type { UndoStep } from "../../snapshots/steps.js";
import type { PathChange } from "../../snapshots/tree.js";

const LABEL_CHARS = 100;
/** A longer list would scroll the question off the screen. `--dry-run` prints all of it. */
const MOST_LINES = 40;

const REASONS: Record<WhyLeft, string> = {
  changed: "it was changed again afterwards; --force overwrites it",
  unsaved: "no snapshot can hold what is there now; --force overwrites it for good",
  lost: "snapshots leave it out, so it cannot be put back",
  made: "it is new, but snapshots leave it out, so delete it yourself",
  blocked: "other files are in the way",
};

export const pathText = (path: string): string => visibleLine(toText(path) || ".");

function ago(at: number): string {
  const ms = Math.max(SECOND, Date.now() - at);
  const unit = [DAY, HOUR, MINUTE].find((one) => ms >= one) ?? SECOND;
  return `${formatDuration(ms - (ms % unit))} ago`;
}

export function stepLine({ id, at, agent = "you", label }: UndoStep): string {
  return visibleLine(`${id}  ${ago(at).padEnd(14)}  ${agent}: ${clip(label, LABEL_CHARS)}`);
}

function changeLine(path: string, { from, to }: PathChange): string {
  const name = pathText(path) + ((to ?? from)?.kind === "directory" ? "/" : "");
  if (!to) return `remove   ${name}`;
  if (!from) return `restore  ${name}`;
  const isOnlyMode = from.kind === to.kind && from.blob === to.blob;
  return `revert   ${name}${isOnlyMode ? ` (mode ${from.mode.toString(8)} to ${to.mode.toString(8)})` : ""}`;
}

export function planLines({ changes, left }: UndoPlan, isWhole: boolean): string[] {
  const some = (lines: string[]): string[] =>
    isWhole || lines.length <= MOST_LINES
      ? lines
      : [...lines.slice(0, MOST_LINES), `and ${lines.length - MOST_LINES} more, which --dry-run lists`];
  const byPath = <T>(map: Map<string, T>): [string, T][] => [...map].sort(([a], [b]) => (a < b ? -1 : 1));
  // A directory that stays speaks for what is in it.
  const kept = byPath(left).filter(([path, why]) => path === "" || left.get(directoryOf(path)) !== why);
  const isRestored = (path: string): boolean => changes.has(path) && !changes.get(path)?.from;
  // So does one that comes back, where nothing can be lost.
  const shown = byPath(changes).filter(([path]) => isWhole || path === "" || !isRestored(directoryOf(path)));
  return [
    ...some(shown.map(([path, change]) => changeLine(path, change))),
    ...some(kept.map(([path, why]) => `leave    ${pathText(path)}: ${REASONS[why]}`)),
  ];
}
