// A row of "What asks most": what the policy says of it now, and a button for the rules that would cover it.
import type { FrequentCommand, ObservedCommand } from "../../../src/api/overview.js";
import { visible } from "../../../src/base/visible.js";
import type { Phrase } from "../../../src/model/phrase.js";
import { assignmentsOf } from "../../../src/model/variables.js";
import { call, changeFailureText } from "./api.js";
import { Controls } from "./controls.js";
import { announce, blockNode, button, element, errorLine, facts, focusOn, literal, phraseNodes } from "./dom.js";
import { counted, numberText } from "./format.js";
import { machineFact } from "./machines.js";

/** What went wrong with the last press. It outlasts its row, which is drawn anew when its rules change. */
let lastPress = { id: "", problem: "" };

const line = (label: string, words: Phrase): HTMLElement =>
  element("p", "", element("span", "label", label), " ", ...phraseNodes(words));

const lines = (label: string, phrases: Phrase[]): HTMLElement[] =>
  phrases.map((words, index) => line(index > 0 ? "and:" : label, words));

function standing({ verdict, why, covering, rules }: FrequentCommand): HTMLElement[] {
  switch (verdict) {
    case "allow":
      return covering.length > 0 ? lines("Now covered by:", covering) : [line("No longer asks:", why)];
    case "deny":
      return [line("Now denied:", why)];
    case "ask":
      return rules.length > 0 ? lines("Would be covered by:", rules) : [line("No grant is offered:", why)];
    case "unknown":
      return [
        line("Cannot be judged now:", why),
        ...lines("The policy now has:", covering),
        ...lines("Its card offered:", rules),
      ];
  }
}

/** `reload` draws the list again. */
export function suggestionRow(frequent: FrequentCommand, reload: () => Promise<void>): HTMLElement {
  const { id, agent, command, cwd, env, rules, warning, asked, allowed, denied } = frequent;
  const details = element(
    "div",
    "",
    blockNode({ kind: "code", text: visible(command) }),
    ...standing(frequent),
    warning && line(warning.label, warning.does),
    facts(
      literal(agent),
      machineFact(frequent),
      literal(cwd),
      ...assignmentsOf(env).map(literal),
      `${numberText(allowed)} allowed`,
      `${numberText(denied)} denied`,
    ),
    rules.length > 0 && addControls(frequent, reload),
    Object.assign(errorLine(), { textContent: lastPress.id === id ? lastPress.problem : "" }),
  );
  const row = element("li", "", element("span", "tag ask", counted(asked, "time")), details);
  row.id = `suggestion-${id}`;
  return row;
}

/** No request was made for it, so there is none to judge again or to grant from. */
export function observedRow(observed: ObservedCommand): HTMLElement {
  const { agent = "", command = "", why = "", count } = observed;
  const details = element(
    "div",
    "",
    blockNode({ kind: "code", text: visible(command) }),
    line("Why:", [{ text: visible(why) }]),
    facts(literal(agent), machineFact(observed)),
  );
  return element("li", "", element("span", "tag ask", counted(count, "time")), details);
}

function addControls(frequent: FrequentCommand, reload: () => Promise<void>): HTMLElement {
  const { id, agent, rules, digest } = frequent;
  const controls = new Controls();
  const add = button(rules.length > 1 ? `Add these ${rules.length} rules` : "Add this rule", "decides", async () => {
    controls.setBusy(true);
    const problem = await call("POST", `/v1/suggestions/${id}`, { digest }).then(() => "", changeFailureText);
    lastPress = { id, problem };
    await reload();
    controls.setBusy(false);
    // The row may have been drawn anew by now.
    const row = document.getElementById(`suggestion-${id}`) ?? undefined;
    row?.querySelector(".error")?.replaceChildren(problem);
    if (!problem) announce(`Added ${counted(rules.length, "rule")}.`);
    focusOn(row);
  });
  const scope = element(
    "span",
    "label",
    "for ",
    literal(agent),
    " in every session",
    machineFact(frequent, ", only on "),
  );
  controls.root.append(add, scope);
  // Rows change places when the list is drawn again.
  controls.hold();
  return controls.root;
}
