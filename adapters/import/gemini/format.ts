import { dirname, join, resolve } from "node:path";
import { isFormerPolicy, statePolicyFile } from "../../agents/gemini/install.js";
import { geminiDir } from "../../agents/gemini/launch.js";
import {
  conversionOf,
  type Format,
  type ImportContext,
  type ImportFile,
  type Permission,
  type Translation,
  withReason,
} from "../conversion.js";
import { filesIn, isSamePlace, projectOf } from "../entries/place.js";
import { settleRanks, withoutOutranked } from "../entries/precedence.js";
import { isCatchAll } from "../entries/reach.js";
import { translateCall } from "./calls.js";
import { type GeminiRule, readPolicyFile, unknownKey } from "./policy-file.js";

const LISTS = { allow: "allowlist", ask_user: "asklist", deny: "denylist" } as const;

export const gemini: Format = {
  name: "gemini",
  title: "Gemini CLI's policy",
  ownsPath: (file) => /\/policies\/[^/]+\.toml$/.test(file),
  fitsText: (text) => /^\s*\[\[\s*rules?\s*\]\]/m.test(text),
  home: {
    program: "gemini",
    userDir: geminiDir,
    userFiles: () => filesIn(join(geminiDir(), "policies"), ".toml").filter((file) => file !== statePolicyFile()),
    // Gemini CLI reads no policies from a project.
    projectFiles: () => [],
  },

  convert(files, context) {
    const notes: string[] = [];
    const ranked: { priority: number; entry: Permission }[] = [];
    for (const source of files) {
      const { file } = source;
      if (isFormerPolicy(resolve(file)) || isSamePlace(file, statePolicyFile(), context.disk)) {
        notes.push(`sayso wrote ${file} for its own use, so it is not imported.`);
        continue;
      }
      const { rule: rules = [], safety_checker: checkers } = readPolicyFile(source);
      if (checkers) notes.push(`sayso has nothing like the safety checkers in ${file}, so keep them there.`);
      const project = projectOfFile(source, context);
      for (const rule of rules) {
        ranked.push(...entriesOf(rule, context, project).map((entry) => ({ priority: rule.priority, entry })));
      }
    }
    // The highest priority wins, and among equals the first.
    const strongestFirst = ranked.toSorted((a, b) => b.priority - a.priority).map(({ entry }) => entry);
    return conversionOf(withoutOutranked(strongestFirst, settleRanks(strongestFirst.toReversed())), notes);
  },
};

function projectOfFile({ file }: ImportFile, { disk }: ImportContext): string | undefined {
  return [dirname(file), join(file, "../..")]
    .map((folder) => projectOf(folder, ".gemini", geminiDir(), disk))
    .find(Boolean);
}

function entriesOf(rule: GeminiRule, context: ImportContext, project: string | undefined): Permission[] {
  const { mcpName: server, commandPrefix, decision } = rule;
  const allows = decision === "allow";
  // Gemini CLI reads only the first of these that a rule has.
  const limits: { prefix?: string; commandRegex?: string; argsPattern?: string }[] = commandPrefix
    ? [commandPrefix].flat().map((prefix) => ({ prefix }))
    : [rule.commandRegex ? { commandRegex: rule.commandRegex } : { argsPattern: rule.argsPattern }];
  return [rule.toolName].flat().flatMap((tool) =>
    limits.flatMap((limit) => {
      const expression = limit.commandRegex ?? limit.argsPattern;
      const source = limit.prefix ?? `${server ? `${server}/` : ""}${tool}${expression ? ` /${expression}/` : ""}`;
      return translateCall({ allows, tool, server, project, ...limit }, context).map((one) => ({
        agent: context.agent ?? "gemini",
        list: LISTS[decision],
        source,
        project,
        ...(allows ? allowedAlways(rule, one) : stoppedAlways(rule, one)),
      }));
    }),
  );
}

/** When a rule holds, if that is not in every ordinary run. sayso's rules hold in all of them. */
function conditionOf({ modes, interactive, subagent, toolAnnotations }: GeminiRule): string | undefined {
  if (modes?.length && !modes.includes("default")) return `in the mode ${modes.join(" or ")}`;
  if (interactive !== undefined) return interactive ? "in a terminal" : "in a headless run";
  if (subagent) return `for the subagent ${subagent}`;
  return toolAnnotations && "for tools with certain annotations";
}

function allowedAlways(rule: GeminiRule, translation: Translation): Translation {
  const [condition, key] = [conditionOf(rule), unknownKey(rule)];
  if (key) return { ...translation, made: `Gemini CLI has no key ${key}, which may have been meant as a limit` };
  return condition ? { ...translation, made: `it holds only ${condition}` } : translation;
}

function stoppedAlways(rule: GeminiRule, { made, reach }: Translation): Translation {
  if (rule.modes?.length && rule.modes.every((mode) => mode === "plan") && rule.decision === "deny") {
    return { made: "it holds only in the mode plan; keep it in Gemini CLI's policy", reach: [] };
  }
  const condition = conditionOf(rule);
  if (condition && isCatchAll(reach)) return { made: `it holds only ${condition}`, reach };
  const rules = withReason(made, rule.denyMessage ?? rule.deny_message);
  if (!condition || typeof rules === "string") return { made: rules, reach };
  const always = `not only ${condition}`;
  return { made: rules.map(({ rule, note }) => ({ rule, note: note ? `${note}; ${always}` : always })), reach };
}
