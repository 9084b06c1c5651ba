import type { Entry, ListName, Rule } from "../../model/rule.js";
import { ruleId, toRule } from "../../policy/rule.js";
import type { Addition } from "../../store/edit.js";
import { readPolicy } from "../../store/first-policy.js";
import { editRules } from "../edit-rules.js";
import type { Setup } from "./options.js";

const PUBLISHING = [
  ..."npm pnpm yarn bun cargo uv poetry".split(" ").map((tool) => `${tool} publish`),
  ...["twine upload", "gem push", "docker push", "gh release create"],
];
const MERGING = ["git merge", "gh pr merge", "glab mr merge"];

/** What `init` offers every agent: it may look, and is always asked about before it destroys, publishes or merges. */
export function starterRules(): { list: ListName; rule: Rule }[] {
  const ask = (entry: Entry, reason: string): { list: ListName; rule: Rule } => ({
    list: "asklist",
    rule: { ...toRule(entry, "asklist"), reason },
  });
  return [
    { list: "allowlist", rule: { impact: "look" } },
    ask({ impact: "destroy" }, "it cannot be undone"),
    ...PUBLISHING.map((entry) => ask(entry, "publishing")),
    ...MERGING.map((entry) => ask(entry, "merging")),
  ];
}

export async function offerStarterRules({ locations, options, dialog }: Setup): Promise<void> {
  if (options.starterRules === false) return;
  const present = new Set(readPolicy(locations.stateDir).policy.rules.map(({ id }) => id));
  const all = starterRules().map(
    ({ list, rule }): Addition => ({ agent: "*", list, entry: { ...rule, grantedBy: "sayso init" } }),
  );
  const add = all.filter(({ agent, list, entry }) => !present.has(ruleId(agent, list, entry)));
  if (add.length === 0) return;
  if (options.starterRules === undefined) {
    if (dialog.canAsk) {
      dialog.tell(
        "The starter rules let every agent read without asking: ls, cat, grep, find, git status, git log and the like, on any file that you can read. They always ask about force-pushes, reset --hard, publishing and merging.",
      );
    }
    // Someone who has rules may have removed these on purpose.
    if (!(await dialog.offer("Add the starter rules?", present.size === 0))) return;
  }
  await editRules(locations.stateDir, { add });
  dialog.done(`Added ${add.length} starter rules. \`sayso rules list\` shows them.`);
}
