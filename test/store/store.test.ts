import {
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { FileStore } from "../../src/store/store.js";
import { test } from "../support/fixtures.js";
import { SAYSO } from "../support/sandbox.js";

const POLICY = `{
  // Reviewed in March.
  "version": 1,
  "socket": { "path": "/x", "token": "" },
  "agents": {
    "main": {
      "_why": "kept",
      "allowlist": [
        "ls", // harmless
      ],
    },
  },
}
`;

const open = (box, text = POLICY) => new FileStore(box.writePolicy(text).policyFile);
const add = (entry, agent = "main") => ({ add: [{ agent, list: "allowlist" as const, entry }] });
const patterns = (store) => store.current().policy.rules.map(({ rule }) => rule.pattern);

test("a grant keeps comments, notes and foreign keys, and repeating it changes nothing", async ({ box }) => {
  const store = open(box);
  expect((await store.change(add({ pattern: "date" }))).added).toHaveLength(1);
  expect((await store.change(add({ pattern: "date", grantedBy: "another" }))).added).toEqual([]);
  expect(readFileSync(box.policyFile, "utf8")).toBe(
    POLICY.replace("harmless\n", 'harmless\n        { "pattern": "date" },\n'),
  );
  expect(statSync(box.policyFile).mode & 0o777).toBe(0o600);
});

test("a hand edit is seen at once, even of the same size, and survives a grant", async ({ box }) => {
  const store = open(box);
  for (const name of ["id", "wc", "df"]) {
    writeFileSync(box.policyFile, POLICY.replace('"ls"', `"${name}"`));
    expect(patterns(store)).toEqual([name]);
  }
  await store.change(add("date", "other"));
  expect(patterns(store)).toEqual(["df", "date"]);
});

test.for([
  ["cut off", (file) => writeFileSync(file, POLICY.slice(0, 90)), /exec-approvals\.json:\d+:\d+: /],
  ["emptied", (file) => writeFileSync(file, ""), /is empty/],
  ["deleted", (file) => rmSync(file), /is missing/],
])("a file that is %s keeps the last good policy, and is not written", async ([, damage, message], { box }) => {
  const store = open(box);
  damage(box.policyFile);
  const damaged = lstatSync(box.policyFile, { throwIfNoEntry: false })?.size;
  expect(patterns(store)).toEqual(["ls"]);
  expect(store.problem?.message).toMatch(message);
  await expect(store.change(add("date"))).rejects.toThrow(message);
  expect(lstatSync(box.policyFile, { throwIfNoEntry: false })?.size).toBe(damaged);
  box.writePolicy(POLICY);
  store.current();
  expect(store.problem).toBeUndefined();
});

test("an agent's block at the top level is an error that names it", ({ box }) => {
  expect(() => open(box, '{\n "researcher": { "allowlist": ["ls"] } }')).toThrow(
    /:2:2: researcher: unknown key; does it belong inside "agents"/,
  );
});

test("lapsed grants go at the next write, and rules written by hand stay", async ({ box }) => {
  const lapsed = { expiresAt: "2020-01-01T00:00:00Z" };
  const allowlist = [
    { pattern: "a", ...lapsed, grantedAt: "2019-01-01T00:00:00Z" },
    { pattern: "b", ...lapsed },
  ];
  const store = open(box, JSON.stringify({ agents: { main: { allowlist } } }));
  await store.change(add("c"));
  expect(patterns(store)).toEqual(["b", "c"]);
});

test("a symlink stays one, and a backup named like a temporary file is left alone", async ({ box }) => {
  const store = open(box);
  const real = join(box.root, "policy.json");
  renameSync(box.policyFile, real);
  symlinkSync(real, box.policyFile);
  writeFileSync(`${real}.20261201`, "backup");
  await store.change(add("date"));
  expect(lstatSync(box.policyFile).isSymbolicLink()).toBe(true);
  expect(readFileSync(real, "utf8")).toContain("date");
  expect(readdirSync(box.root).filter((name) => name.startsWith("policy"))).toEqual([
    "policy.json",
    "policy.json.20261201",
  ]);
});

test.for([-60, 3600])("a dead holder's lock, dated %i s from now, is taken over", async (seconds, { box }) => {
  const store = open(box);
  mkdirSync(`${box.policyFile}.lock`);
  utimesSync(`${box.policyFile}.lock`, Date.now() / 1000 + seconds, Date.now() / 1000 + seconds);
  await store.change(add("date"));
  expect(patterns(store)).toEqual(["ls", "date"]);
});

test("a short write is an error, and leaves the file whole", async ({ box }) => {
  const text = POLICY + "// padding\n".repeat(2000);
  box.writePolicy(text);
  const { status, stderr } = await box.spawn("bash", [
    "-c",
    'ulimit -f 8; exec "$@"',
    "-",
    process.execPath,
    SAYSO,
    "rules",
    "add",
    "date",
  ]).done;
  expect([status, stderr]).toEqual([1, expect.stringMatching(/could not write .*EFBIG/)]);
  expect(readFileSync(box.policyFile, "utf8")).toBe(text);
});

test("a policy with bad bytes is neither judged by nor saved back, and one that holds U+FFFD is", async ({ box }) => {
  const text = (note: string) => `{\n// ${note}\n"agents": { "main": { "allowlist": ["ls"] } } }`;
  const edit = { add: [{ agent: "main", list: "allowlist", entry: "id" }] } as const;
  const store = new FileStore(box.writePolicy(text("caf\ufffd")).policyFile);
  await store.change(edit);
  expect(readFileSync(box.policyFile, "utf8")).toMatch(/caf\ufffd.*"ls", "id"/s);

  const [good, latin1] = [store.current(), Buffer.from(text("caf\xe9"), "latin1")];
  writeFileSync(box.policyFile, latin1);
  await expect(store.change(edit)).rejects.toThrow("line 2 is not UTF-8");
  expect(store.current()).toBe(good);
  expect(readFileSync(box.policyFile)).toEqual(latin1);
});
