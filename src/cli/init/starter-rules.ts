import { isDeepStrictEqual } from "node:util";
import type { Entry, ListName, Rule } from "../../model/rule.js";
import type { PolicyRule } from "../../policy/policy-rule.js";
import { ruleId, toRule } from "../../policy/rule.js";
import type { Addition } from "../../store/edit.js";
import { editRules } from "../rules/edit-rules.js";
import { readOwnPolicy } from "../storage/with-storage.js";
import { counted } from "../words.js";
import type { Setup } from "./options.js";

const GRANTED_BY = "sayso init";

const PUBLISHING = [
  ..."npm pnpm yarn bun cargo uv poetry".split(" ").map((tool) => `${tool} publish`),
  ...["twine upload", "gem push", "docker push", "gh release create"],
];
const MERGING = ["git merge", "gh pr merge", "glab mr merge"];

const DESCRIPTION =
  "The starter rules let every agent run what only looks, without asking: ls, cat, grep, git log, gh pr view, kubectl get and the like, in its project. They do not cover reading your files elsewhere, reading a credential such as ~/.ssh or .env, or calling another machine's address. They always ask before publishing, merging and what cannot be undone, such as a force-push or reset --hard.";

interface StarterRule {
  list: ListName;
  rule: Rule;
}

const allow = (entry: Entry): StarterRule => ({ list: "allowlist", rule: toRule(entry, "allowlist") });
const ask = (entry: Entry, reason: string): StarterRule => ({
  list: "asklist",
  rule: { ...toRule(entry, "asklist"), reason },
});

/** What earlier releases' `init` added and the rules by impact replace. Its `cat`, for one, also reads credentials. */
const OUTDATED: StarterRule[] = [
  ..."ls cat head tail wc grep rg find sed sort diff jq echo stat file which".split(" ").map(allow),
  ..."status diff log show blame grep ls-files rev-parse".split(" ").map((verb) => allow(`git ${verb} *`)),
  ...["git branch", "git branch --show-current", "git remote -v"].map(allow),
  ...["--force", "-f", "--force-with-lease", "--mirror"].map((option) => ask(`git push ${option}`, "a force-push")),
  ask({ pattern: "git", args: ["push"], argPattern: "(^| )\\+" }, "a force-push"),
  ask("git reset --hard", "it discards uncommitted work"),
];

/** What `init` offers every agent: it may look, and is always asked about before it destroys, publishes or merges. */
export function starterRules(): StarterRule[] {
  return [
    allow({ impact: "look" }),
    ask({ impact: "destroy" }, "it cannot be undone"),
    ...PUBLISHING.map((entry) => ask(entry, "publishing")),
    ...MERGING.map((entry) => ask(entry, "merging")),
  ];
}

function isOutdated({ agent, list, rule }: PolicyRule): boolean {
  const isAsWritten = (old: StarterRule): boolean => isDeepStrictEqual(rule, { ...old.rule, grantedBy: GRANTED_BY });
  return agent === "*" && OUTDATED.some((old) => old.list === list && isAsWritten(old));
}

/** Rules are removed by id, so one stays if a person has written the same rule beside it. */
function outdatedIds(rules: readonly PolicyRule[]): string[] {
  const kept = new Set(rules.filter((rule) => !isOutdated(rule)).map(({ id }) => id));
  return [...new Set(rules.map(({ id }) => id))].filter((id) => !kept.has(id));
}

export async function offerStarterRules({ locations, options, dialog }: Setup): Promise<void> {
  if (options.starterRules === false) return;
  const { rules } = (await readOwnPolicy(locations)).policy;
  const present = new Set(rules.map(({ id }) => id));
  const all = starterRules().map(
    ({ list, rule }): Addition => ({ agent: "*", list, entry: { ...rule, grantedBy: GRANTED_BY } }),
  );
  const add = all.filter(({ agent, list, entry }) => !present.has(ruleId(agent, list, entry)));
  const remove = outdatedIds(rules);
  if (add.length === 0 && remove.length === 0) return;

  const isUpgrade = remove.length > 0;
  const earlier = counted(remove.length, "earlier starter rule");
  if (options.starterRules === undefined) {
    if (dialog.canAsk) dialog.tell(DESCRIPTION);
    if (isUpgrade) {
      dialog.tell(
        `You have ${earlier}. Those go by a command's name, so the one for cat also reads credentials. \`sayso init --starter-rules\` replaces them, and keeps every rule that you wrote or edited.`,
      );
    }
    // Someone who has rules may have removed these on purpose, so --yes never changes them.
    const usual = present.size === 0 || (isUpgrade && dialog.canAsk);
    if (!(await dialog.offer(isUpgrade ? "Replace them with the new starter rules?" : "Add the starter rules?", usual)))
      return;
  }
  await editRules(locations, { add, remove });
  const removal = isUpgrade ? `, and removed ${earlier}` : "";
  dialog.done(`Added ${counted(add.length, "starter rule")}${removal}. \`sayso rules list\` shows them.`);
}
