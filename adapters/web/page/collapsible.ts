import type { Board } from "./controls.js";
import { blockNode, button, element } from "./dom.js";
import { counted } from "./format.js";

/** A long block of code. All of its text is always in the page, and only its height changes. */
export class Collapsible {
  readonly root = element("div", "collapsible");
  private readonly toggle: HTMLButtonElement;
  private readonly size: string;

  constructor(text: string, board: Board) {
    const lines = text.split("\n").length;
    this.size = lines > 1 ? counted(lines, "line") : counted(text.length, "character");
    this.toggle = button("", "", () =>
      board.rearrange(() => {
        const open = !this.root.classList.contains("open");
        this.setOpen(open);
        if (!open) this.toggle.scrollIntoView({ block: "nearest" });
      }),
    );
    this.root.append(blockNode({ kind: "code", text }), this.toggle);
    this.setOpen(false);
  }

  setOpen(open: boolean): void {
    this.root.classList.toggle("open", open);
    this.toggle.textContent = open ? "Show only its start" : `Show all ${this.size}`;
    this.toggle.setAttribute("aria-expanded", String(open));
  }
}
