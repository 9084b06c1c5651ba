import { basename, dirname, join, resolve } from "node:path";
import { SaysoError } from "../../../src/base/error.js";
import { homeDir } from "../../../src/base/state-dir.js";
import { isWithin } from "../../../src/paths/disk.js";
import { conversionOf, type Format, type ImportContext, type ImportFile, type Permission } from "../conversion.js";
import { isSamePlace } from "../entries/place.js";
import { settleRanks, withoutOutranked } from "../entries/precedence.js";
import { coversText, markStars, overlaps } from "../entries/reach.js";
import { mergeLines, type OpenCodeLine, readConfig } from "./config.js";
import { translateLine } from "./lines.js";

const LISTS = { allow: "allowlist", ask: "asklist", deny: "denylist" } as const;
const FILE_NAMES = ["opencode.json", "opencode.jsonc"];
const BUILT_IN_AGENTS = ["build", "plan", "general", "explore"];

type OpenCodeEntry = Permission & OpenCodeLine;

const opencodeDir = (): string => join(process.env.XDG_CONFIG_HOME || join(homeDir(), ".config"), "opencode");
const filesOf = (folder: string): string[] => FILE_NAMES.map((name) => join(folder, name));

export const opencode: Format = {
  name: "opencode",
  title: "OpenCode's config",
  hasAgents: true,
  ownsPath: (file) => FILE_NAMES.includes(basename(file)) || file === join(opencodeDir(), "config.json"),
  fitsJson: (root) =>
    "permission" in root || Array.isArray(root.permissions) || String(root.$schema).includes("opencode.ai"),
  home: {
    program: "opencode",
    userDir: opencodeDir,
    userFiles: () => [join(opencodeDir(), "config.json"), ...filesOf(opencodeDir())],
    projectFiles: (directory) => [...filesOf(directory), ...filesOf(join(directory, ".opencode"))],
  },

  convert(files, context) {
    const shared: OpenCodeEntry[] = [];
    const byAgent = new Map<string, OpenCodeEntry[]>();
    const toolsOff: string[] = [];
    for (const file of files) {
      const config = readConfig(file);
      const project = projectOfFile(file, context);
      shared.push(...entriesOf(config.lines, "", context, project));
      toolsOff.push(...config.toolsOff);
      for (const [name, lines] of config.agents) {
        byAgent.set(name, [...(byAgent.get(name) ?? []), ...entriesOf(lines, ` (agent ${name})`, context, project)]);
      }
    }
    const { from } = context;
    const known = [...new Set([...BUILT_IN_AGENTS, ...byAgent.keys()])];
    if (from !== undefined && !known.includes(from)) {
      throw new SaysoError("usage", `--from: there is no agent ${from}, only ${known.join(", ")}`);
    }

    const own = from === undefined ? [] : (byAgent.get(from) ?? []);
    const out = settleFiles(shared, own);
    const blocks = from === undefined ? [...byAgent] : [];
    for (const [, block] of blocks) settleAgent(shared, mergeLines(block), out);
    const unshared = blocks.flatMap(([name, block]) => {
      const made = `it holds for one of OpenCode's agents, and sayso's rules hold for all; --from ${name} takes it`;
      return block.map((entry) => ({ ...entry, made, reach: [] }));
    });
    const conversion = conversionOf([...withoutOutranked([...shared, ...own], out), ...unshared]);
    const why = "OpenCode does not offer a tool that is switched off";
    conversion.omitted.push(...toolsOff.map((tool) => ({ source: `tools.${tool}`, why })));
    return conversion;
  },
};

/** A project keeps the file in its root or in `.opencode`. A copy under another name belongs to no project. */
function projectOfFile({ file }: ImportFile, { disk }: ImportContext): string | undefined {
  const folder = dirname(resolve(file));
  const isUsers = [opencodeDir(), join(homeDir(), ".opencode")].some((own) => isSamePlace(folder, own, disk));
  if (isUsers || !FILE_NAMES.includes(basename(file))) return undefined;
  return disk.resolve(basename(folder) === ".opencode" ? dirname(folder) : folder).path;
}

function entriesOf(
  lines: OpenCodeLine[],
  whose: string,
  context: ImportContext,
  project: string | undefined,
): OpenCodeEntry[] {
  return lines.flatMap((line) => {
    const source = `${line.tool}${line.pattern === undefined ? "" : `: ${line.pattern}`}${whose}`;
    const entry = { ...line, agent: context.agent ?? "opencode", list: LISTS[line.effect], source, project };
    return translateLine(line, context, project).map((one) => ({ ...entry, ...one }));
  });
}

/** The user's lines hold alone elsewhere, and merged with a project's in that project. The rules must be right in each place. */
function settleFiles(shared: OpenCodeEntry[], own: OpenCodeEntry[]): Map<Permission, string> {
  const all = [...shared, ...own];
  const views = [...new Set([undefined, ...all.map(({ project }) => project)])].map((place) => {
    const holds = ({ project }: Permission): boolean => project === undefined || (!!place && isWithin(place, project));
    const ranked = [...mergeLines(shared.filter(holds)), ...mergeLines(own.filter(holds))];
    return { holds, out: settleRanks(ranked) };
  });
  const out = new Map<Permission, string>();
  for (const entry of all) {
    const reasons = views.filter(({ holds }) => holds(entry)).map((view) => view.out.get(entry));
    const why = entry.effect === "allow" || reasons.every(Boolean) ? reasons.find(Boolean) : undefined;
    if (why) out.set(entry, why);
  }
  return out;
}

/**
 * sayso cannot tell OpenCode's agents apart. So it allows nothing that one of them asks about, and denies nothing that one of
 * them was given back. What an agent is denied never gets past OpenCode itself.
 */
function settleAgent(shared: OpenCodeEntry[], block: OpenCodeEntry[], out: Map<Permission, string>): void {
  const includes = (wide: OpenCodeLine, narrow: OpenCodeLine): boolean =>
    coversText(markStars(wide.tool), markStars(narrow.tool)) &&
    coversText(markStars(wide.pattern ?? "*"), markStars(narrow.pattern ?? "*"));
  for (const entry of shared.filter((one) => typeof one.made !== "string" && !out.has(one))) {
    if (entry.effect === "allow") {
      const overriding = block.slice(block.findLastIndex((one) => one.effect !== "ask" && includes(one, entry)) + 1);
      const limit = overriding.find((one) => one.effect === "ask" && overlaps(one.reach, entry.reach));
      if (limit) out.set(entry, `it was limited by ${limit.source}; choose one agent with --from`);
    } else if (entry.effect === "deny" && (entry.pattern ?? "*") === "*") {
      const exception = block.find((one) => one.effect !== "deny" && overlaps(one.reach, entry.reach));
      if (!exception) continue;
      out.set(entry, `as a rule it would also stop ${exception.source}; keep it in OpenCode's config`);
      const merged = mergeLines(shared);
      const weaker = merged.slice(0, merged.indexOf(entry)).filter((one) => one.effect === "allow");
      for (const one of weaker) if (overlaps(one.reach, entry.reach)) out.set(one, `${entry.source} overrides it`);
    }
  }
}
