// What is sure to fail in an agent's own sandbox. A card for that try would only be followed by one for leaving.
import type { SandboxBars } from "../protocol/posts.js";
import type { Effect } from "../shell/effect.js";

const TALK_TO_A_FORGE = ["git", "gh", "glab"];
/** These change the work tree alone. */
const LEAVE_GIT_ALONE = ["apply", "clean", "format-patch", "archive"];

/** Why the sandbox would stop a command with these effects. */
export function whyBarred(effects: readonly Effect[], bars: SandboxBars): string | undefined {
  for (const effect of effects) {
    if (effect.kind !== "run") continue;
    const { name, footing, impact, words } = effect;
    if (bars.network && footing?.side === "outside" && TALK_TO_A_FORGE.includes(name))
      return "it reaches beyond the project";
    const changesGit = footing?.side === "git" && impact !== "look" && !LEAVE_GIT_ALONE.includes(words[0]?.text ?? "");
    if (bars.git && changesGit) return "it writes to .git";
  }
  return undefined;
}
