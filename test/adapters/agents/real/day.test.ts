// One small feature from its prompt to its push, with real Claude Code, the starter rules and a person on a phone.
// With SAYSO_PICTURE=docs/phone.png, it also draws the README's picture.
import { execFileSync } from "node:child_process";
import { hostname } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { starterRules } from "../../../../src/cli/init/starter-rules.js";
import { drawPhones, type Moment } from "../../../support/phone-picture.js";
import { PROMPT, stage } from "./stage.js";

const PULL_REQUEST = "https://example.com/app/pull/7";
const bash = (command: string) => ({ name: "Bash", input: { command } });

test("a small feature makes few messages, all under the first", async () => {
  const { box, script, daemon, run, telegram, idle } = await stage("claude-code");
  const listed = (list: string) => starterRules().flatMap((each) => (each.list === list ? each.rule : []));
  const lists = Object.fromEntries(starterRules().map(({ list }) => [list, listed(list)]));
  box.write(".sayso/exec-approvals.json", { version: 1, agents: { "*": lists } });
  const file = (name: string) => join(box.project, name);
  box.write(file("app.sh"), "echo hello\n");
  box.write(".gitconfig", "[user]\nname = Dev\nemail = dev@example.com\n");
  const setUp = "git init -qb main . && git add . && git commit -qm Start && git init -q --bare ../origin.git";
  const remote = "git remote add origin ../origin.git && git push -qu origin main";
  execFileSync("sh", ["-c", `${setUp} && ${remote}`], { cwd: box.project, env: box.env });

  script.before = [
    bash("git status"),
    { name: "Read", input: { file_path: file("app.sh") } },
    { name: "Edit", input: { file_path: file("app.sh"), old_string: "hello", new_string: '"hello $1"' } },
    bash("mkdir docs"),
    { name: "Write", input: { file_path: file("docs/greeting.md"), content: "Give it a name.\n" } },
    bash("sh app.sh Ana"),
    bash("git diff"),
  ];
  script.command = "git add -A && git commit -m 'Greet by name'";
  script.final = "It now greets by name, and I have committed that.\n\nShall I push it?";
  script.others = [{ trigger: /push it please/, command: "git push", final: `Pushed. Review it at ${PULL_REQUEST}.` }];
  await daemon.start();
  run("-p", PROMPT, "--permission-mode", "manual");

  const pressed = new Set();
  const chatNow = (): Moment["messages"] => telegram.messages.map(({ raw }) => raw);
  /** The chat as it looked when each card came. */
  const seen: Moment["messages"][] = [];
  /** Presses the first button of each card, until a message with these words comes. */
  const answerUntil = (words: string) =>
    telegram.waitFor(async () => {
      for (const card of telegram.cards().filter((each) => !pressed.has(each))) {
        pressed.add(card);
        seen.push(chatNow());
        await telegram.click(card, 0, telegram.users.alice);
      }
      return telegram.messages.find(({ text }) => text.includes(words));
    }, 170_000);
  const question = await answerUntil("Shall I push it?");
  await idle();
  await telegram.say("push it please", telegram.users.alice, telegram.chatId, { replyTo: question });
  const end = await answerUntil(PULL_REQUEST);
  await idle();

  expect(question.text).toContain("Changed 2 files, +2 −1: app.sh, docs/greeting.md");
  const [first, ...later] = telegram.messages;
  // The receipt is under the person's own message.
  expect(later.filter(({ under }) => under !== first.id)).toHaveLength(1);
  // Five cards, the question, the receipt and the end.
  expect([later.at(-1), telegram.messages.length]).toEqual([end, 8]);

  if (!process.env.SAYSO_PICTURE) return;
  const replyAt = telegram.messages.indexOf(question) + 1;
  const withReply = (messages: Moment["messages"]) => messages.toSpliced(replyAt, 0, "push it please");
  const moments = [
    { caption: "See what you allow", messages: seen[0] },
    { caption: "Reply to the agent", messages: withReply(chatNow()).slice(0, replyAt + 2) },
    { caption: "Approve the push", messages: withReply(seen[4]) },
  ];
  await drawPhones(process.env.SAYSO_PICTURE, moments, {
    [box.project]: "~/app",
    [hostname()]: "laptop",
    alice: "you",
  });
}, 400_000);
