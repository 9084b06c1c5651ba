import { ruleText } from "../../approvals/rule-changes.js";
import { SaysoError } from "../../base/error.js";
import { visibleLine } from "../../base/visible.js";
import type { Locations } from "../../config/state.js";
import { assertRemovable } from "../../store/based-store.js";
import { readWholePolicy } from "../storage/with-storage.js";
import { agentText } from "../words.js";
import { editRules } from "./edit-rules.js";

export async function removeRules(locations: Locations, typedIds: string[]): Promise<void> {
  const ids = typedIds.map((id) => id.toLowerCase());
  const snapshot = await readWholePolicy(locations);
  assertRemovable(snapshot, ids);
  const known = new Map(snapshot.policy.rules.map((rule) => [rule.id, rule]));
  const unknown = ids.filter((id) => !known.has(id));
  if (unknown.length > 0)
    throw new SaysoError("not_found", `there is no rule ${unknown.join(", ")}; \`sayso rules list\` shows the ids`);
  await editRules(locations, { remove: ids });
  for (const { id, agent, rule, list } of ids.flatMap((each) => known.get(each) ?? [])) {
    console.log(visibleLine(`Removed ${id} from ${agentText(agent)}: ${ruleText(rule, list)}`));
  }
}
