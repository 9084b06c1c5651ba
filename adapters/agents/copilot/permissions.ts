// Copilot CLI's own permissions. No event tells them: PermissionRequest comes before it has looked at any.
import { join, resolve } from "node:path";
import { expandHome } from "../../../src/base/state-dir.js";
import type { Action } from "../../../src/protocol/posts.js";
import type { HookCall } from "../hook/dialect.js";
import type { Payload } from "../hook/payload.js";
import { settingIn, settingsText } from "../hook/settings-text.js";
import { findAgentProcess } from "../parking/agent-process.js";
import { readArguments } from "../parking/run-style.js";
import { copilotDir, copilotRuns } from "./runs.js";
import { allowsAllNow } from "./sessions.js";
import { filesOf } from "./tools.js";

const MANAGED_SETTINGS = ["/etc/github-copilot", "/Library/Application Support/GitHubCopilot"];
/** A list of denials that is not empty, with its key. */
const DENYING_SETTING = /"(den(?:y|ied)\w*)"\s*:(?!\s*\[\s*\])/g;

export interface CopilotPermissions {
  /** Its command line, after the program. */
  words: string[];
  /** The texts of its settings, with the one that wins first. */
  settings: string[];
  /** It may have a limit that sayso cannot read. */
  isUnknown?: boolean;
}

/** One pattern of `--allow-tool` or `--deny-tool`: `shell(git push)`, `write`, `url(example.com)` or `SERVER(TOOL)`. */
interface ToolPattern {
  kind: string;
  argument?: string;
}

/** The files of its settings, with the one that wins first. */
export function settingsFiles(projectDir: string | undefined): string[] {
  const ofProject = projectDir ? ["settings.local.json", "settings.json"] : [];
  return [
    ...MANAGED_SETTINGS.map((directory) => join(directory, "managed-settings.json")),
    ...ofProject.map((name) => join(projectDir ?? "", ".github", "copilot", name)),
    ...["settings.json", "config.json", "permissions-config.json"].map((name) => join(copilotDir(), name)),
  ];
}

export function permissionsOf(pid: number): CopilotPermissions {
  try {
    const agent = findAgentProcess(pid, copilotRuns.program);
    const settings = settingsFiles(process.env.COPILOT_PROJECT_DIR ?? ".").map(settingsText);
    const isUnknown = !agent || readArguments(agent, copilotRuns.options).unknown !== undefined;
    return { words: agent?.words ?? [], settings, isUnknown };
  } catch {
    return { words: [], settings: [], isUnknown: true };
  }
}

/** Every value of an option that takes a list, and may be given several times. */
function valuesOf({ words }: CopilotPermissions, option: string): string[] {
  let latest = "";
  return words.flatMap((word) => {
    const [, name, attached] = /^(--?[\w-]+)(?:=(.*))?$/s.exec(word) ?? [];
    latest = name ?? latest;
    return latest === option ? (name ? (attached ?? []) : word) : [];
  });
}

/** The values are joined first, since macOS does not tell where one of them ends. */
function patternsOf(permissions: CopilotPermissions, verb: "allow" | "deny"): ToolPattern[] {
  const tools = valuesOf(permissions, `--${verb}-tool`).join(" ");
  const key = verb === "allow" ? /"allowedUrls"\s*:\s*(\[[^\]]*\])/g : /"deniedUrls"\s*:\s*(\[[^\]]*\])/g;
  const saved = permissions.settings.flatMap((text) => [...text.matchAll(key)].map(([, list = ""]) => list));
  const urls = [...valuesOf(permissions, `--${verb}-url`), ...saved].join(" ").match(/[^\s,"[\]]+/g) ?? [];
  return [
    ...[...tools.matchAll(/([^\s,()]+)(?:\(([^)]*)\))?/g)].map(([, kind = "", argument]) => ({ kind, argument })),
    ...urls.map((argument) => ({ kind: "url", argument })),
  ];
}

const hostIn = (pattern = ""): string => pattern.replace(/^\w+:\/\//, "").replace(/[/:].*/s, "");

/**
 * Whether one of its deny rules may cover the request, or any request if none is given. It errs towards yes, since an
 * "allow" from a hook overrides those rules.
 */
export function mayDeny(permissions: CopilotPermissions, request?: HookCall["request"]): boolean {
  // The temporary directory is closed by the check of paths, which an "allow" skips too.
  if (permissions.words.includes("--disallow-temp-dir")) return true;
  const keys = permissions.settings.flatMap((text) => [...text.matchAll(DENYING_SETTING)].map(([, key]) => key));
  if (permissions.isUnknown || hasBareDenial(permissions) || keys.some((key) => key !== "deniedUrls")) return true;
  return patternsOf(permissions, "deny").some((pattern) => !request || mayCover(pattern, request));
}

/** An option with no value may stand for everything. */
function hasBareDenial({ words }: CopilotPermissions): boolean {
  return words.some((word, index) => /^--deny-(tool|url)=?$/.test(word) && (words[index + 1] ?? "-").startsWith("-"));
}

function mayCover({ kind, argument = "" }: ToolPattern, request: HookCall["request"]): boolean {
  const isMcp = !["shell", "write", "url", "read"].includes(kind);
  if ("action" in request) {
    const { type } = request.action;
    if (type === "tool") return isMcp;
    return kind === (type === "fetch" || type === "search" ? "url" : type === "read" ? "read" : "write");
  }
  // Quotes and backslashes can spell a name in pieces.
  const text = request.command.replace(/\\\n|['"\\]/g, "").toLowerCase();
  const mentions = (words: string): boolean =>
    (words.toLowerCase().match(/[^\s:*]+/g) ?? []).every((word) => text.includes(word));
  if (kind === "shell") return mentions(argument);
  if (kind === "url") return mentions(hostIn(argument).replace(/^\*\./, ""));
  return kind === "read" || (kind === "write" && text.includes(">"));
}

export function allowsAll(what: "tools" | "paths" | "urls", { words }: CopilotPermissions, payload: Payload): boolean {
  if (words.includes(`--allow-all-${what}`)) return true;
  if (what === "tools" && /^\s*(true|1|yes|on|y)\s*$/i.test(process.env.COPILOT_ALLOW_ALL ?? "")) return true;
  return allowsAllNow(payload) ?? (words.includes("--yolo") || words.includes("--allow-all"));
}

/** Whether it would ask its user. A wrong no leaves the action to its own dialog, and a wrong yes costs a card. */
export function wouldAsk(action: Action, permissions: CopilotPermissions, payload: Payload): boolean {
  const allowed = patternsOf(permissions, "allow");
  const asksAbout = (isCovered: (pattern: ToolPattern) => boolean): boolean =>
    !allowed.some(isCovered) && !allowsAll("tools", permissions, payload);
  const asksToWrite = (path: string): boolean =>
    asksAbout(({ kind, argument }) => kind === "write" && (!argument || `/${path}`.endsWith(join("/", argument))));
  const asksToReach = (path: string): boolean =>
    !isInReach(path, permissions, payload) && !allowsAll("paths", permissions, payload);
  switch (action.type) {
    case "write":
    case "edit":
    case "patch":
      return filesOf(action).some((path) => asksToWrite(path) || asksToReach(path));
    case "fetch":
      return !action.urls.every((url) => isAllowedUrl(url, allowed)) && !allowsAll("urls", permissions, payload);
    case "tool":
      return asksAbout(({ kind, argument }) =>
        argument ? action.name === `${kind}-${argument}` : action.name.startsWith(`${kind}-`),
      );
    // It asks about a read outside the project too, but no hook can answer that.
    default:
      return false;
  }
}

function isInReach(path: string, permissions: CopilotPermissions, payload: Payload): boolean {
  const temporary = permissions.words.includes("--disallow-temp-dir") ? [] : [process.env.TMPDIR || "/tmp"];
  // It keeps its plans and notes beside the session's log.
  const own = resolve(payload.optional("transcript_path") ?? "/none/none", "..");
  const places = [".", own, ...temporary, ...valuesOf(permissions, "--add-dir")];
  const fully = (name: string): string => join(resolve(payload.cwd(), expandHome(name)), "/");
  return places.some((place) => fully(path).startsWith(fully(place)));
}

function isAllowedUrl(url: string, allowed: readonly ToolPattern[]): boolean {
  const host = hostIn(url);
  const fits = (pattern: string): boolean =>
    pattern.startsWith("*.") ? host.endsWith(pattern.slice(1)) : host === pattern;
  return allowed.some(({ kind, argument }) => kind === "url" && (!argument || fits(hostIn(argument))));
}

export function isSandboxOn({ words, settings }: CopilotPermissions): boolean {
  return words.includes("--sandbox") || settingIn(settings, "sandbox", "enabled") === true;
}
