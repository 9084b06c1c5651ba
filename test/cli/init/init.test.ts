import { mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { channelConfig, discord, PLATFORMS, slack, telegram } from "../../adapters/chat/platforms.js";
import { verdicts } from "../../support/verdicts.js";
import { codeFrom, configOf, flagsFor, readText, stateText, test } from "../fixtures.js";

const paired = (rig) => rig.messages.filter(({ text }) => text.startsWith("Paired."));
const known = (rig) => [...flagsFor(rig), "--approver", String(rig.users.alice)];

describe.for(PLATFORMS)("on $name", (platform) => {
  test("an empty home leads through init to an approved command", async ({ box, open }) => {
    const rig = await open(platform);
    const { alice } = rig.users;
    const init = box.start([...flagsFor(rig), "--starter-rules"]);
    await rig.say(await codeFrom(init), alice, rig.dmOf(alice));
    expect(await init.done).toMatchObject({ status: 0, stdout: expect.stringContaining("sayso serve") });
    expect(paired(rig)).toHaveLength(1);
    expect(init.output + stateText(box, "config.json")).not.toContain(rig.token);
    expect(stateText(box, ".env")).toContain(`=${rig.token}\n`);
    expect(statSync(join(box.stateDir, ".env")).mode & 0o777).toBe(0o600);

    await box.serve();
    const run = box.start(["run", "-c", "uname -s | tee system.txt"], { env: { PATH: "/usr/bin:/bin" } });
    const card = await rig.waitFor(() => rig.cards()[0]);
    // The daemon was not handed the code again.
    expect(rig.messages).toEqual([paired(rig)[0], card]);
    await rig.click(card, /once/i, alice);
    expect(await run.done).toMatchObject({ status: 0, stdout: expect.stringMatching(/Linux|Darwin/) });
    expect(rig.rejected).toEqual([]);
  });

  test("it learns a group, but not from a second-hand code", async ({ box, open }) => {
    const rig = await open(platform);
    const init = box.start(flagsFor(rig));
    const code = await codeFrom(init);
    await platform.secondHand(rig, code, rig.users.mallory);
    await rig.waitFor(() => rig.messages.some(({ text }) => text.includes("not forwarded")));
    await rig.say(platform.mention(rig, `approve ${code.toLowerCase()}`), rig.users.bob);
    expect((await init.done).status).toBe(0);
    const expected = { chats: [String(rig.chatId)], approvers: [String(rig.users.bob)] };
    expect(configOf(box).channels[platform.name]).toMatchObject(expected);
  });

  test("a wrong token saves nothing", async ({ box, open }) => {
    const rig = await open(platform);
    const { status, stderr } = await box.cli([...flagsFor(rig), "--token", platform.wrongToken]);
    expect([status, stateText(box, ".env"), stateText(box, "config.json")]).toEqual([78, undefined, undefined]);
    expect(stderr).toMatch(/does not accept the (bot )?token/);
    expect(stderr).not.toMatch(/channels\.|not-the/);
  });
});

describe("pairing", () => {
  test.for([
    [telegram, "/start CODE"],
    [telegram, " `CODE`. "],
    [slack, "/approve CODE"],
    [discord, "/approve CODE"],
    [discord, "@bot CODE"],
  ])("takes the code as people send it (%#)", async ([platform, form], { box, open }) => {
    const rig = await open(platform);
    const init = box.start(flagsFor(rig));
    await rig.say(form.replace("CODE", await codeFrom(init)), rig.users.alice, rig.dmOf(rig.users.alice));
    expect((await init.done).status).toBe(0);
    expect(configOf(box).channels[platform.name].approvers).toEqual([String(rig.users.alice)]);
  });

  test("stops hearing someone after five wrong codes, and never hears an anonymous admin", async ({ box, open }) => {
    const rig = await open(telegram);
    const { alice, mallory } = rig.users;
    const init = box.start(flagsFor(rig));
    const code = await codeFrom(init);
    for (const text of [...Array(5).fill("00000000"), code]) await rig.say(text, mallory, mallory);
    await rig.say(`/approve ${code}`, mallory, rig.chatId, { anonymous: true });
    await rig.say(code, alice, alice);
    await init.done;
    expect(configOf(box).channels.telegram.approvers).toEqual([String(alice)]);
  });

  test("gives up after twenty wrong codes, or in time", async ({ box, open }) => {
    const rig = await open(telegram);
    const init = box.start(flagsFor(rig));
    await codeFrom(init);
    for (let user = 1; user <= 20; user++) await rig.say("00000000", user, user);
    expect(await init.done).toMatchObject({ status: 1, stderr: expect.stringContaining("too many wrong codes") });
    const late = await box.cli([...flagsFor(rig), "--timeout", "1s"]);
    expect(late).toMatchObject({ status: 1, stderr: expect.stringContaining("no code arrived in 1 second") });
    expect(stateText(box, ".env")).toBeUndefined();
  });

  test("what was sent before the code was shown is no guess at it", async ({ box, open }) => {
    const rig = await open(telegram);
    const { alice } = rig.users;
    // More than one poll brings, with enough from one person to shut her out.
    for (let user = 1; user <= 150; user++) await rig.say("00000000", user, user);
    for (let tries = 0; tries < 5; tries++) await rig.say("00000000", alice, alice);
    const init = box.start(flagsFor(rig));
    await rig.say(await codeFrom(init), alice, alice);
    expect(await init.done).toMatchObject({ status: 0, stderr: "" });
    expect(configOf(box).channels.telegram.approvers).toEqual([String(alice)]);
    expect(rig.messages).toEqual(paired(rig));
  });

  test("outlasts a cut connection, and waits for a chat where the bot can post", async ({ box, open }) => {
    const rig = await open(slack);
    const init = box.start(flagsFor(rig));
    const code = await codeFrom(init);
    rig.drop();
    await init.waitForOutput(/Trying again/);
    await rig.ready();
    await rig.say(`/approve ${code}`, rig.users.alice, "C0000OTHER");
    await init.waitForOutput(/cannot post in Slack channel C0000OTHER/);
    await rig.say(`/approve ${code}`, rig.users.mallory);
    await rig.say(`/approve ${code}`, rig.users.alice);
    await init.done;
    expect(configOf(box).channels.slack).toMatchObject({ chats: [rig.chatId], approvers: [rig.users.alice] });
  });

  test.for([[[]], [["--approver", "1001"]]])(
    "refuses a Telegram bot that another program polls, given %j",
    async ([flags], { box, open }) => {
      const rig = await open(telegram);
      const received = await rig.pollAsOtherProgram();
      const { status, stdout, stderr } = await box.cli([...flagsFor(rig), ...flags, "--timeout", "10s"]);
      expect([status, stateText(box, ".env")]).toEqual([78, undefined]);
      expect(stderr).toContain("Another program is polling");
      expect(stdout).not.toContain("one-time code");
      // The other program's choice of updates is as it was.
      await rig.say("hello", rig.users.alice, rig.users.alice, { edited: true });
      expect(await rig.waitFor(() => received[0])).toHaveProperty("edited_message");
    },
  );

  test("keeps the forum topic that the code was sent in", async ({ box, open }) => {
    const rig = await open(telegram);
    const init = box.start(flagsFor(rig));
    await rig.say(`/approve@${rig.username} ${await codeFrom(init)}`, rig.users.alice, rig.chatId, { threadId: 7 });
    await init.done;
    expect(configOf(box).channels.telegram.chats).toEqual([`${rig.chatId}:7`]);
    expect(paired(rig)).toMatchObject([{ threadId: 7 }]);
  });

  test("on Discord, the printed invite and a pasted line pair in a thread", async ({ box, open }) => {
    const thread = discord.chat(5);
    const rig = await open(discord, { threads: [thread], permissions: [] });
    const init = box.start([...flagsFor(rig), "--timeout", "20s"]);
    const [, invite, line] = await init.waitForOutput(/(https:\S+authorize\S+).*?(\/approve [^\n]+)\n/s);
    rig.invite(invite);
    await rig.say(line, rig.users.alice, thread, { pasted: true });
    expect((await init.done).status).toBe(0);
    expect(configOf(box).channels.discord.chats).toEqual([thread]);
  });

  test("leaves a running daemon's bot alone", async ({ box, open }) => {
    const rig = await open(telegram);
    await box.writeConfig({ channels: { telegram: channelConfig(rig) } }).serve();
    await rig.ready();
    const refused = await box.cli([...flagsFor(rig), "--force"]);
    expect(refused).toMatchObject({ status: 1, stderr: expect.stringContaining("stop it first") });
    const replaced = await box.cli([...known(rig), "--force"]);
    // The daemon takes up other chats and approvers as it runs, but opens no console.
    expect(replaced).toMatchObject({ status: 0, stdout: expect.not.stringContaining("has the old config") });
    expect((await box.cli(["init", "--platform", "none"])).stdout).toContain("has the old config");
    expect(rig.calls.filter(({ status }) => status === 409)).toEqual([]);
  });
});

test("makes the file that --config names", async ({ box }) => {
  const file = join(box.root, "elsewhere", "sayso.json");
  expect(await box.cli(["init", "--config", file, "--platform", "none"])).toMatchObject({ status: 0, stderr: "" });
  expect(JSON.parse(readText(file))).toEqual({ web: true });
});

describe("running it again", () => {
  test("adds a platform and keeps the rest", async ({ box, open }) => {
    const [first, second] = [await open(telegram), await open(slack)];
    box.writeConfig('{\n  // mine\n  "requests": { "timeout": "5m" },\n}\n').writeState(".env", "# keys\r\nOTHER=1");
    const env = { TELEGRAM_BOT_TOKEN: ` ${first.token}\n` };
    await box.cli(["init", "--platform", "telegram", "--api-url", first.apiUrl, "--approver", "1001,1002"], { env });
    await box.cli([...known(second), "--chat", second.chatId]);
    await box.cli(["init", "--platform", "none"]);
    expect(stateText(box, "config.json")).toContain("// mine");
    expect(configOf(box)).toEqual({
      requests: { timeout: "5m" },
      web: true,
      channels: {
        telegram: { token: "${TELEGRAM_BOT_TOKEN}", apiUrl: first.apiUrl, approvers: ["1001", "1002"] },
        slack: {
          token: "${SLACK_BOT_TOKEN}",
          appToken: "${SLACK_APP_TOKEN}",
          apiUrl: second.apiUrl,
          chats: [second.chatId],
          approvers: [second.users.alice],
        },
      },
    });
    const added = `TELEGRAM_BOT_TOKEN=${first.token}\r\nSLACK_BOT_TOKEN=xoxb-rig\r\nSLACK_APP_TOKEN=xapp-rig\r\n`;
    expect(stateText(box, ".env")).toBe(`# keys\r\nOTHER=1\r\n${added}`);
  });

  test("replaces a token or a platform only with --force", async ({ box, open }) => {
    const rig = await open(telegram);
    box.writeState(".env", 'export TELEGRAM_BOT_TOKEN="1:old" # bot\n');
    const needsForce = { status: 1, stderr: expect.stringContaining("--force") };
    expect(await box.cli([...known(rig), "--yes"])).toMatchObject(needsForce);
    expect((await box.cli([...known(rig), "--chat", String(rig.chatId), "--force"])).status).toBe(0);
    expect(stateText(box, ".env")).toBe(`export TELEGRAM_BOT_TOKEN="${rig.token}" # bot\n`);

    const before = stateText(box, "config.json");
    expect((await box.cli([...known(rig), "--chat", String(rig.chatId)])).status).toBe(0);
    expect(await box.cli([...flagsFor(rig), "--approver", "1002", "--yes"])).toMatchObject(needsForce);
    expect(stateText(box, "config.json")).toBe(before);
    await box.cli([...flagsFor(rig), "--approver", "1002", "--force"]);
    expect(configOf(box).channels.telegram).toEqual({
      token: "${TELEGRAM_BOT_TOKEN}",
      apiUrl: rig.apiUrl,
      approvers: ["1002"],
    });
  });

  test("leaves a broken config as it is", async ({ box }) => {
    box.writeConfig('{ "web": ');
    expect(await box.cli(["init", "--platform", "none", "--force"])).toMatchObject({ status: 78 });
    expect(stateText(box, "config.json")).toBe('{ "web": ');
  });

  test("does not weaken the policy in a moved directory", async ({ box }) => {
    box.writePolicy({ defaults: { ask: "always" } });
    const args = ["init", "--platform", "none", "--state-dir", join(box.root, "moved")];
    expect(await box.cli(args)).toMatchObject({ status: 78, stderr: expect.stringContaining("--migrate") });
    expect((await box.cli([...args, "--migrate"])).stdout).toContain(`sayso --state-dir ${box.root}/moved serve`);
    expect(readText(join(box.root, "moved/exec-approvals.json"))).toContain("always");
  });
});

test.for([
  [[], 64, /--platform/],
  [["--platform", "none", "--agents", "vim"], 64, /choose among claude-code/],
  [["--platform", "none", "--timeout", "5"], 64, /--timeout/],
  [["--platform", "none", "--service"], 1, /neither systemd nor launchd/],
])("init %j names its fault", async ([args, status, message], { box }) => {
  expect(await box.cli(["init", ...args])).toMatchObject({ status, stderr: expect.stringMatching(message) });
});

test("ids are checked before they are saved", async ({ box, open }) => {
  const rig = await open(telegram, { groups: [] });
  expect((await box.cli([...flagsFor(rig), "--approver", "@alice"])).stderr).toContain(
    "--approver: must be a person's number",
  );
  expect((await box.cli([...known(rig), "--chat", "-100123"])).stderr).toContain("Add the bot to the group");
  expect(stateText(box, "config.json")).toBeUndefined();
});

test("agents are connected only on request", async ({ box }) => {
  mkdirSync(join(box.home, ".claude"));
  const settings = () => readText(join(box.home, ".claude/settings.json"));
  expect((await box.cli(["init", "--platform", "none"])).stdout).toContain("sayso install claude-code");
  expect([settings(), box.allowlist("*")]).toEqual([undefined, []]);
  expect((await box.cli(["init", "--yes"])).stdout).toContain("Until the daemon runs");
  expect(settings()).toContain("hook claude-code");
  expect(box.allowlist("*")).not.toEqual([]);
});

test("the starter rules only read, and ask even where a rule allows", async ({ box }) => {
  await box.cli(["init", "--platform", "none", "--starter-rules"]);
  for (const name of ["git", "gh", "npm", "rg", "jq"]) box.program(name);
  box.env.PATH += ":/usr/bin:/bin";
  const all = (verdict, commands) => Object.fromEntries(commands.map((command) => [command, verdict]));
  const reading = {
    ...all("allow", ["ls -la *.md", "cat a | grep -n b | sort", "sed -n 1,5p a", "find . -name '*.ts'", "git log -3"]),
    ...all("allow", ["git diff --stat && git status", "git branch", "rg x src", "git --no-pager show HEAD"]),
    ...all("ask", ["echo a > b", "sed -i s/a/b/ a", "sed 'w b' a", "sed 1e a", "sed -f script a", "sort -o b a"]),
    ...all("ask", ["sort --compress-program=sh a", "find . -delete", "find . -exec rm {} +", "find . -fprint b"]),
    ...all("ask", ["git diff --output=b", "git -c core.pager=sh log", "git branch -D a", "git grep -Osh a"]),
    ...all("ask", ["git remote -v add a b", "rg --pre sh a", "file -C", "git commit"]),
  };
  expect(verdicts(box, reading, "codex")).toEqual(reading);

  for (const name of ["git", "gh", "npm"]) await box.cli(["rules", "add", name, "--agent", "codex"]);
  const asking = {
    ...all("ask", [
      "git push -f",
      "git push origin main --force",
      "git push --force-with-lease=main",
      "git push -uf a",
    ]),
    ...all("ask", [
      "git push origin +main",
      "git -C a reset --hard HEAD~",
      "npm publish",
      "gh pr merge 1",
      "git merge a",
    ]),
    ...all("allow", ["git push origin main", "git reset a", "git merge-base a b", "npm test", "gh pr view 1"]),
  };
  expect(verdicts(box, asking, "codex")).toEqual(asking);
});
