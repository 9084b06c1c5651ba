import { visibleLine } from "../../../src/base/visible.js";
import type { Burst, BurstDecision, BurstItem, BurstResult } from "../protocol.js";
import { call, changeFailureText, isReplyLost } from "./api.js";
import type { Card } from "./card.js";
import { type Board, Controls } from "./controls.js";
import { blockNode, button, byId, element, errorLine, focusOn, literal, setText } from "./dom.js";
import { counted } from "./format.js";

const MIN_BURST = 3;

/** A card for each agent that has several requests waiting. They are below the others, so that they move no button. */
export class BurstList {
  readonly cards = new Map<string, BurstSection>();
  private readonly list = byId("bursts");
  private readonly shortcut = byId("to-bursts");

  constructor(
    private readonly board: Board,
    private readonly ownCards: ReadonlyMap<string, Card>,
  ) {
    this.shortcut.addEventListener("click", () =>
      board.rearrange(() => {
        this.list.scrollIntoView({ block: "start" });
        focusOn(this.list.children[0]);
      }),
    );
  }

  /** Gives up the height that `apply` kept. */
  shrink(): void {
    this.list.style.minHeight = "";
  }

  apply(bursts: Burst[]): void {
    // A page that gets shorter can scroll, which would move every button.
    if (this.cards.size > 0) this.list.style.minHeight = `${this.list.offsetHeight}px`;
    for (const [key, card] of this.cards) {
      if (bursts.some((burst) => burst.key === key && burst.items.length > 1)) continue;
      card.root.remove();
      this.cards.delete(key);
    }
    for (const burst of bursts) {
      const known = this.cards.get(burst.key);
      if (known) known.update(burst);
      else if (burst.items.length >= MIN_BURST) {
        const card = new BurstSection(burst, this.board, this.ownCards, () => this.shrink());
        this.cards.set(burst.key, card);
        this.list.append(card.root);
        setText(byId("burst-outcome"), "");
      }
    }
    this.shortcut.hidden = this.cards.size === 0;
  }
}

/** Its buttons decide what it lists. Once it has been on the screen, only a press on Add makes that list longer. */
class BurstSection {
  readonly root = element("section", "card burst");
  readonly controls = new Controls();
  private readonly list = element("ol");
  private readonly note = element("p", "facts");
  private readonly error = errorLine();
  private readonly allow = button("", "decides go", () => this.decide("allow-once"));
  private readonly deny = button("Deny all", "decides stop", () => this.decide("deny"));
  private readonly add = button("", "quiet", () => this.addNewer());
  private readonly listed = new Map<string, HTMLElement>();
  private hasBeenSeen = false;
  /** The requests of a press whose reply was lost. */
  private unconfirmed: string[] = [];

  constructor(
    private burst: Burst,
    private readonly board: Board,
    private readonly ownCards: ReadonlyMap<string, Card>,
    private readonly shrinkList: () => void,
  ) {
    this.root.setAttribute("aria-label", `Requests of ${visibleLine(burst.asker)}`);
    this.root.dataset.status = "pending";
    const title = element("h3", "", "Answer together for ", literal(burst.asker));
    const buttons = element("div", "buttons", this.allow, this.deny);
    this.controls.root.append(element("div", "choices", buttons, element("div", "toggles", this.add)));
    this.root.append(element("header", "", title), this.list, this.note, this.controls.root, this.error);
    new IntersectionObserver((entries) => {
      if (entries.some((entry) => entry.isIntersecting)) this.hasBeenSeen = true;
    }).observe(this.list);
    this.update(burst);
  }

  update(burst: Burst): void {
    this.burst = burst;
    for (const [id, row] of this.listed) {
      if (burst.items.some((item) => item.id === id)) continue;
      row.remove();
      this.listed.delete(id);
    }
    if (this.unconfirmed.length > 0 && !this.unconfirmed.some((id) => this.listed.has(id))) {
      this.unconfirmed = [];
      this.error.textContent = "";
    }
    if (!this.hasBeenSeen) this.include(this.newer);
    setText(this.allow, `Allow all ${this.listed.size} once`);
    this.allow.hidden = this.listed.size === 0;
    this.deny.hidden = this.listed.size === 0;
    setText(this.add, `Add ${this.newer.length} more to this list`);
    this.add.hidden = this.newer.length === 0;
    const leftOut = `Left out: ${counted(burst.leftOut, "request")} that must be answered one by one.`;
    setText(this.note, burst.leftOut > 0 ? leftOut : "");
  }

  private get newer(): BurstItem[] {
    return this.burst.items.filter(({ id }) => !this.listed.has(id));
  }

  private include(items: BurstItem[]): void {
    for (const { id, blocks } of items) {
      const row = element("li", "", ...blocks.map(blockNode));
      this.listed.set(id, row);
      this.list.append(row);
    }
    if (items.length > 0) this.controls.hold();
  }

  private addNewer(): void {
    const [first] = this.newer;
    this.board.rearrange(() => {
      this.include(this.newer);
      this.update(this.burst);
      const row = first && this.listed.get(first.id);
      row?.scrollIntoView({ block: "nearest" });
      focusOn(row);
    });
  }

  private async decide(decision: BurstDecision["decision"]): Promise<void> {
    this.controls.setBusy(true);
    const ids = [...this.listed.keys()];
    this.unconfirmed = [];
    try {
      const result = await this.send(ids, decision);
      await this.board.refresh();
      // The outcome is above the list, so what still waits comes right after it.
      this.board.rearrange(() => this.board.clearSettled());
      this.report(byId("burst-outcome"), outcomeText(decision, result));
    } catch (error) {
      this.report(this.error, changeFailureText(error));
      if (isReplyLost(error)) this.unconfirmed = ids;
      await this.board.refresh();
    }
    this.controls.setBusy(false);
  }

  /** A request with a reason typed on its own card is denied by that card, so that the agent gets the reason. */
  private async send(ids: string[], decision: BurstDecision["decision"]): Promise<BurstResult> {
    const withReasons = ids
      .flatMap((id) => this.ownCards.get(id) ?? [])
      .filter((card) => decision === "deny" && card.hasReason);
    const others = ids.filter((id) => !withReasons.some(({ view }) => view.id === id));
    const nothing: BurstResult = { decided: 0, late: 0, failed: 0 };
    const [result, ...acknowledged] = await Promise.all([
      others.length > 0 ? call<BurstResult>("POST", "/v1/burst", { ids: others, decision }) : nothing,
      ...withReasons.map((card) => card.deny()),
    ]);
    for (const [index, card] of withReasons.entries()) {
      if (acknowledged[index] || card.view.status === "denied") result.decided++;
      else if (card.isPending) result.failed++;
      else result.late++;
    }
    return { failure: "see the card with your reason", ...result };
  }

  private report(line: HTMLElement, text: string): void {
    this.board.rearrange(() => {
      this.shrinkList();
      this.error.textContent = "";
      line.textContent = text;
      line.scrollIntoView({ block: "nearest" });
    });
    focusOn(line);
  }
}

function outcomeText(
  decision: BurstDecision["decision"],
  { decided, late, failed, failure = "" }: BurstResult,
): string {
  const requests = counted(decided, "request");
  const sentences = [decision === "deny" ? `Denied ${requests}.` : `Allowed ${requests} once.`];
  if (late > 0) sentences.push(`${late} had already been settled.`);
  if (failed > 0) sentences.push(`${failed} could not be decided: ${visibleLine(failure)}`);
  return sentences.join(" ");
}
