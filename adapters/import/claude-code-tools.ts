// Claude Code's rules for its file tools, its fetches and MCP tools.
import type { Rule } from "../../src/model/rule.js";
import { escapeGlob } from "../../src/paths/glob.js";
import { SEARCH_HOST } from "../../src/policy/host.js";
import type { Made } from "./conversion.js";

export interface SettingsPlace {
  /** The project whose settings hold the rule. */
  project?: string;
  /** Where a path with one leading slash starts. Unknown for a copy of a settings file. */
  root?: string;
}

const FILE_TOOLS = new Map<string, "writes" | "reads">([
  ["edit", "writes"],
  ["write", "writes"],
  ["multiedit", "writes"],
  ["notebookedit", "writes"],
  ["read", "reads"],
]);
const EVERYWHERE = "it holds for one project, and sayso's rule would hold everywhere";

export function isToolRule(tool: string): boolean {
  const name = tool.toLowerCase();
  return FILE_TOOLS.has(name) || name === "webfetch" || name === "websearch" || name.startsWith("mcp__");
}

/** Rules that allow no more than the entry did, or why there are none. `content` is what its parentheses hold. */
export function allowToolRules(tool: string, content: string, origin: SettingsPlace): Made[] | string {
  if (tool === "Edit" || tool === "Read") return allowPath(tool === "Edit" ? "writes" : "reads", content, origin);
  if (tool === "WebSearch" && content === "") return origin.project ? EVERYWHERE : [{ rule: { host: SEARCH_HOST } }];
  if (tool !== "WebFetch" && !tool.startsWith("mcp__")) return "it is not a form of allow rule that sayso reads";
  const rule = tool === "WebFetch" ? allowHost(content) : allowMcp(tool, content);
  if (typeof rule === "string") return rule;
  return origin.project ? EVERYWHERE : [{ rule }];
}

/** Rules that stop at least what the entry did. What cannot be expressed is widened, and only an exception has none. */
export function stopToolRules(tool: string, content: string, origin: SettingsPlace): Made[] | string {
  const field = FILE_TOOLS.get(tool.toLowerCase());
  if (field) return stopPath(field, content, origin);
  if (tool.toLowerCase() === "webfetch") return stopHost(content);
  if (tool.toLowerCase() === "websearch") return [{ rule: { host: SEARCH_HOST } }];
  const [server, name = "*"] = mcpNames(tool);
  return [{ rule: toolRule(server || "*", name), note: content ? "whatever its arguments" : undefined }];
}

function allowPath(field: "writes" | "reads", content: string, { project, root }: SettingsPlace): Made[] | string {
  if (/^(\/\/[*/]*)?$/.test(content)) return "it allows every path";
  if (/^[!#]|[?[\\]|(^|\/)\.\.(\/|$)/.test(content)) return "its pattern has syntax that sayso would read differently";
  const [, start = "", rest = ""] = /^(\/\/|~\/|\/|\.\/|)(.*)$/s.exec(content) ?? [];
  const isFixed = start === "//" || start === "~/";
  const base = start === "/" ? root : project;
  if (!isFixed && base === undefined) return "it names a relative path, and not from where";
  // As in .gitignore, a name alone is sought at any depth, and `**` is special only as a whole name.
  const depth = start === "" && !/\/./.test(rest) && !rest.startsWith("**") ? "**/" : "";
  const names = rest.split("/").map((name) => (name === "**" ? name : name.replace(/\*+/g, "*")));
  const path = (isFixed ? start.replace("//", "/") : `${escapeGlob(base ?? "")}/`) + depth + names.join("/");
  if (project && !path.startsWith(`${escapeGlob(project)}/`)) return EVERYWHERE;
  const note = field === "writes" ? "also for what an allowed command writes there" : undefined;
  return [{ rule: { [field]: path.endsWith("/") ? `${path}**` : path }, note }];
}

function stopPath(field: "writes" | "reads", content: string, { project, root }: SettingsPlace): Made[] | string {
  if (content.startsWith("!")) return "it is an exception, so the rules beside it stop more than they did";
  const [, start = "", written = ""] = /^(\/\/|~\/|\/|(?:\.\.?\/)*)(.*?)\/?$/s.exec(content) ?? [];
  // sayso has no character classes, so any one character stands for one.
  const rest = written.replace(/\\.|\[[^\]]+\]/gs, (part) => (part.startsWith("[") ? "?" : part)) || "**";
  const base = start === "/" ? root : project;
  // A rule on reads that began in the project would put every search of the project in doubt, and so ask.
  const isRelativeRead = field === "reads" && start !== "/";
  const isAnywhere = base === undefined || content === "" || start.includes("..") || isRelativeRead;
  let prefix = isAnywhere ? "**/" : `${escapeGlob(base)}/${start === "/" ? "" : "**/"}`;
  if (start === "//" || start === "~/") prefix = start.replace("//", "/");
  const glob = (prefix + rest).replaceAll("**/**", "**");
  const notes = [
    prefix === "**/" && "in every directory",
    field === "writes" && "also for what a command writes there",
  ].filter(Boolean);
  // A pattern that matches a directory covers all that is in it.
  const globs = glob.endsWith("**") ? [glob] : [glob, `${glob}/**`];
  return globs.map((one) => ({ rule: { [field]: one }, note: notes.join("; ") || undefined }));
}

function allowHost(content: string): Rule | string {
  if (["", "*", "domain:*"].includes(content)) return "it allows every host";
  const host = /^domain:((?:\*\.)?[\w-]+(?:\.[\w-]+)*)$/.exec(content)?.[1];
  return host ? { host: host.toLowerCase() } : "it is not written as domain:NAME or domain:*.NAME";
}

function stopHost(content: string): Made[] {
  // A URL, or a name without `domain:`, still shows what was meant.
  const host = /^(?:domain:)?\s*(?:\w+:\/\/)?([\w*.-]*[\w*])\.?(?::\d+)?(?:\/.*)?$/i.exec(content)?.[1];
  return [
    { rule: { host: host?.toLowerCase() ?? "*" }, note: host ? undefined : "for every host, and for searches too" },
  ];
}

function allowMcp(tool: string, content: string): Rule | string {
  const [server, name = "*"] = mcpNames(tool);
  if (content !== "") return "no rule can limit a tool's arguments";
  if (!/^[\w-]+$/.test(server) || !/^[\w*-]+$/.test(name)) return "it does not name one server and its tools";
  return toolRule(server, name);
}

function mcpNames(tool: string): [server: string, name?: string] {
  const [server = "", ...rest] = tool.slice("mcp__".length).split("__");
  return [server, rest.join("__") || undefined];
}

function toolRule(server: string, name: string): Rule {
  return { tool: `${server}/${name}` };
}
