// Reads the permissions in OpenCode's config into one list, whichever of its forms they have.
import * as z from "zod";
import { parseDocument } from "../../../src/files/jsonc.js";
import type { ImportFile } from "../conversion.js";

// It is read as text first, so that an error inside an object is not blamed on the whole object.
const effect = z.string().pipe(z.enum(["allow", "ask", "deny"]));
const permission = z.union([effect, z.record(z.string(), z.union([effect, z.record(z.string(), effect)]))]);
const block = z.looseObject({
  permission: permission.nullish(),
  permissions: z.array(z.looseObject({ action: z.string(), resource: z.string(), effect })).nullish(),
  tools: z.record(z.string(), z.boolean()).nullish(),
  disable: z.boolean().optional(),
});
const blocks = z.record(z.string(), block).nullish();
const schema = block.extend({ agent: blocks, agents: blocks, mode: blocks });

export interface OpenCodeLine {
  /** A glob on the name of a tool. */
  tool: string;
  /** A glob on its command, path or URL. Without one, the line replaces all that an earlier file said of the tool. */
  pattern?: string;
  effect: z.infer<typeof effect>;
  /** Whether it is from the list form, which a later file adds to and does not merge with. */
  isListed?: boolean;
}

export interface OpenCodeConfig {
  lines: OpenCodeLine[];
  /** The tools that are switched off. */
  toolsOff: string[];
  agents: [name: string, lines: OpenCodeLine[]][];
}

export function readConfig(file: ImportFile): OpenCodeConfig {
  const root = parseDocument({ ...file, kind: "import", plainKeys: true }, schema);
  const agents = [root.agent, root.agents, root.mode].flatMap((named) => Object.entries(named ?? {}));
  return {
    lines: linesOf(root),
    toolsOff: toolsOff(root),
    agents: agents
      .filter(([, own]) => !own.disable)
      .map(([name, own]) => [
        name,
        [...toolsOff(own).map((tool) => ({ tool, effect: "deny" as const })), ...linesOf(own)],
      ]),
  };
}

function toolsOff({ tools }: z.infer<typeof block>): string[] {
  return Object.entries(tools ?? {}).flatMap(([tool, isOn]) => (isOn ? [] : tool));
}

function linesOf({ permission, permissions }: z.infer<typeof block>): OpenCodeLine[] {
  const byTool = typeof permission === "string" ? { "*": permission } : (permission ?? {});
  const keyed = Object.entries(byTool).flatMap(([tool, value]): OpenCodeLine[] =>
    typeof value === "string"
      ? [{ tool, effect: value }]
      : Object.entries(value).map(([pattern, effect]) => ({ tool, pattern, effect })),
  );
  const listed = (permissions ?? []).map(({ action, resource, effect }) => {
    return { tool: action === "shell" ? "bash" : action, pattern: resource, effect, isListed: true };
  });
  return [...keyed, ...listed];
}

/** The lines of several files, weakest first. OpenCode merges the files by key, so a repeated key keeps its first place. */
export function mergeLines<T extends OpenCodeLine>(lines: T[]): T[] {
  const byTool = new Map<unknown, Map<unknown, T[]>>();
  for (const line of lines) {
    const tool = line.isListed ? line : line.tool;
    const byPattern = byTool.get(tool) ?? new Map<unknown, T[]>();
    const key = line.pattern ?? line;
    // What a line without a pattern replaced is gone, and so are the places of its keys.
    if (line.pattern === undefined) {
      byTool.set(tool, new Map([[key, [...[...byPattern.values()].flat(), line]]]));
    } else byTool.set(tool, byPattern.set(key, [...(byPattern.get(key) ?? []), line]));
  }
  return [...byTool.values()].flatMap((byPattern) => [...byPattern.values()].flat());
}
