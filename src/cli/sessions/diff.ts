import { styleText } from "node:util";
import { lineCountsText, patchLines } from "../../api/session-words.js";
import { SaysoError } from "../../base/error.js";
import { visibleLine } from "../../base/visible.js";
import type { Locations } from "../../config/state.js";
import type { DiffResult } from "../../protocol/sessions.js";
import { callOperator } from "../local-daemon.js";
import { print, printJson } from "../print.js";
import { counted } from "../words.js";
import { routeOf } from "./choose.js";

const STYLES = { file: "bold", header: "bold", hunk: "cyan", added: "green", removed: "red", same: "reset" } as const;

export async function showDiff(
  { stateDir }: Locations,
  word: string | undefined,
  { json }: { json?: boolean },
): Promise<void> {
  const diff = (await callOperator(stateDir, "GET", `${await routeOf(stateDir, "diff", word)}/diff`)) as DiffResult;
  if ("unavailable" in diff) throw new SaysoError("not_found", `there is no diff: ${visibleLine(diff.unavailable)}`);
  if (json) return void (await printJson(diff));
  if (diff.files.length === 0) return console.log("Its latest turn has changed no file.");

  const hasColours = process.stdout.isTTY && process.stdout.hasColors();
  const patch = patchLines(diff.patch).map(({ kind, text }) => {
    const shown = text.split("\t").map(visibleLine).join("\t");
    return hasColours ? styleText(STYLES[kind], shown) : shown;
  });
  const lines = [
    ...diff.files.map((file) =>
      visibleLine(`${file.change.padEnd(8)} ${file.path}  ${lineCountsText(file)}`.trimEnd()),
    ),
    ...(diff.moreFiles ? [`and ${counted(diff.moreFiles, "more file")}`] : []),
    "",
    ...patch,
    ...(diff.isCut ? ["", "The diff is too long, and ends here."] : []),
  ];
  await print(`${lines.join("\n")}\n`);
}
