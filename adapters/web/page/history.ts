import type { AuditView } from "../../../src/api/views.js";
import { clip, visible, visibleLine } from "../../../src/base/visible.js";
import { call, failureText } from "./api.js";
import { button, byId, element, facts, literal, phraseNodes } from "./dom.js";
import { counted, dateText } from "./format.js";

const PAGE = 50;
const TYPING_MS = 200;
const PREVIEW = { lines: 4, characters: 300 };

const TONES: Record<AuditView["outcome"], string> = {
  allowed: "allow",
  asked: "ask",
  denied: "deny",
  expired: "",
  withdrawn: "",
  refused: "deny",
  added: "",
  removed: "",
  delivered: "",
  failed: "deny",
};

/** The audit trail, newest first. */
export class HistoryView {
  private readonly search = byId<HTMLInputElement>("history-search");
  private readonly outcome = byId<HTMLSelectElement>("history-outcome");
  private readonly list = byId("history-list");
  private readonly status = byId("history-status");
  private readonly more = byId("history-more");
  private next: string | undefined;
  /** Answers can overtake each other, and only the last one asked for counts. */
  private asked = 0;
  private typing: number | undefined;

  constructor() {
    this.outcome.append(...Object.keys(TONES).map((name) => new Option(name)));
    this.outcome.addEventListener("change", () => this.open());
    this.search.addEventListener("input", () => {
      clearTimeout(this.typing);
      this.typing = window.setTimeout(() => this.open(), TYPING_MS);
    });
    this.more.addEventListener("click", () => this.load(this.next));
  }

  open(): Promise<void> {
    this.more.hidden = true;
    return this.load(undefined);
  }

  private async load(cursor = ""): Promise<void> {
    const turn = ++this.asked;
    const filter = { search: this.search.value.trim(), outcome: this.outcome.value };
    const query = new URLSearchParams(Object.entries({ ...filter, cursor }).filter(([, value]) => value));
    try {
      const page = await call<{ entries: AuditView[]; next?: string }>("GET", `/v1/audit?limit=${PAGE}&${query}`);
      if (turn !== this.asked) return;
      if (!cursor) this.list.replaceChildren();
      this.list.append(...page.entries.map(row));
      this.next = page.next;
      this.more.hidden = !page.next;
      const none = filter.search || filter.outcome ? "Nothing matches." : "Nothing has happened yet.";
      const shown = this.list.childElementCount;
      this.status.textContent = shown === 0 ? none : `Showing ${page.next ? "the newest " : ""}${shown}.`;
    } catch (error) {
      if (turn === this.asked) this.status.textContent = failureText(error);
    }
  }
}

function row({ at, event, outcome, agent, request, command, cwd, who, why }: AuditView): HTMLElement {
  const details = element(
    "div",
    "",
    ...(command ? commandNodes(visible(command)) : []),
    why && element("p", "", ...phraseNodes(why)),
    facts(
      dateText(at),
      who ? `${event} by ${visibleLine(who)}` : event,
      agent && (agent === "*" ? "every agent" : literal(agent)),
      cwd && literal(cwd),
      request && `request ${visibleLine(request)}`,
    ),
  );
  return element("li", "", element("span", `tag ${TONES[outcome]}`, outcome), details);
}

function commandNodes(command: string): HTMLElement[] {
  const start = clip(command, PREVIEW.characters).split("\n").slice(0, PREVIEW.lines).join("\n");
  const shown = element("pre", "", start);
  if (start === command) return [shown];
  const offer = `Show all ${counted(command.length, "character")}`;
  const toggle = button(offer, "quiet", () => {
    const whole = toggle.textContent === offer;
    [shown.textContent, toggle.textContent] = whole ? [command, "Show only its start"] : [start, offer];
  });
  return [shown, toggle];
}
