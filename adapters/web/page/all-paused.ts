// The pause of everything: its button in Sessions, and the notice that every view has while it lasts.
import type { HoldView } from "../../../src/api/session-views.js";
import { holdText } from "../../../src/api/session-words.js";
import { visibleLine } from "../../../src/base/visible.js";
import { call, changeFailureText } from "./api.js";
import { byId, setText } from "./dom.js";

const pauseAll = byId("pause-all");
const continueAll = byId("continue-all");

export function showAllPaused(hold: HoldView | undefined): void {
  byId("all-paused").hidden = !hold;
  setText(byId("all-paused-text"), hold ? visibleLine(holdText(hold)) : "");
  pauseAll.setAttribute("aria-disabled", String(!!hold));
  continueAll.setAttribute("aria-disabled", String(!hold));
}

export function offerPauseOfAll(refresh: () => Promise<void>): void {
  for (const [control, verb, error] of [
    [pauseAll, "pause", byId("pause-all-error")],
    [continueAll, "continue", byId("continue-all-error")],
  ] as const) {
    control.addEventListener("click", async () => {
      if (control.getAttribute("aria-disabled") === "true") return;
      control.setAttribute("aria-disabled", "true");
      setText(error, "");
      // A second press must not also end the pauses that sessions have of their own.
      const query = verb === "continue" ? "?keepOwn=true" : "";
      await call("POST", `/v1/sessions/all/${verb}${query}`, {}).catch((failure: unknown) =>
        setText(error, changeFailureText(failure)),
      );
      await refresh();
    });
  }
}
