import fc from "fast-check";
import { expect, test } from "vitest";
import { localHost } from "../../src/base/local-host.js";
import { evaluate } from "../../src/judge/evaluate.js";
import { LISTS } from "../../src/model/rule.js";
import { ruleId } from "../../src/policy/rule.js";
import { applyEdit } from "../../src/store/edit.js";
import { parsePolicyText } from "../../src/store/policy-text.js";

const NOW = Date.parse("2030-01-01T00:00:00Z");
const AGENTS = ["main", "*", "7", 'a "b"'];
const GRANT = { request: "abcd2345", grantedAt: "2029-01-01T00:00:00Z" };

const program = fc.constantFrom("ls", "date", "id");
const entry = fc.oneof(
  program,
  program.map((pattern) => ({ pattern, ...GRANT })),
  program.map((pattern) => ({ pattern, machine: "ci-*", ...GRANT })),
  program.map((pattern) => ({ pattern, session: "s", ...GRANT })),
  program.map((pattern) => ({ pattern, expiresAt: "2029-06-01T00:00:00Z", ...GRANT })),
  program.map((pattern) => ({ pattern, env: { A: "], // é😀", _NOTE: "dropped" }, comment: "a note" })),
  fc.constantFrom({ writes: "/opt/out/**", ...GRANT }, { impact: "look", ...GRANT }, { host: "a.example", ...GRANT }),
);
const gap = fc.constantFrom(
  "",
  "",
  " ",
  "\n",
  "\n\n\t",
  "\r\n  ",
  "\r",
  " // a, ] b\n",
  "// c\r",
  "/* ],\n */",
  "/**/",
);

/** Any items between brackets, with anything that may stand between them. */
function container(open, close, items) {
  return fc.tuple(items, fc.infiniteStream(gap), fc.boolean()).map(([texts, gaps, trailingComma]) => {
    const next = () => gaps.next().value;
    const body = texts.map((text) => next() + text + next()).join(",");
    return open + body + (trailingComma && texts.length > 0 ? "," : "") + next() + close;
  });
}
function object(keys, value) {
  const members = fc
    .shuffledSubarray(keys, { minLength: keys.length - 2 })
    .chain((some) => fc.tuple(...some.map((key) => value.map((text) => `${JSON.stringify(key)}: ${text}`))));
  return container("{", "}", members);
}
const entryText = fc.tuple(entry, fc.constantFrom(0, 2)).map(([one, indent]) => JSON.stringify(one, null, indent));
const listText = container("[", "]", fc.array(entryText, { maxLength: 4 }));
const policyText = object(AGENTS, object([...LISTS, "_note"], listText)).map((all) => `// Ours.\n{"agents": ${all}}`);

const addition = fc.record({
  agent: fc.constantFrom(...AGENTS),
  list: fc.constantFrom("allowlist", "allowlist", ...LISTS),
  entry,
});
const step = fc.record({ add: fc.array(addition, { maxLength: 3 }), picks: fc.array(fc.nat(), { maxLength: 3 }) });

const plain = ({ text, lists, snapshot: { version, document, policy } }) => ({
  text,
  lists,
  version,
  document,
  rules: policy.rules,
});
const comments = (text) => text.match(/\/\/ a, \] b|\/\/ c|\/\* \],\n \*\/|\/\*\*\//g)?.length ?? 0;
const idsOf = ({ snapshot }) => new Set(snapshot.policy.rules.map(({ id }) => id));

test("an edit gives what parsing its text gives, in any layout, and leaves what it started from", () => {
  fc.assert(
    fc.property(policyText, fc.array(step, { minLength: 1, maxLength: 4 }), (text, steps) => {
      let before = parsePolicyText("policy", text);
      for (const { add, picks } of steps) {
        const { rules } = before.snapshot.policy;
        const remove = picks.map((pick) => rules[pick % rules.length]?.id ?? "none");
        const { after } = applyEdit(before, { add, remove }, NOW);
        expect(plain(after)).toEqual(plain(parsePolicyText("policy", after.text)));
        expect(plain(before)).toEqual(plain(parsePolicyText("policy", before.text)));
        expect(comments(after.text)).toBe(comments(text));

        const staying = rules.filter((one) => !remove.includes(one.id) && one.holdsAt(NOW)).map(({ id }) => id);
        const added = add.map(({ agent, list, entry }) =>
          ruleId(agent, list, entry.env ? { ...entry, env: { A: entry.env.A } } : entry),
        );
        expect(idsOf(after)).toEqual(new Set([...staying, ...added]));
        before = after;
      }
    }),
    { seed: 17, numRuns: 100 },
  );
});

test("an edited policy and the one before it each judge as if they had just been parsed", () => {
  const context = { host: localHost, stateDir: "/nowhere/state", now: NOW };
  const verdicts = ({ snapshot }) =>
    [undefined, "ci-1"].flatMap((machine) =>
      ["ls", "date", "id > /opt/out/a"].map((command) => {
        const subject = { command, machine, cwd: "/", path: "/usr/bin:/bin", agent: "main", session: "s" };
        return evaluate(snapshot.policy, { ...subject, kind: "interactive" }, context).verdict;
      }),
    );
  fc.assert(
    fc.property(
      fc.array(fc.tuple(entry, fc.option(fc.nat(), { freq: 2 })), { minLength: 4, maxLength: 8 }),
      (steps) => {
        let before = parsePolicyText("policy", '{"agents": {"main": {"allowlist": []}}}');
        for (const [entry, pick] of steps) {
          const { rules } = before.snapshot.policy;
          const remove = pick === null || rules.length === 0 ? [] : [rules[pick % rules.length].id];
          const { after } = applyEdit(before, { add: [{ agent: "main", list: "allowlist", entry }], remove }, NOW);
          for (const one of [after, before])
            expect(verdicts(one)).toEqual(verdicts(parsePolicyText("policy", one.text)));
          before = after;
        }
      },
    ),
    { seed: 17, numRuns: 12 },
  );
});

test("an edit keeps the other rules as the same objects, and refuses a rule that could not be read back", () => {
  const before = parsePolicyText("policy", '{"agents": {"main": {"allowlist": ["ls", "id"]}}}');
  const add = (entry) => applyEdit(before, { add: [{ agent: "main", list: "allowlist", entry }] }, NOW).after;
  const { policy } = add("date").snapshot;
  expect(policy.rules[1]).toBe(before.snapshot.policy.rules[1]);
  expect(policy.changesSince(before.snapshot.policy)).toEqual({ added: [policy.rules[2]], removed: [] });
  expect(add("ls")).toBe(before);
  expect(() => add({ writes: "relative" })).toThrow(/writes: must start with/);
});
