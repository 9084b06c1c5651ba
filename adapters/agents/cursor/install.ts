import { SECOND } from "../../../src/base/duration.js";
import { FileDraft } from "../install/draft.js";
import { flatHooks } from "../install/hook-formats.js";
import { hookInstaller } from "../install/hook-installer.js";
import { type Fault, findHooks } from "../install/hooked-agent.js";
import { deny } from "./answers.js";
import { cursorHook } from "./hook.js";
import { cursorDir, installsFile } from "./own-hook.js";

const FORMAT = flatHooks({ lineKey: "command", timeoutKey: "timeout" });
const [BEFORE_TOOL, BEFORE_SHELL] = ["preToolUse", "beforeShellExecution"];

const gatesIn = (settings: FileDraft, event: string): unknown[] =>
  findHooks(settings, "cursor", event, FORMAT).map(({ path }) => settings.get(path));

export const cursor = hookInstaller({
  name: "cursor",
  title: "Cursor",
  dialect: cursorHook,
  program: "cursor",
  userDir: cursorDir,
  folder: ".cursor",
  settingsName: "hooks.json",
  format: FORMAT,
  event: BEFORE_TOOL,
  secondEvent: { name: BEFORE_SHELL },
  reportEvents: ["beforeSubmitPrompt", "afterAgentResponse", "stop", "sessionEnd"],
  afterEvents: ["postToolUse", "postToolUseFailure"],
  editTools: "Write|Edit|StrReplace|Delete|MCP:.*",
  shellTools: ["Shell"],
  timeoutUnitMs: SECOND,
  fields: { failClosed: true },
  // It would drop a conversation's sixth reply.
  reportFields: { stop: { loop_limit: null } },
  deny,

  protect(settings, { stateDir }) {
    const installs = new FileDraft(installsFile(stateDir));
    installs.set([settings.file, "gate"], gatesIn(settings, BEFORE_TOOL)[0]);
    if (settings.get(["version"]) === undefined) {
      settings.set(["version"], 1);
      installs.set([settings.file, "addedVersion"], true);
    }
    return [installs];
  },

  unprotect(settings, stateDir) {
    const installs = new FileDraft(installsFile(stateDir));
    // Hooks that the user has added since need the key too.
    const isNeeded = Object.values(settings.get(["hooks"]) ?? {}).flat().length > 0;
    if (installs.get([settings.file, "addedVersion"]) && !isNeeded) settings.remove(["version"]);
    installs.remove([settings.file]);
    if (Object.keys(installs.get([]) ?? {}).length === 0) installs.text = undefined;
    return [installs];
  },

  gaps(settings) {
    const faults: Fault[] = [];
    const version = settings.get(["version"]);
    if (!Number.isInteger(version) || Number(version) < 1) {
      faults.push(["problem", 'is in a file without "version": 1, which Cursor requires']);
    }
    if (!isPlainJson(settings)) faults.push(["warning", "is in a file that is not plain JSON, which Cursor may skip"]);
    const gates = [BEFORE_TOOL, BEFORE_SHELL].flatMap((event) => findHooks(settings, "cursor", event, FORMAT));
    if (gates.some(({ path }) => settings.get([...path, "failClosed"]) !== true)) {
      faults.push(["problem", "lacks failClosed, so a command runs if the hook times out"]);
    }
    return faults;
  },

  // Whether its own sandbox is on shows only as a command is about to run.
  wrapping: () => ({}),

  notes: ({ projectDir }) => [
    "This hook is written from Cursor's documentation, and has never been run with Cursor itself. Before you rely on it, have Cursor run a command that no rule allows, and see that a card arrives.",
    ...(projectDir ? ["Cursor runs a project's hooks only in a workspace that you have trusted."] : []),
    "If it has asked through Claude Code's hook so far, the rules and grants for claude-code no longer apply to it. Copy those that you want to the agent cursor.",
  ],

  obstacles: async () => [],
});

function isPlainJson({ saved = "" }: FileDraft): boolean {
  try {
    JSON.parse(saved);
    return true;
  } catch {
    return false;
  }
}
