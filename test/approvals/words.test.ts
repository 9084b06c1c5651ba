// A person's words are the agent's as they were written, and masked for everybody else.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { maskText } from "../../src/base/secrets.js";
import { maskContent } from "../../src/judge/actions/content.js";
import { waitFor } from "../support/wait.js";
import { test } from "./clocked.js";

const SECRET = "abc123def456";
const WORDS = `use token=${SECRET}`;
const asking = (...questions: object[]) => ({ action: { type: "question", questions } });
const question = (text: string, ...labels: string[]) => ({
  question: text,
  options: labels.map((label) => ({ label })),
});

test("sayso approve takes a number for an option, unless it could be the answer itself", async ({ box }) => {
  await box.serve();
  const cases = [
    [question("Which database?", "SQLite", "S3", "Redis"), "Redis"],
    [question("How many replicas?", "Few", "Some", "Many"), "3"],
    [question("Replicas?", "One", "Two", "Five"), "3"],
    [question("Which Python?", "Python 3", "PyPy", "Python 2"), "3"],
    [question("Wie viele Replikate?", "Wenige", "Einige", "Viele"), "3"],
  ];
  const asked = asking(...cases.map(([one]) => one));
  const { id } = await box.ask(undefined, asked);
  for (const _ of cases) await box.cli(["approve", id, "answer", "3"]);
  expect((await box.ask(undefined, asked)).answers).toEqual(cases.map(([, answer]) => [answer]));
});

test("sayso approve delivers a reason whole, or refuses it with the limit", async ({ box }) => {
  await box.serve();
  const { id } = await box.ask("date");
  const refused = await box.cli(["approve", id, "deny", "--reason", "x".repeat(8001)]);
  expect([refused.status === 0, refused.stderr]).toEqual([false, expect.stringContaining("the limit is 8000")]);
  const reason = `one\n  two ${"x".repeat(7000)}`;
  await box.cli(["approve", id, "deny", reason]);
  expect((await box.ask("date")).reason).toBe(reason);
});

test("a secret reaches only the agent, also after a restart, and leaves the ledger", async ({ box, clock }) => {
  await clock.start();
  const asked = asking(question("Token?"), question("Where?"));
  const [answered, denied] = [await box.ask(undefined, asked), await box.ask("date")];
  const shown = [await box.cli(["approve", answered.id, "answer", WORDS]), await box.pending()];
  await clock.start();
  shown.push(await box.cli(["approve", answered.id, "answer", "here"]));
  shown.push(await box.decide(denied.id, "deny", { reason: WORDS }));
  await clock.start();
  expect((await box.ask(undefined, asked)).answers).toEqual([[WORDS], ["here"]]);
  // The second is answered by the denial that is held.
  for (const _ of [1, 2]) expect((await box.ask("date")).message).toContain(WORDS);
  const audit = JSON.stringify(await box.audit());
  expect(audit).toContain("use token=***");
  expect(audit + JSON.stringify([shown, await box.request(answered.id)])).not.toContain(SECRET);

  const files = () => readdirSync(box.stateDir, { withFileTypes: true }).filter((entry) => entry.isFile());
  // Another process reads them, since closing a file here would drop the daemon's locks on it.
  const isOnDisk = async () =>
    (await box.spawn("grep", ["-q", SECRET, ...files().map(({ name }) => join(box.stateDir, name))]).done).status === 0;
  expect(await isOnDisk()).toBe(true);
  clock.skip("1d");
  await waitFor(async () => !(await isOnDisk()));
});

test("a resumed session is told the secret, and the notice for one that cannot be is masked", async ({ box }) => {
  box.program("wake", 'printf %s "$1" > "$0.told"');
  box.writeConfig({ agents: { main: { resume: { command: ["wake", "{message}"] } } } });
  await box.serve();
  for (const agent of ["main", "other"]) {
    const { id } = await box.ask("date", { agent, session: "s", resume: "decision" });
    await box.decide(id, "deny", { reason: WORDS });
  }
  await waitFor(async () => (await box.audit("--outcome", "delivered")).length === 2);
  expect(readFileSync(join(box.bin, "wake.told"), "utf8")).toContain(WORDS);
  await box.daemon.waitForOutput(/use token=\*\*\*/);
  expect(JSON.stringify(box.daemon.output)).not.toContain(SECRET);
});

const SENTENCES = [
  "password: ask the user",
  "Password: Ask Maria for it",
  "password: don't commit it",
  "password: hash it first",
  "password: required.",
  "api-key: stored in the vault",
  "Authorization: none needed, or cookie: not set",
  "authorization: ask the owner",
  "set password to something long",
  "drop the --token flag",
  "pass --password on the command line",
];

test.for(SENTENCES)("%j is a sentence, and stays whole", (text) => expect(maskText(text)).toBe(text));

test.for([
  "password: §",
  "password: § for the first account",
  "the password: § and the user is bob",
  "password: §, the usual one",
  "deploy --password § the app",
  "password=§ the user said",
  'password: "§ the user"',
])("the secret in %j is masked, even if it is a plain word", (text) => {
  for (const value of ["swordfish", "hunter2", "ask4it", "use-me", "admin"])
    expect(maskText(text.replace("§", value))).not.toContain(value);
});

test("in a file, a value is masked whatever follows it", () => {
  expect(maskContent("password: ask the user")).toBe("password: *** the user");
});

test("a question, a plan and a purpose keep their sentences, and lose their secrets", async ({ box }) => {
  await box.serve();
  const text = `password: ask the user\ntoken=${SECRET}`;
  const posts = [asking(question(text)), { action: { type: "plan", plan: text } }, { command: "date", purpose: text }];
  for (const fields of posts) {
    const { display, purpose } = await box.request((await box.ask(undefined, fields)).id);
    expect(display?.text ?? purpose).toBe("password: ask the user\ntoken=***");
  }
});
