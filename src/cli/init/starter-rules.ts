import type { Entry, ListName, Rule } from "../../model/rule.js";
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
  "The starter rules let every agent run what only looks, without asking: ls, cat, grep, git log, gh pr view, kubectl get and the like, in its project. They do not cover reading your files elsewhere, reading a credential such as ~/.ssh or .env, or calling another machine's address. They always ask before publishing, merging and what can lose work or data, such as a force-push or reset --hard.";

interface StarterRule {
  list: ListName;
  rule: Rule;
}

const allow = (entry: Entry): StarterRule => ({ list: "allowlist", rule: toRule(entry, "allowlist") });
const ask = (entry: Entry, reason: string): StarterRule => ({
  list: "asklist",
  rule: { ...toRule(entry, "asklist"), reason },
});

/** What `init` offers every agent: it may look, and is always asked about before it destroys, publishes or merges. */
export function starterRules(): StarterRule[] {
  return [
    allow({ impact: "look" }),
    ask({ impact: "destroy" }, "it can lose work or data"),
    ...PUBLISHING.map((entry) => ask(entry, "publishing")),
    ...MERGING.map((entry) => ask(entry, "merging")),
  ];
}

export async function offerStarterRules({ locations, options, dialog }: Setup): Promise<void> {
  if (options.starterRules === false) return;
  const { rules } = (await readOwnPolicy(locations)).policy;
  const present = new Set(rules.map(({ id }) => id));
  const all = starterRules().map(
    ({ list, rule }): Addition => ({ agent: "*", list, entry: { ...rule, grantedBy: GRANTED_BY } }),
  );
  const add = all.filter(({ agent, list, entry }) => !present.has(ruleId(agent, list, entry)));
  if (add.length === 0) return;

  if (options.starterRules === undefined) {
    if (dialog.canAsk) dialog.tell(DESCRIPTION);
    // Someone who has rules may have removed these on purpose, so --yes never adds them.
    if (!(await dialog.offer("Add the starter rules?", present.size === 0))) return;
  }
  await editRules(locations, { add });
  dialog.done(`Added ${counted(add.length, "starter rule")}. \`sayso rules list\` shows them.`);
}
