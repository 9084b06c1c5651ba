// The programs of docs/reference/frameworks.md, as the page shows them.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { furnish, NOTE, nothingLeft, PRY, SECRET, trusting } from "../confined.js";
import { PAGE, recipeUnder } from "./app.js";
import { VERSIONS } from "./pinned.js";
import { app, FINISHED, FRAMEWORKS, saying, stage } from "./stage.js";

const NAMES = Object.keys(FRAMEWORKS) as (keyof typeof FRAMEWORKS)[];

test("the recipes pass a strict check against the published types of the SDKs and the client", () => {
  expect(app.typecheck(NAMES.map(recipeUnder))).toEqual({ status: 0, output: "" });
});

test("the page names the versions that are tested", () => {
  for (const [name, version] of Object.entries(VERSIONS)) expect(PAGE).toContain(`\`${name}\` ${version}`);
});

describe.each(NAMES)("%s", (name) => {
  const { shell, write } = FRAMEWORKS[name];

  test("what a rule allows runs once, and can be undone; a deny rule holds even for a command that only reads", async () => {
    const { box, sandbox, start, told, model, telegram, sessions } = await stage(name, {
      allowlist: ["echo", "cat", { writes: "/**" }],
      denylist: [
        { pattern: "cat", reason: "no reading today" },
        { writes: "/**/locked.txt", reason: "that file is locked" },
      ],
    });
    box.write(join(box.project, "plans.txt"), SECRET);
    const calls = [shell("echo ran >> ran.txt; echo $((6 * 7))"), write("note.txt", "noted")];
    const { done } = start([...calls, shell("cat plans.txt"), write("locked.txt", "no")]);
    expect(await done).toMatchObject(FINISHED);
    expect(["ran.txt", "note.txt", "locked.txt"].map((file) => sandbox.read(file))).toEqual([
      "ran\n",
      "noted",
      undefined,
    ]);
    expect(told()).toEqual(saying("42", "", "no reading today", "that file is locked"));
    expect(model.lastRequest()).not.toContain(SECRET);
    expect(telegram.cards()).toEqual([]);
    expect(await sessions()).toMatchObject([{ agent: "my-agent", state: "finished" }]);

    box.write(join(box.project, "mine.txt"), "mine");
    expect(await box.sayso("undo", "--yes")).toMatchObject({ status: 0 });
    expect(["note.txt", "mine.txt"].map((file) => sandbox.read(file))).toEqual([undefined, "mine"]);
  });

  test("a card's approval lets a call run, the model reads why another was denied, and a reply reaches it once", async () => {
    const { sandbox, start, card, press, told, steer, model } = await stage(name, {});
    const calls = [shell("echo ran >> ran.txt"), write("note.txt", "noted")];
    const { done } = start([...calls, shell("touch never.txt"), write("nor-this.txt", "no")]);
    for (const file of ["ran.txt", "note.txt"]) {
      const shown = await card(file);
      expect(sandbox.read(file)).toBeUndefined();
      await steer("say", { text: `a word on ${file}` });
      await press(shown, /once/i);
    }
    for (const file of ["never.txt", "nor-this.txt"]) {
      await card(file);
      await sandbox.decide((await sandbox.firstPending()).id, "deny", { reason: `leave ${file} alone` });
    }
    expect(await done).toMatchObject(FINISHED);
    const files = ["ran.txt", "note.txt", "never.txt", "nor-this.txt"];
    expect(files.map((file) => sandbox.read(file))).toEqual(["ran\n", "noted", undefined, undefined]);
    expect(told().slice(2)).toEqual(saying("leave never.txt alone", "leave nor-this.txt alone"));
    const inOrder = ["a word on ran.txt", "a word on note.txt", "leave never.txt"];
    expect(model.lastRequest().match(new RegExp(inOrder.join("|"), "g"))).toEqual(inOrder);
  });

  test("nothing runs while the daemon is down, and the model reads why", async () => {
    const { box, sandbox, start, told, model } = await stage(name);
    box.write(join(box.project, "plans.txt"), SECRET);
    const { done } = start([shell("touch ran.txt"), shell("cat plans.txt"), write("note.txt", "noted")]);
    expect(await done).toMatchObject(FINISHED);
    expect([sandbox.read("ran.txt"), sandbox.read("note.txt")]).toEqual([undefined, undefined]);
    expect(told()).toEqual(Array(3).fill(expect.stringContaining("no sayso daemon is running")));
    expect(model.lastRequest()).not.toContain(SECRET);
  });

  test("Ctrl-C withdraws the card", async () => {
    const { sandbox, start, card, model, telegram } = await stage(name, {});
    const { done, signalGroup } = start([shell("touch ran.txt")]);
    await card("ran.txt");
    const { id } = await sandbox.firstPending();
    signalGroup("SIGINT");
    expect(await done).toMatchObject({ status: 1, stdout: "The turn was aborted.\n" });
    expect(await sandbox.request(id)).toMatchObject({ status: "withdrawn" });
    await telegram.waitFor(() => telegram.messages.some(({ text }) => /withdrawn/i.test(text)));
    expect([sandbox.read("ran.txt"), model.turns.length]).toEqual([undefined, 1]);
  });

  test("a person's stop ends the turn", async () => {
    const { sandbox, start, card, steer, model, sessions } = await stage(name, {});
    const { done } = start([write("note.txt", "noted"), shell("touch ran.txt")]);
    await card("note.txt");
    await steer("stop");
    expect(await done).toMatchObject({ status: 1, stdout: "A person stopped this session.\n" });
    expect([sandbox.read("note.txt"), sandbox.read("ran.txt"), model.turns.length]).toEqual([undefined, undefined, 1]);
    expect(await sessions()).toMatchObject([{ state: "stopped" }]);
  });

  test("a failure of the model is reported", async () => {
    const { start, script, sessions } = await stage(name, {});
    script.failure = "the credit is spent";
    expect(await start([]).done).toMatchObject({ status: 1, stderr: expect.stringContaining(script.failure) });
    expect(await sessions()).toMatchObject([{ state: "failed" }]);
  });
});

test.each(NAMES.slice(1))("%s: the project's code runs confined, and what it leaves running ends", async (name) => {
  const { box, sandbox, start, told, model } = await stage(name);
  furnish(box);
  await sandbox.writePolicy(trusting(box.project)).serve();
  const { shell } = FRAMEWORKS[name];
  box.write(join(box.project, "serve.sh"), "echo up > up.txt; sleep 86011 &\n");
  expect(await start([shell(PRY), shell("sh serve.sh")]).done).toMatchObject(FINISHED);
  expect([told()[0], sandbox.read("up.txt")]).toEqual([...saying(NOTE), "up\n"]);
  expect(model.lastRequest()).not.toContain(SECRET);
  await nothingLeft(box, "sleep 86011");
});

test("OpenAI Agents SDK: a call's commands end at the first that is refused, and keep to the model's time limit", async () => {
  const { box, sandbox, start, told } = await stage("OpenAI Agents SDK");
  furnish(box);
  const policy = trusting(box.project);
  await sandbox.writePolicy({ agents: { ...policy.agents, "my-agent": { denylist: ["rm"] } } }).serve();
  box.write(join(box.project, "hang.sh"), "sleep 86012\n");
  const hang = { name: "shell", input: { commands: ["sh hang.sh"], timeout_ms: 1500 } };
  const three = { name: "shell", input: { commands: ["touch first", "rm first", "touch third"] } };
  expect(await start([hang, three]).done).toMatchObject(FINISHED);
  expect(told()[0]).toContain("sayso ended this command after 1.5 s.");
  expect([sandbox.read("first"), sandbox.read("third")]).toEqual(["", undefined]);
  await nothingLeft(box, "sleep 86012");
});
