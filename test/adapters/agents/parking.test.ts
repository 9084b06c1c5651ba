// Which runs park, and how they are resumed. A script of the agent's name stands in for it.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { claudeRuns } from "../../../adapters/agents/claude-code/runs.js";
import { opencodeRuns } from "../../../adapters/agents/opencode/runs.js";
import { carryOptions } from "../../../adapters/agents/parking/carry.js";
import { readArguments } from "../../../adapters/agents/parking/run-style.js";
import { commandSetting, startCommand } from "../../../src/sessions/waking/command.js";
import { carriedOptions } from "../../../src/sessions/waking/parked-run.js";
import { LINUX, needs } from "../../support/needs.js";
import { waitFor } from "../../support/wait.js";
import { gate } from "./gate.js";
import { type AgentName, installedHook, recorded, SETTINGS } from "./recorded.js";
import { SAYSO, scratch } from "./scratch.js";

/** Given a hook's line, it calls that through a shell. Otherwise it is being resumed, and writes down how. */
const STAND_IN = `#!/bin/sh
[ -n "$HOOK" ] && { /bin/sh -c "$HOOK"; exit; }
env > ~/env; printf '%s\\n' "$@" > ~/args && mv ~/args ~/resumed
`;

async function setUp(agent: AgentName, resume?: object) {
  const box = scratch();
  const program = agent.replace("-code", "");
  box.env.PATH = `${box.bin}:/usr/bin:/bin`;
  box.write(join(box.bin, program), STAND_IN, 0o755);
  box.write(join(box.project, "mine"), "");
  if (resume) box.write(".sayso/config.json", { agents: { [agent]: { resume } } });
  await box.sayso("install", agent, "--park-after", "1s");
  const daemon = gate(box);
  await daemon.start();
  const HOOK = installedHook(box.read(SETTINGS[agent]), agent).command;
  const input = recorded(agent, { cwd: box.project });
  return {
    box,
    daemon,
    run: (args: string[], env = {}) => box.start([join(box.bin, program), ...args], input, { HOOK, ...env }).done,
    /** The resumed run's words, up to its message. */
    async resumed() {
      await daemon.decide("allow-once");
      await waitFor(() => existsSync(join(box.home, "resumed")));
      const text = box.read("resumed").replace(JSON.parse(input).session_id, "S").replaceAll(box.home, "~");
      return text.slice(0, text.indexOf("\nsayso: ")).split("\n");
    },
  };
}

const words = (line: string) => line.split(" ");
const claudeWith = (...flags: string[]) => ({
  command: ["claude", "-p", "{message}", "--resume", "{session}", ...flags],
});

test.each<[AgentName, string, string]>([
  ["claude-code", "-p go --output-format json --verbose", "-p"],
  [
    "claude-code",
    "--model=big -p go --disallowed-tools a {id} --tools=b",
    "--model=big --disallowed-tools a {id} --tools=b -p",
  ],
  ["claude-code", "-p --settings mine --resume old -- --bare", "--settings mine -p"],
  ["codex", "-c a=b exec --json -s read-only go", "exec -c a=b -s read-only resume --skip-git-repo-check S"],
  ["gemini", "-p go --yolo false -e none", "--yolo false -e none --resume S -p"],
])("%s %s is resumed with %s", needs(LINUX), async (agent, args, expected) => {
  const { run, resumed } = await setUp(agent);
  expect((await run(words(args))).stdout).toContain("will be resumed");
  expect(await resumed()).toEqual(words(expected));
});

test.each<[AgentName, string, string, object?]>([
  ["claude-code", "-p go --new-limit", "option --new-limit"],
  ["claude-code", "-p --input-format stream-json", "option --input-format"],
  ["claude-code", "-p go --settings /dev/stdin", "read again"],
  ["claude-code", "", "not a headless run"],
  ["claude-code", "-p go --tools a", "--tools", { command: ["wrapper", "{session}", "--now"] }],
  [
    "claude-code",
    "-p go --tools a",
    "--tools",
    { webhook: "http://127.0.0.1:1/", secret: "0123456789abcdef0123456789abcdef" },
  ],
  ["claude-code", "-p go --permission-mode plan", "--permission-mode", claudeWith("--dangerously-skip-permissions")],
  ["codex", "app-server", "not a headless run"],
  ["codex", "exec -sread-only go", "option -sread-only"],
  ["gemini", "-i go", "option -i"],
])("%s %s waits instead of parking, and logs why: %s", needs(LINUX), async (agent, args, why, resume) => {
  const { box, daemon, run } = await setUp(agent, resume);
  const waiting = run(words(args));
  await waitFor(() => existsSync(join(box.stateDir, "resume.log")) && box.read(".sayso/resume.log").includes(why));
  await daemon.decide("allow-once");
  expect(await waiting).toMatchObject({ status: 0, stdout: expect.not.stringContaining("deny") });
});

test.each([
  ["holds the same restriction", "-p go --permission-mode acceptEdits", claudeWith("--permission-mode", "acceptEdits")],
  ["differs, when it has none to lose", "-p go --model small", claudeWith("--model", "big")],
])("a run parks if the user's own entry %s", async (_how, args, resume) => {
  const { run, resumed } = await setUp("claude-code", resume);
  await run(words(args));
  expect(await resumed()).toEqual(["-p"]);
});

test("the agent's own variables are carried, but no secret is written down", async () => {
  const { box, run, resumed } = await setUp("claude-code");
  await run(["-p", "go"], { CLAUDE_CODE_DISABLE_CRON: "1", CLAUDE_CODE_OAUTH_TOKEN: "hush" });
  await resumed();
  expect(box.read("env").match(/^CLAUDE.*/gm)).toEqual(["CLAUDE_CODE_DISABLE_CRON=1"]);
});

test("a run is not resumed once the file that restricted it has gone", needs(LINUX), async () => {
  const { box, daemon, run } = await setUp("gemini");
  await run(words("--policy mine -p go"));
  rmSync(join(box.project, "mine"));
  await daemon.decide("allow-once");
  await box.sandbox.daemon.waitForOutput(/mine is gone, so it would lose the --policy/);
  expect(existsSync(join(box.home, "resumed"))).toBe(false);
});

test("nor once the file that a variable named has gone", () => {
  const box = scratch();
  const entry = words("opencode run --session {session} {message}");
  const env = { OPENCODE_CONFIG: "mine" };
  const carry = () => carryOptions(opencodeRuns, { words: words("run go"), isExact: true }, entry, box.project, env);
  box.write(join(box.project, "mine"), "{}");
  const parked = { ...carry(), entry, env };
  expect(carriedOptions(parked, entry)).toEqual([]);
  rmSync(join(box.project, "mine"));
  expect(() => carriedOptions(parked, entry)).toThrow(/mine is gone, so it would lose the settings/);
  expect(carry).toThrow(/would not have its OPENCODE_CONFIG/);
});

test("a resume command that starts a sayso which is gone fails in one line", () => {
  const { project, stateDir } = scratch();
  const news = { id: "k7m2pq", agent: "gemini", session: "s", status: "allowed", reason: null, message: "" } as const;
  const start = () =>
    startCommand([process.execPath, join(project, "sayso.cjs")], news, project, commandSetting({}, stateDir));
  expect(start).toThrow(/^sayso has been moved or removed/);
});

test("a run is not resumed once its resume entry has changed, unless only the program has moved", () => {
  const options = [{ words: ["--tools", "a"], restricts: true, paths: [] }];
  const parked = { entry: ["/old/claude", "-p"], at: 1, options, env: {} };
  expect(carriedOptions(parked, ["/new/claude", "-p"])).toEqual(["--tools", "a"]);
  expect(() => carriedOptions(parked, ["wrapper", "-p"])).toThrow("has changed");
});

test("where a command line is only known as text, no word of a prompt hides an option", () => {
  const read = (line: string) => readArguments({ words: words(line), isExact: false }, claudeRuns.options);
  expect(read("-p run git checkout -- x --tools a").unknown).toBe("--");
  expect(read("-p pick a --model --tools a").options.map(({ name }) => name)).toContain("--tools");
});

test.each([
  ["no hook", {}, "no sayso hook"],
  ["hooks turned off in the project", { hooksConfig: { enabled: false } }, "turns it off"],
])("sayso gemini starts nothing with %s", async (_what, settings, problem) => {
  const box = scratch();
  box.write(join(box.project, SETTINGS.gemini), settings);
  expect(await box.sayso("gemini", "-p", "go")).toMatchObject({ status: 78, stderr: expect.stringContaining(problem) });
});

test.each([
  [["--project"], ["sayso-actions.toml", "sayso-shell.toml"]],
  [["--shell-only"], ["sayso-shell.toml"]],
])("after install %j, sayso gemini loads %j, and ends as Gemini CLI does", async (flags, policies) => {
  const box = scratch();
  box.write(join(box.bin, "gemini"), '#!/bin/sh\necho "$@"; exit 7\n', 0o755);
  await box.sayso("install", "gemini", ...flags);
  const { status, stdout } = await box.start([...SAYSO, "gemini", "-m", "big", "-p", "go"]).done;
  expect([status, stdout.match(/sayso-\w+\.toml/g), stdout.endsWith(".toml -m big -p go\n")]).toEqual([
    7,
    policies,
    true,
  ]);
});

const detaching = (box, session) => ({
  HOOK: `cd ${box.project} && ${SAYSO.join(" ")} run --detach --agent claude-code --session ${session} -c 'touch x'`,
});

test("a detached run carries the limits of the agent that started it", needs(LINUX), async () => {
  const { box, run, resumed } = await setUp("claude-code");
  await run(words("-p go --disallowedTools a"), detaching(box, "S"));
  expect(await resumed()).toEqual(words("--disallowedTools a -p"));
});

test("one whose limits cannot be carried waits instead", needs(LINUX), async () => {
  const { box, daemon, run } = await setUp("claude-code");
  const running = run(words("-p go --new-limit"), detaching(box, "S"));
  await waitFor(() => existsSync(join(box.home, ".sayso/resume.log")));
  await daemon.decide("allow-once");
  expect((await running).stderr).toContain("not detaching");
  expect([existsSync(join(box.project, "x")), existsSync(join(box.home, "resumed"))]).toEqual([true, false]);
});
