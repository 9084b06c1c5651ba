// The real agents on another machine than their hub.
import { expect, onTestFinished, test } from "vitest";
import { quoteWords } from "../../../../src/base/quote.js";
import { start as startTelegram } from "../../../rigs/chat/telegram.js";
import { type Script, startModel } from "../../../rigs/model.js";
import { DistantHub, processesOf } from "../../../support/remote-machine.js";
import { waitFor } from "../../../support/wait.js";
import { scratch } from "../scratch.js";
import { furnish, NOTE, PRY, SECRET, trusting } from "./confined.js";
import { PINNED } from "./pinned.js";
import { PROGRAMS, type RealAgent } from "./programs.js";
import { COMMAND, PROMPT } from "./stage.js";

async function remoteStage(name: RealAgent, ...installFlags: string[]) {
  const program = PROGRAMS[name];
  const hub = await new DistantHub().connect();
  const { laptop } = hub;
  const box = scratch(laptop);
  const script: Script = { command: COMMAND, trigger: new RegExp(`${PROMPT}|sayso: request \\w+ was allowed`) };
  const model = await startModel(script);
  const telegram = await startTelegram();
  onTestFinished(async () => {
    model.close();
    await Promise.all([hub.close(), telegram.close()]);
  });
  const { token, apiUrl, users } = telegram;
  const people = { alice: { telegram: `${users.alice}` } };
  await hub.serveHub({ people, channels: { telegram: { token, apiUrl, approvers: [users.alice] } } });

  laptop.program(program.command, `exec ${quoteWords(PINNED[program.command])} "$@"`);
  const modelUrl = await laptop.expose(model.url);
  const temporary = { TMPDIR: box.root, XDG_RUNTIME_DIR: box.root };
  Object.assign(box.env, { PATH: `${box.bin}:/usr/bin:/bin`, ...temporary }, program.prepare(box, modelUrl));
  expect(await laptop.cli(["install", name, ...installFlags])).toMatchObject({ status: 0 });
  await program.finishInstall?.(box);
  return {
    hub,
    laptop,
    box,
    model,
    script,
    telegram,
    headless(env = {}, ...flags: string[]) {
      const [command, ...args] = program.headless(PROMPT, box);
      return laptop.spawn(command, [...args, ...flags], { env }).done;
    },
    allow: async () => telegram.click(await waitFor(() => telegram.cards()[0]), /once/i, users.alice),
  };
}

test.each(["claude-code", "codex", "copilot"] as const)(
  "%s parks with only the variables, and is resumed on its own machine",
  async (name) => {
    const { hub, laptop, model, headless, allow } = await remoteStage(name, "--park-after", "1s");
    expect(await headless()).toMatchObject({ status: 0 });
    expect(laptop.read("ran.txt")).toBeUndefined();
    expect(await hub.pending()).toMatchObject([{ agent: name, command: COMMAND }]);
    const calls = model.turns.length;

    await allow();
    await waitFor(() => processesOf(laptop, "resumer.js").length === 0, 100_000);
    expect(laptop.read("ran.txt"), laptop.read("../home/.sayso/resume.log")).toBe("ran\n");
    expect(model.turns).toHaveLength(calls + 2);
    expect(JSON.stringify(model.turns.at(-1))).toContain(PROMPT);
    expect(await hub.audit("--outcome", "delivered")).toMatchObject([
      { machine: "laptop", why: "the session was resumed" },
    ]);
  },
);

test("a run that is resumed on its own machine keeps its restrictions", async () => {
  const { hub, laptop, script, headless, allow } = await remoteStage("claude-code", "--park-after", "1s");
  hub.writePolicy({ agents: { "*": { allowlist: ["rm", { writes: `${laptop.project}/**` }] } } });
  script.command = "touch ran.txt";
  await headless({}, "--disallowedTools", "Bash(rm:*)");
  script.before = [{ name: "Bash", input: { command: "touch ran.txt" } }];
  script.command = "rm ran.txt";
  await allow();
  await waitFor(() => processesOf(laptop, "resumer.js").length === 0, 100_000);
  expect(laptop.read("ran.txt")).toBe("");
});

test("under a hub, a command runs confined on its own machine", async () => {
  const { hub, laptop, box, model, script, headless } = await remoteStage("claude-code");
  furnish(box);
  hub.writePolicy(trusting(laptop.project));
  script.command = PRY;
  await headless();
  const shown = JSON.stringify(model.turns.at(-1));
  expect([shown.includes(SECRET), shown]).toEqual([false, expect.stringContaining(NOTE)]);
  expect(await hub.audit("--outcome", "allowed")).toMatchObject([{ machine: "laptop", command: PRY, confined: true }]);
});

test("on GitHub Actions, Gemini CLI hides the variables from its hook, and runs nothing until the machine has joined", async () => {
  const { hub, laptop, model, headless, allow } = await remoteStage("gemini");
  const onGitHub = { GITHUB_SHA: "0".repeat(40) };
  await headless(onGitHub);
  expect(JSON.stringify(model.turns.at(-1))).toContain("sayso did not allow");
  expect([laptop.read("ran.txt"), await hub.pending()]).toEqual([undefined, []]);

  expect(await laptop.cli(["join", laptop.env.SAYSO_URL])).toMatchObject({ status: 0 });
  await Promise.all([headless(onGitHub), allow()]);
  expect(laptop.read("ran.txt")).toBe("ran\n");
});

test("under a hub, a pause of everything holds a step that a rule allows, until it is continued", async () => {
  const { hub, laptop, model, headless } = await remoteStage("claude-code");
  hub.writePolicy({ version: 1, defaults: { security: "full" } });
  await hub.call("operator", "POST", "/v1/sessions/all/pause", {});
  const run = headless();
  await waitFor(() => model.turns.length === 1, 100_000);
  // That is many times what a hook takes when a rule answers.
  await new Promise((done) => setTimeout(done, 4000));
  expect([laptop.read("ran.txt"), model.turns.length, await hub.pending()]).toEqual([undefined, 1, []]);
  await hub.call("operator", "POST", "/v1/sessions/all/continue", {});
  await run;
  expect(laptop.read("ran.txt")).toBe("ran\n");
});

test.each([true, false])(
  "under a hub, its owner's reply reaches a working session if replies is %s",
  async (replies) => {
    const { hub, box, model, script, telegram, headless } = await remoteStage("codex");
    hub.writePolicy({ version: 1, defaults: { security: "full" } });
    box.write(".sayso/config.json", { ...JSON.parse(box.read(".sayso/config.json")), replies });
    const SAYSO_TOKEN = await hub.addToken("desk", "--owner", "alice");
    const outcomes = async () =>
      (await hub.audit()).filter(({ event }) => event === "reply").map(({ outcome }) => outcome);
    script.whileThinking = async (calls) => {
      if (calls > 1) return;
      const [{ handle }] = (await hub.call("operator", "GET", "/v1/sessions")).body.sessions;
      await telegram.say(`/approve say ${handle} use-the-other-branch`, telegram.users.alice, telegram.users.alice);
      await waitFor(async () => (await outcomes()).length > 0);
    };
    await headless({ SAYSO_TOKEN });
    expect(model.requests.map((request) => request.includes("use-the-other-branch"))).toEqual([false, replies]);
    expect((await outcomes()).sort()).toEqual([replies ? "delivered" : "failed", "sent"]);
  },
);
