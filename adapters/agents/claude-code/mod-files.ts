// Sets up mod.js, through which replies reach an idle terminal. Claude Code loads it from beside its settings.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { FileDraft } from "../install/draft.js";
import type { Fault } from "../install/hooked-agent.js";
import type { InstallTarget } from "../install/installer.js";

const MANIFEST = { name: "sayso", version: "1.0.0", description: "Brings your replies from a chat to this terminal" };

/** Without a target, the drafts remove it. */
export function modFiles(settings: FileDraft, target?: InstallTarget): FileDraft[] {
  const root = dirname(settings.file);
  const files = {
    ".claude-plugin/plugin.json": target && `${JSON.stringify(MANIFEST)}\n`,
    "hooks/hooks.json": target && `${JSON.stringify({ modules: ["./register.js"] })}\n`,
    "hooks/register.js": target && moduleFor(target),
  };
  return Object.entries(files).map(([name, text]) =>
    Object.assign(FileDraft.of(join(root, "skills", "sayso", name), text), { prunesUpTo: root }),
  );
}

function moduleFor({ stateDir, self: [, script] }: InstallTarget): string {
  const sockets = ["courier.sock", "remote.sock"].map((name) => join(stateDir, name));
  return `const SOCKETS = ${JSON.stringify(sockets)};\n${readFileSync(join(dirname(script), "claude-mod.js"), "utf8")}`;
}

export function modFaults(settings: FileDraft, target: InstallTarget): Fault[] {
  const stale = modFiles(settings, target).find(({ saved, text }) => saved !== text);
  if (!stale) return [];
  const state = stale.saved === undefined ? "missing" : "out of date";
  return [["warning", `may bring no reply to an idle terminal: ${stale.file} is ${state}`]];
}
