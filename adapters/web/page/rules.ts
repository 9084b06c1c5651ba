import type { ListedRule } from "../../../src/approvals/rule-list.js";
import { hasCode } from "../../../src/base/error.js";
import { visibleLine } from "../../../src/base/visible.js";
import { holdsWords, wordsOf } from "../../../src/ledger/words.js";
import type { CardsUpdate } from "../protocol.js";
import { call, changeFailureText, loadFailureText } from "./api.js";
import {
  announce,
  button,
  byId,
  element,
  errorLine,
  facts,
  focusOn,
  literal,
  phraseNodes,
  prose,
  setText,
} from "./dom.js";
import { counted, dateText, numberText } from "./format.js";
import { chosenMachines, machineFact } from "./machines.js";

const PAGE = 100;

const verdictOf = (rule: ListedRule): string => rule.list.replace(/list$/, "");

async function fetchRules(): Promise<ListedRule[]> {
  const { rules } = await call<{ rules: ListedRule[] }>("GET", `/v1/rules?${new URLSearchParams(chosenMachines())}`);
  return rules.sort((a, b) => (b.grantedAt ?? "").localeCompare(a.grantedAt ?? ""));
}

/** The rules as they were when the view was opened, so that no row moves under a finger. The newest grants are first. */
export class RulesView {
  private readonly filter = byId<HTMLInputElement>("rules-filter");
  private readonly list = byId("rules-list");
  private readonly status = byId("rules-status");
  private readonly more = byId("rules-more");
  private readonly reload = byId("rules-reload");
  private policyVersion: string | undefined;
  /** Answers can overtake each other, and only the last one asked for counts. */
  private asked = 0;
  /** Undefined until they have been loaded, and after a failure. */
  private rules: ListedRule[] | undefined;
  private isLoading = false;
  private matching: ListedRule[] = [];

  constructor() {
    this.filter.addEventListener("input", () => this.showFirst());
    this.more.addEventListener("click", () => {
      const firstNew = this.list.childElementCount;
      this.showMore();
      focusOn(this.list.children[firstNew]);
    });
    this.reload.addEventListener("click", async () => {
      await this.open();
      focusOn(this.list.children[0] ?? this.status);
    });
  }

  /** Offers to draw the list again if the policy now has other rules. */
  async follow({ policyVersion }: CardsUpdate): Promise<void> {
    if (!this.rules) return this.isLoading ? undefined : this.open();
    if (policyVersion === this.policyVersion) return;
    const current = await fetchRules().catch(() => undefined);
    if (!current) return;
    this.policyVersion = policyVersion;
    const ids = (rules: ListedRule[]): string => rules.map(({ id }) => id).join();
    this.reload.hidden = ids(current) === ids(this.rules ?? current);
  }

  async open(): Promise<void> {
    const turn = ++this.asked;
    this.isLoading = true;
    try {
      const rules = await fetchRules();
      if (turn !== this.asked) return;
      this.rules = rules;
      this.reload.hidden = true;
      this.showFirst();
    } catch (error) {
      if (turn !== this.asked) return;
      this.rules = undefined;
      this.list.replaceChildren();
      this.more.hidden = true;
      this.reload.hidden = true;
      setText(this.status, loadFailureText("The rules", error));
    } finally {
      if (turn === this.asked) this.isLoading = false;
    }
  }

  private showFirst(): void {
    if (!this.rules) return;
    const words = wordsOf(this.filter.value);
    this.matching = this.rules.filter((rule) => {
      const agent = rule.agent === "*" ? "every agent" : rule.agent;
      const { id, text, machine, owner, session, grantedBy, reason } = rule;
      return holdsWords(words, [verdictOf(rule), text, agent, machine, owner, session, grantedBy, reason, id]);
    });
    this.list.replaceChildren();
    this.showMore();
  }

  private showMore(): void {
    const from = this.list.childElementCount;
    this.list.append(...this.matching.slice(from, from + PAGE).map((rule) => this.row(rule)));
    const [shown, all] = [this.list.childElementCount, this.matching.length];
    this.more.hidden = shown === all;
    const isNarrowed = Object.keys(chosenMachines()).length > 0;
    if (this.rules?.length === 0 && !isNarrowed)
      this.status.textContent = "There are no rules yet. “Allow always” on a card adds one.";
    else if (all === 0) this.status.textContent = "No rule matches.";
    else this.status.textContent = shown < all ? `Showing ${numberText(shown)} of ${counted(all, "rule")}.` : "";
  }

  private row(rule: ListedRule): HTMLElement {
    const error = errorLine();
    const text = element("p", "", ...phraseNodes(rule.parts));
    text.id = `rule-${this.list.childElementCount}-${rule.id}`;
    const revoke = button("Revoke", "stop", async () => {
      const warning = `Without this ${verdictOf(rule)} rule, agents can do more. Revoke it?\n\n${visibleLine(rule.text)}`;
      if (rule.list !== "allowlist" && !confirm(warning)) return;
      revoke.setAttribute("aria-disabled", "true");
      try {
        // It is gone already if an earlier try arrived and only its reply was lost.
        await call("DELETE", `/v1/rules/${rule.id}`).catch((failure: unknown) => {
          if (!hasCode(failure, "not_found")) throw failure;
        });
        this.rules = this.rules?.filter((each) => each !== rule);
        [error.textContent, revoke.textContent] = ["", "Revoked"];
        row.classList.add("revoked");
        announce(`Revoked: ${text.textContent}`);
      } catch (failure) {
        error.textContent = changeFailureText(failure);
        revoke.removeAttribute("aria-disabled");
      }
    });
    revoke.setAttribute("aria-describedby", text.id);
    const tag = element("span", `tag ${verdictOf(rule)}`, verdictOf(rule));
    const row = element("li", "", tag, element("div", "", text, particulars(rule), error));
    if (!rule.base) row.append(revoke);
    return row;
  }
}

function particulars(rule: ListedRule): HTMLElement {
  const when = rule.grantedAt ? `, ${dateText(rule.grantedAt)}` : "";
  const author = rule.grantedBy
    ? element("span", "", "by ", prose(visibleLine(rule.grantedBy)), when)
    : "written by hand";
  return facts(
    rule.agent === "*" ? "every agent" : literal(rule.agent),
    machineFact(rule, "only on "),
    rule.session &&
      element("span", "", rule.job ? "only for the job " : "only in session ", literal(rule.job ?? rule.session)),
    rule.expiresAt && `${rule.lapsed ? "lapsed" : "expires"} ${dateText(rule.expiresAt)}`,
    rule.reason && element("span", "", "reason: ", prose(visibleLine(rule.reason))),
    rule.base ? element("span", "", "in the base policy: change it in ", literal(rule.base)) : author,
    counted(rule.uses, "use") + (rule.lastUsedAt ? `, last ${dateText(rule.lastUsedAt)}` : ""),
  );
}
