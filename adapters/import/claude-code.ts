import { basename, dirname, resolve } from "node:path";
import * as z from "zod";
import { SaysoError } from "../../src/base/error.js";
import { visible } from "../../src/base/visible.js";
import { parseDocument } from "../../src/files/jsonc.js";
import { Budget } from "../../src/paths/budget.js";
import { matchGlob } from "../../src/paths/glob.js";
import { claudeDir } from "../agents/claude-code/dialog.js";
import { allowRule } from "./claude-code-allow.js";
import { readPattern } from "./claude-code-pattern.js";
import { programsIn, stopRules } from "./claude-code-stop.js";
import { allowToolRules, isToolRule, type SettingsPlace, stopToolRules } from "./claude-code-tools.js";
import type { Conversion, Format, ImportedEntry, ImportSource } from "./conversion.js";

const LISTS = { deny: "denylist", ask: "asklist", allow: "allowlist" } as const;

const rules = z.array(z.string()).nullish();
const schema = z.looseObject({
  permissions: z.looseObject({ allow: rules, ask: rules, deny: rules, defaultMode: z.string().nullish() }),
});

export const claudeCode: Format = {
  title: "Claude Code's settings",
  recognises: (root) => "permissions" in root,

  convert(source) {
    if (source.from !== undefined) throw new SaysoError("usage", "--from: Claude Code's settings have only one agent");
    const { permissions } = parseDocument({ ...source, kind: "import" }, schema);
    const agent = source.agent ?? "claude-code";
    const origin = originOf(source);
    const { project } = origin;
    const conversion: Conversion = { rules: [], omitted: [], settings: new Map(), notes: [] };
    for (const key of ["deny", "ask", "allow"] as const) {
      for (const text of permissions[key] ?? []) {
        convertRule({ agent, list: LISTS[key], source: text.trim() }, source, origin, conversion);
      }
    }

    withholdExcepted(conversion);

    const { allow: _, ask: __, deny: ___, defaultMode, ...others } = permissions;
    const mode = defaultMode?.trim().toLowerCase() || "default";
    if (mode === "dontask") conversion.settings.set(agent, { security: "allowlist", ask: "off" });
    else if (mode === "bypasspermissions") conversion.settings.set(agent, { security: "full", ask: "off" });
    else if (mode !== "default") {
      conversion.omitted.push({ source: `"defaultMode": "${defaultMode}"`, why: "sayso has no such mode" });
    }
    for (const key of Object.keys(others)) {
      // A misspelt list of deny rules was meant to limit something.
      const list = /^\s*(den(y|ie)|ask|block)/i.test(key) ? "denylist" : undefined;
      conversion.omitted.push({ agent, list, source: `permissions.${key}`, why: "only allow, ask and deny are read" });
    }
    if (project && conversion.rules.some(({ list }) => list === "allowlist")) {
      conversion.notes.push(`These are the settings of ${project}, so their allow rules hold only there.`);
    }
    return conversion;
  },
};

/** Whose settings the file holds: the user's, a project's, or for all that can be told nobody's. */
function originOf({ file, disk }: ImportSource): SettingsPlace {
  const folder = dirname(resolve(file));
  const real = disk.resolve(folder).path;
  if (real === disk.resolve(claudeDir()).path) return { root: real };
  if (basename(folder) !== ".claude") return {};
  const project = disk.resolve(dirname(folder)).path;
  return { project, root: project };
}

/** An allow rule such as `Edit(!src/secret)` makes an exception to the others for its tool, which no rule can keep. */
function withholdExcepted(conversion: Conversion): void {
  for (const { list, source: exception } of [...conversion.omitted]) {
    const tool = list === "allowlist" && /^(Edit\(|Read\()\s*!/.exec(exception)?.[1];
    if (!tool) continue;
    const limited = conversion.rules.filter((one) => one.list === list && one.source.startsWith(tool));
    conversion.rules = conversion.rules.filter((one) => !limited.includes(one));
    const why = `it was limited by ${exception}, which cannot be imported`;
    conversion.omitted.push(...limited.map(({ agent, source }) => ({ agent, list, source, why })));
  }
}

function convertRule(
  item: ImportedEntry,
  source: ImportSource,
  origin: SettingsPlace,
  { rules, omitted }: Conversion,
): void {
  const allows = item.list === "allowlist";
  const [, tool = "", rest = ""] = /^([^(\s]*)(.*)$/s.exec(item.source) ?? [];
  // A slip that made Claude Code pass over a deny rule still shows what was meant.
  const isShell = allows ? tool === "Bash" : matchGlob(tool.toLowerCase(), "bash", true, new Budget());
  if (!isShell && !isToolRule(tool)) {
    const stays = allows ? "" : "; keep it in Claude Code's settings";
    omitted.push({ source: item.source, why: `sayso has no rule for that tool${stays}` });
    return;
  }
  const content = rest === "" ? "" : (allows ? /^\((.*)\)$/s : /^\s*\((.*?)\)?$/s).exec(rest)?.[1];
  if (content === undefined) {
    omitted.push({ ...item, why: `it is not written as ${tool}(...)` });
    return;
  }
  if (allows && visible(content) !== content) {
    omitted.push({ ...item, why: "it holds an invisible character" });
    return;
  }
  if (!isShell) {
    const made = (allows ? allowToolRules : stopToolRules)(tool, content.trim(), origin);
    // A deny or ask entry that is left out here limited nothing, so it goes without its list and withholds no rule.
    if (typeof made === "string") omitted.push({ ...(allows && item), source: item.source, why: made });
    else rules.push(...made.map((one) => ({ ...item, ...one })));
    return;
  }
  const pattern = readPattern(content);
  const made = allows ? allowRule(pattern, source, origin.project) : stopRules(pattern, source.disk);
  if (typeof made === "string") omitted.push({ ...item, why: made, programs: programsIn(pattern) });
  else rules.push(...[made].flat().map((one) => ({ ...item, ...one })));
}
