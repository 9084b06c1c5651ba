// The file of `sayso check --cases`: JSON Lines, or one list.
import { resolve } from "node:path";
import * as z from "zod";
import { readPost } from "../../api/agent-bodies.js";
import { validate } from "../../api/http.js";
import { messageOf, SaysoError } from "../../base/error.js";
import { expandHome } from "../../base/state-dir.js";
import { visibleLine } from "../../base/visible.js";
import { parseDocument, parseWithTree } from "../../files/jsonc.js";
import { type PolicyDocument, policySchema } from "../../policy/schema.js";
import type { Posted } from "./checker.js";
import { parseAction } from "./parse-action.js";

/** `stop` is ask or deny. */
const VERDICTS = ["allow", "ask", "deny", "stop", "pass"] as const;
export type Expected = (typeof VERDICTS)[number];

export interface Case {
  line: number;
  name?: string;
  posted: Posted;
  machine?: string;
  expected: Expected;
  /** Whether it must run confined, if the case says. */
  confined?: boolean;
  /** In place of the policy under test. */
  policy?: PolicyDocument;
  /** Commands that were answered with that button before this one. */
  always: string[];
  project: string[];
}

/** What holds for a case that does not say. */
export interface CaseDefaults extends Pick<Posted, "cwd" | "agent" | "session" | "kind"> {
  machine?: string;
  stateDir: string;
  confine?: boolean;
  byPerson?: boolean;
}

const MAX_REPORTED = 20;

/** These are checked as the daemon checks them. */
const ofRequest = z.unknown().optional();

const caseSchema = z.strictObject({
  expect: z.enum(VERDICTS),
  name: z.union([z.string(), z.number()]).nullish(),
  command: ofRequest,
  action: ofRequest,
  screen: ofRequest,
  confined: z.boolean().optional(),
  canConfine: ofRequest,
  byPerson: ofRequest,
  agent: ofRequest,
  session: ofRequest,
  kind: ofRequest,
  cwd: z.string().min(1).nullish(),
  machine: z.string().min(1).nullish(),
  policy: z.looseObject({}).optional(),
  always: z.array(z.string().min(1)).default([]),
  project: z.array(z.string().min(1)).default([]),
});

/** A value of the file, which is read only when it is asked for, so that each bad line can be told. */
interface CaseSource {
  line: number;
  read(): unknown;
}

/** Throws, naming the bad lines, unless all are cases and there is at least one. */
export function readCases(file: string, text: string, defaults: CaseDefaults): Case[] {
  const lines = text.split(/\r\n?|\n/);
  const places: Record<string, string> = { PROJECT: defaults.cwd, STATE: defaults.stateDir };
  const mapString = (value: string): string => value.replace(/\$(PROJECT|STATE)\b/g, (_, name) => places[name] ?? "");
  const source = { file, kind: "cases", mapString } as const;
  const isList = /^(\s|\/\/.*[\r\n]|\/\*([^*]|\*(?!\/))*\*\/)*\[/.test(text);
  const items: CaseSource[] = isList
    ? itemsOfList({ ...source, text: lines.join("\n") })
    : lines.flatMap((one, index) => {
        if (/^\s*($|\/\/|#)/.test(one)) return [];
        return {
          line: index + 1,
          read: () => parseDocument({ ...source, text: one, firstLine: index + 1 }, z.unknown()),
        };
      });

  const cases: Case[] = [];
  const problems: string[] = [];
  for (const { line, read } of items) {
    try {
      cases.push(toCase(line, read(), defaults));
    } catch (error) {
      if (!(error instanceof SaysoError)) throw error;
      problems.push(
        visibleLine(error.code === "cases_invalid" ? error.message : `${file}:${line}: ${messageOf(error)}`),
      );
    }
  }
  const more = problems.length > MAX_REPORTED ? [`and ${problems.length - MAX_REPORTED} more`] : [];
  if (problems.length > 0)
    throw new SaysoError("cases_invalid", [...problems.slice(0, MAX_REPORTED), ...more].join("\n"));
  if (cases.length > 0) return cases;
  throw new SaysoError(
    "cases_invalid",
    `${file} holds no cases`,
    'write one a line: {"command": "ls", "expect": "allow"}',
  );
}

function itemsOfList(source: Parameters<typeof parseWithTree>[0]): CaseSource[] {
  const { value, root } = parseWithTree(source, z.array(z.unknown()));
  let [line, counted] = [1, 0];
  return (root.children ?? []).map(({ offset }, index) => {
    line += source.text.slice(counted, offset).split("\n").length - 1;
    counted = offset;
    return { line, read: () => value[index] };
  });
}

function toCase(line: number, value: unknown, defaults: CaseDefaults): Case {
  const bad = (problem: string): SaysoError => new SaysoError("bad_input", problem);
  if (typeof value !== "object" || value === null || Array.isArray(value)) throw bad("a case must be an object");
  const given = validate(caseSchema, value);
  const { expect: expected, command, action, screen, cwd, always, project } = given;
  if ((command === undefined) === (action === undefined)) throw bad('a case needs either "command" or "action"');
  if (screen !== undefined && action === undefined) throw bad('"screen" goes only with "action"');
  const misplaced = (["confined", "canConfine", "byPerson"] as const).find((key) => given[key] !== undefined);
  if (misplaced && action !== undefined) throw bad(`"${misplaced}" goes only with "command"`);
  // A file of cases gives the same verdicts on every machine, so this one is not asked whether it can confine.
  const canConfine = given.canConfine ?? (given.confined === undefined ? defaults.confine : true);
  const posted = readPost({
    ...(action === undefined
      ? { command, canConfine, byPerson: given.byPerson ?? defaults.byPerson }
      : { action: typeof action === "string" ? parseAction(action) : action, screen }),
    cwd: resolve(defaults.cwd, expandHome(cwd ?? ".")),
    path: process.env.PATH,
    agent: given.agent ?? defaults.agent,
    session: given.session ?? defaults.session,
    kind: given.kind ?? defaults.kind,
  });
  const name = given.name?.toString();
  const policy = given.policy && toPolicy(given.policy);
  return {
    line,
    name,
    posted,
    machine: given.machine ?? defaults.machine,
    expected,
    confined: given.confined,
    policy,
    always,
    project,
  };
}

/** A whole policy, or else the block of one agent. */
function toPolicy(written: object): PolicyDocument {
  const isWhole = ["agents", "defaults", "version"].some((key) => key in written);
  return validate(policySchema, isWhole ? written : { agents: { "*": written } }, "policy");
}
