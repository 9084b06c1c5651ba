import type { ListName, Rule } from "../../model/rule.js";
import { ruleId, toRule } from "../../policy/rule.js";
import type { Addition } from "../../store/edit.js";
import { readPolicy } from "../../store/first-policy.js";
import { editRules } from "../edit-rules.js";
import type { Setup } from "./options.js";

// An option that writes or runs code, such as `sed -i` or `find -delete`, is an effect that none of these covers.
const READING = [
  ..."ls cat head tail wc grep rg find sed sort diff jq echo stat file which".split(" "),
  ..."status diff log show blame grep ls-files rev-parse".split(" ").map((verb) => `git ${verb} *`),
  ...["git branch", "git branch --show-current", "git remote -v"],
];

const ASKING: Record<string, (string | Rule)[]> = {
  "a force-push": [
    ...["--force", "-f", "--force-with-lease", "--mirror"].map((option) => `git push ${option}`),
    { pattern: "git", args: ["push"], argPattern: "(^| )\\+" },
  ],
  "it discards uncommitted work": ["git reset --hard"],
  publishing: [
    ..."npm pnpm yarn bun cargo uv poetry".split(" ").map((tool) => `${tool} publish`),
    ...["twine upload", "gem push", "docker push", "gh release create"],
  ],
  merging: ["git merge", "gh pr merge", "glab mr merge"],
};

function addition(list: ListName, entry: string | Rule, reason?: string): Addition {
  return { agent: "*", list, entry: { ...toRule(entry, list), reason, grantedBy: "sayso init" } };
}

const STARTER_RULES = [
  ...READING.map((entry) => addition("allowlist", entry)),
  ...Object.entries(ASKING).flatMap(([reason, entries]) => entries.map((entry) => addition("asklist", entry, reason))),
];

export async function offerStarterRules({ locations, options, dialog }: Setup): Promise<void> {
  if (options.starterRules === false) return;
  const present = new Set(readPolicy(locations.stateDir).policy.rules.map(({ id }) => id));
  const add = STARTER_RULES.filter(({ agent, list, entry }) => !present.has(ruleId(agent, list, entry)));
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
