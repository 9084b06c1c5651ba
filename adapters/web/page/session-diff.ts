import type { SessionView } from "../../../src/api/session-views.js";
import { patchLines } from "../../../src/api/session-words.js";
import { visibleLine } from "../../../src/base/visible.js";
import { type DiffResult, patchName, type TurnDiff } from "../../../src/protocol/sessions.js";
import { call, loadFailureText } from "./api.js";
import { commandText, element, literal, setText } from "./dom.js";
import { counted } from "./format.js";
import { LiveList } from "./live-list.js";

/** Each diff is an errand for the session's machine, so it is asked for less often than the page looks. */
const RELOAD_MS = 6000;
/** A longer file starts folded. */
const OPEN_LINES = 60;

type DiffFile = TurnDiff["files"][number] & { lines?: ReturnType<typeof patchLines> };

/** What a session's latest turn has changed. */
export class SessionDiff {
  private readonly status = element("p", "note", "Loading…");
  private readonly files = new LiveList<DiffFile>(element("div", "diff"), ({ path }) => path, fileNode);
  readonly nodes = [this.status, this.files.root];
  private isLoading = false;
  private loaded: { at: number; news: string; isFinal: boolean } | undefined;

  constructor(private readonly route: string) {}

  async follow({ state, since, step }: SessionView): Promise<void> {
    const news = JSON.stringify([state, since, step]);
    const { loaded } = this;
    const isNew = loaded?.news !== news;
    if (this.isLoading || (!isNew && (loaded.isFinal || Date.now() - loaded.at < RELOAD_MS))) return;
    this.isLoading = true;
    try {
      const diff = await call<DiffResult>("GET", `${this.route}/diff`);
      // A step's last snapshot is taken a moment after the news of it.
      const isFinal = !isNew && state !== "working" && state !== "waiting" && "files" in diff;
      this.loaded = { at: Date.now(), news, isFinal };
      this.show(diff);
    } catch (error) {
      this.loaded = undefined;
      setText(this.status, loadFailureText("The changes", error));
    } finally {
      this.isLoading = false;
    }
  }

  private show(diff: DiffResult): void {
    this.files.show("files" in diff ? withLines(diff) : []);
    setText(this.status, "files" in diff ? summaryOf(diff) : `There is no diff: ${visibleLine(diff.unavailable)}.`);
  }
}

function summaryOf({ files, moreFiles = 0, isCut }: TurnDiff): string {
  if (files.length === 0) return "Its latest turn has changed no file.";
  const listed = moreFiles > 0 ? ` The first ${files.length} are listed.` : "";
  const cut = isCut ? " The diff is too long to show whole." : "";
  return `Its latest turn has changed ${counted(files.length + moreFiles, "file")}.${listed}${cut}`;
}

function withLines({ files, patch }: TurnDiff): DiffFile[] {
  const byTitle = new Map<string, NonNullable<DiffFile["lines"]>>();
  let lines: DiffFile["lines"] = [];
  for (const line of patchLines(patch)) {
    if (line.kind === "file") {
      lines = byTitle.get(line.text) ?? [];
      byTitle.set(line.text, lines);
    } else if (line.kind !== "header" || !/^(---|\+\+\+) /.test(line.text)) lines.push(line);
  }
  return files.map((file) => ({
    ...file,
    lines: byTitle.get(`diff --git a/${patchName(file.path)} b/${patchName(file.path)}`),
  }));
}

function fileNode({ path, change, added, removed, lines }: DiffFile, earlier?: HTMLElement): HTMLElement {
  const counts =
    added === undefined ? [] : [element("span", "added", `+${added}`), element("span", "removed", `−${removed ?? 0}`)];
  const summary = element("summary", "", literal(path), element("span", "counts", change, ...counts));
  const rows = lines?.map(({ kind, text }) =>
    element("span", kind, commandText(text.split("\t").map(visibleLine).join("\t"))),
  );
  const body = element("pre");
  for (const row of rows ?? []) body.append(row);
  const none = rows ? "No line has changed." : "Its lines are past the end of the diff.";
  const node = element("details", "", summary, rows?.length ? body : element("p", "note", none));
  node.open = earlier instanceof HTMLDetailsElement ? earlier.open : !!rows && rows.length <= OPEN_LINES;
  return node;
}
