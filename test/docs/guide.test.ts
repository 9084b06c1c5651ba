// Follows the guide from top to bottom, with the built CLI and a loopback Telegram.
// A `console` block is run, and must print what it shows. A `text` block must have appeared in the chat or in `init`.
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join, resolve } from "node:path";
import { expect } from "vitest";
import { start as startTelegram } from "../rigs/chat/telegram.js";
import { test } from "../support/fixtures.js";
import { SAYSO, type Sandbox } from "../support/sandbox.js";
import { tokensOf } from "./markdown.js";

const GUIDE = readFileSync("docs/guide.md", "utf8");
const MAX_WORDS = 6000;
const READER = 123456789;

/** What the guide tells its reader to do with the card of each command that waits. */
const ANSWERS = {
  "touch hello.txt": { press: ["Allow once"] },
  "rm hello.txt": { reply: "deny I still need that" },
  "git push --quiet origin fix-login": { press: ["Allow always"] },
  "./backup.sh": { press: ["More…", "This session"] },
};

/** What Claude Code asks for in the section on edits and questions. */
const ACTIONS = [
  { type: "edit", path: "src/login.ts", edits: [{ oldText: "const retries = 1;", newText: "const retries = 3;" }] },
  {
    type: "question",
    questions: [
      { question: "Where should sessions be stored?", options: [{ label: "Redis" }, { label: "PostgreSQL" }] },
    ],
  },
];

/** The guide's ids and its one-time code: six or eight letters and digits, with some of each. */
const ID = /\b(?=[a-z]*\d)(?=\d*[a-z])(?:[a-z\d]{6}|[a-z\d]{8})\b/gi;
const TIME = /\d{1,2} [A-Z][a-z]{2,3} \d\d:\d\d UTC|\d{4}-\d\d-\d\d \d\d:\d\d:\d\d/g;

const blocksIn = (lang: string): string[] =>
  tokensOf(GUIDE)
    .filter((token) => token.type === "code" && token.lang === lang)
    .map(({ text }) => text);

/** Each `$ command` of the guide, with the output under it. */
const examples = () =>
  blocksIn("console")
    .flatMap((block) => block.split(/^\$ /m).slice(1))
    .map((example) => {
      const [command, ...output] = example.split("\n");
      return { command, shown: output.join("\n") };
    });

/** Matches the whole of an output that the guide shows. Each id is a group, and `...` stands for one line or more. */
function patternOf(shown: string) {
  const lines = shown.trim().replace(TIME, "TIME").split("\n");
  const escaped = (line: string) => line.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const parts = lines.map((line) => (line === "..." ? "(?:.*\n)+" : `${escaped(line).replace(ID, "(\\w{6,8})")}\n`));
  return new RegExp(`^${parts.join("")}$`);
}

/** Real output, with the guide's home and machine, and without its times. */
function neutral(box: Sandbox, output: string) {
  const text = output
    .replaceAll(box.home, "/home/you")
    .replaceAll(` on ${hostname()} in `, " on laptop in ")
    // A grant spells out the path of a program that is not in one of the system's directories.
    .replaceAll(` (\`${box.bin}/npm\`)`, "")
    .replace(TIME, "TIME");
  return `${text.trim()}\n`;
}

/** The guide's project, and the programs that it takes for granted. */
async function makeProject(box: Sandbox) {
  const app = join(box.home, "app");
  mkdirSync(join(app, "node_modules"), { recursive: true });
  symlinkSync(resolve("."), join(app, "node_modules/sayso"));
  writeFileSync(join(app, "release.mjs"), blocksIn("js")[0]);
  writeFileSync(join(app, "backup.sh"), "#!/bin/sh\necho Backed up 214 files.\n", { mode: 0o755 });
  box.program("sayso", `exec node '${SAYSO}' "$@"`).program("npm").program("claude");
  symlinkSync(process.execPath, join(box.bin, "node"));
  box.env.TZ = "UTC";

  const git = `git init --bare ../origin.git && git init && git remote add origin ../origin.git &&
    git checkout -b fix-login && git -c user.name=you -c user.email=you@example.com commit --allow-empty -m Start`;
  expect(await box.spawn("bash", ["--norc", "-c", git], { cwd: app }).done).toMatchObject({ status: 0 });
  return app;
}

/** Runs `init` as the guide says, and gives the paragraphs that it printed about the code. */
async function pair(box: Sandbox, chat) {
  const flags = ["--platform", "telegram", "--api-url", chat.apiUrl, "--starter-rules", "--no-service", "--no-agents"];
  const init = box.start(["init", ...flags], { env: { TELEGRAM_BOT_TOKEN: chat.token } });
  const [invitation, code] = await init.waitForOutput(/Your one-time code: (\w+).*(?=Waiting for it)/s);
  await chat.say(code, READER, READER);
  expect(await init.done).toMatchObject({ status: 0 });
  return invitation;
}

const cardOf = (chat, id: string) => chat.waitFor(() => chat.cards().find(({ text }) => text.includes(id)));

async function answerCard(chat, id: string) {
  const card = await cardOf(chat, id);
  const { press = [], reply } = ANSWERS[card.code[0]];
  if (reply) await chat.say(reply, READER, READER, { replyTo: card });
  for (const button of press) {
    await chat.waitFor(() => card.buttons.some(({ label }) => label === button));
    await chat.click(card, button, READER);
  }
  await chat.waitFor(() => card.text.endsWith(`Request ${id}`));
}

/** Every version of every message, with its buttons as the guide writes them. */
const seenIn = (chat): string[] =>
  chat.messages
    .flatMap((message) => [...message.history, message])
    .map(({ text, buttons }) => `${text}\n${buttons.map(({ label }) => `[${label}]`).join(" ")}`);

test("the guide's examples print what it shows, and its cards are the real ones", async ({ box, onTestFinished }) => {
  const chat = await startTelegram({ username: "YourBot", users: { you: READER } });
  onTestFinished(chat.close);
  const cwd = await makeProject(box);
  const invitation = await pair(box, chat);
  await box.serve();

  const realIds = new Map<string, string>();
  async function follow({ command, shown }) {
    const typed = command.replace(ID, (id) => realIds.get(id) ?? id);
    const running = box.spawn("bash", ["--norc", "-c", `exec ${typed} 2>&1`], { cwd });
    const waitingOn = () => /waiting for a person to decide on request (\w+)\n/.exec(running.stdout)?.[1];
    await chat.waitFor(() => running.exited || waitingOn());
    if (waitingOn()) await answerCard(chat, waitingOn());

    const printed = neutral(box, (await running.done).stdout);
    expect(printed, command).toMatch(patternOf(shown));
    const [, ...ids] = patternOf(shown).exec(printed);
    for (const id of shown.match(ID) ?? []) realIds.set(id, ids.shift());
  }

  // The last example shows what doctor says without a daemon.
  for (const example of examples().slice(0, -1)) await follow(example);
  for (const action of ACTIONS) {
    const { id } = await box.ask(undefined, { action, cwd, agent: "claude-code", session: "s1" });
    await cardOf(chat, id);
  }
  await box.daemon.kill("SIGTERM");
  await follow(examples().at(-1));

  const seen = [invitation, ...seenIn(chat)].map((text) => neutral(box, text));
  expect(blocksIn("text")).not.toEqual([]);
  for (const shown of blocksIn("text")) expect(seen, shown).toContainEqual(expect.stringMatching(patternOf(shown)));
});

test("a comparison lets only ids and the lines that are left out differ", () => {
  const pattern = patternOf("Added k7m2pq: `ls *`\n...\nDone.");
  expect("Added abcdef: `ls *`\none\ntwo\nDone.\n").toMatch(pattern);
  expect("Added abcdef: `ls`\none\nDone.\n").not.toMatch(pattern);
  expect("Added abcdef: `ls *`\none\nDone.\nMore\n").not.toMatch(pattern);
});

test("the guide names the tarball of this version", () => {
  const { version } = JSON.parse(readFileSync("package.json", "utf8"));
  expect(new Set(GUIDE.match(/sayso-\S+\.tgz/g))).toEqual(new Set([`sayso-${version}.tgz`]));
});

test("the guide is short enough to read through", () => {
  expect(GUIDE.trim().split(/\s+/).length).toBeLessThanOrEqual(MAX_WORDS);
});
