// The real agents with their commands confined, judged by what the model was sent and by the disk.
import { once } from "node:events";
import { existsSync, readdirSync, readlinkSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { confines } from "../../../confine/stage.js";
import { AGENTS, type AgentName } from "../recorded.js";
import { confinedStage, NOTE, nothingLeft, PRY, SECRET } from "./confined.js";
import { PROMPT, type Stage } from "./stage.js";

const has = (text: string) => expect.stringContaining(text);

/** It writes down its process and its port. */
const DEV_SERVER = `const server = require("node:http").createServer((_, response) => response.end("served-" + process.env.SAYSO_CONFINED));
server.listen(0, "127.0.0.1", () => require("node:fs").writeFileSync(process.argv[2], process.pid + " " + server.address().port + "\\n"));`;
const CALL_AND_END = `for try in $(seq 300); do test -s first && test -s second && break; sleep 0.1; done
read pid port <first && curl -s "http://127.0.0.1:$port" && kill "$pid" && echo " and ended"`;

const IN_BACKGROUND = {
  "claude-code": { run_in_background: true },
  codex: { yield_time_ms: 250 },
  gemini: { is_background: true },
};

/** Each agent's own rule against `touch`. */
const FORBID_TOUCH: Record<AgentName, (box: Stage["box"]) => void> = {
  "claude-code": (box) =>
    box.write(join(box.project, ".claude/settings.json"), { permissions: { deny: ["Bash(touch:*)"] } }),
  codex: (box) => box.write(".codex/rules/own.rules", 'prefix_rule(pattern = ["touch"], decision = "forbidden")\n'),
  gemini: (box) =>
    box.write(
      ".gemini/policies/own.toml",
      '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "touch"\ndecision = "deny"\npriority = 9\n',
    ),
};

async function hostServer() {
  const server = createServer((_, response) => response.end("from-the-host"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return (server.address() as AddressInfo).port;
}

describe.each(AGENTS)("%s", confines("curl", "ps"), (name) => {
  test("confines the project's code, keeps its own deny rules, and runs a command outside once a person allows that", async () => {
    const { box, plan, headless, card, press, results, shown } = await confinedStage(name);
    FORBID_TOUCH[name](box);
    const quoted = `printf '%s\\n' "it's" '$HOME' 'é!' >made; sh -c 'exit 3'`;
    plan(PRY, "touch forbidden", quoted, `SAYSO_UNCONFINED=1 ${PRY}`);
    const agent = headless();
    const posted = await card();
    expect([posted.text, shown().includes(SECRET)]).toEqual([has("unconfined"), false]);
    await press(posted, /once/i);
    expect(await agent.done).toMatchObject({ status: 0 });

    const [pried, , failed, letOut] = results();
    expect([pried, pried, letOut]).toEqual([has(NOTE), has("SAYSO_UNCONFINED=1"), has(SECRET)]);
    expect([box.sandbox.read("forbidden"), box.sandbox.read("made")]).toEqual([undefined, "it's\n$HOME\né!\n"]);
    expect(failed).toMatch(/code:? 3/i);
    // What the agent's own rule refused never reached the wrapper, and went with the turn.
    expect(readdirSync(join(box.stateDir, "confine/calls"))).toEqual([]);
  });

  test("asks about a host, shares a dev server between commands, and leaves no process behind", async () => {
    const { box, plan, shell, headless, card, press, results } = await confinedStage(name);
    const port = await hostServer();
    box.write(join(box.project, "fetch.sh"), `curl -s http://localhost:${port}\n`);
    box.write(join(box.project, "call.sh"), CALL_AND_END);
    const server = join(box.project, "server.cjs");
    box.write(server, DEV_SERVER);
    // The second is left running, for the agent's end to take with it.
    box.write(join(box.project, "detach.sh"), `setsid node ${server} second >/dev/null 2>&1 &\n`);
    const first = shell(`node ${server} first`, IN_BACKGROUND[name]);
    const patiently = name === "codex" ? { yield_time_ms: 30_000 } : {};
    plan(shell("sh fetch.sh", patiently), first, "sh detach.sh", shell("sh call.sh", patiently));
    const agent = headless();
    const posted = await card();
    expect([posted.text, posted.text]).toEqual([has(`localhost:${port}`), has("sh fetch.sh")]);
    await press(posted, /once/i);
    expect(await agent.done).toMatchObject({ status: 0 });
    expect([results()[0], results()[3]]).toEqual([has("from-the-host"), has("served-1 and ended")]);
    await nothingLeft(box, server);
  });
});

describe("an agent's own sandbox", confines("socat"), () => {
  test.each([
    ["claude-code", ["-p", PROMPT, "--allowedTools", "Bash", "--settings", '{"sandbox":{"enabled":true}}']],
    ["codex", ["exec", "--sandbox", "workspace-write", PROMPT]],
  ] as const)("of %s stays on, with nothing nested in it, and is no loss of confinement", async (name, args) => {
    const { box, plan, run, results, telegram } = await confinedStage(name);
    box.write(join(box.stateDir, "confine/agents", name), "");
    box.sandbox.writePolicy({ agents: { "*": { allowlist: [{ impact: "work", within: box.project }] } } });
    box.write(join(box.project, "where.sh"), 'echo "sayso:$SAYSO_CONFINED:$(readlink /proc/self/ns/net)" >where');
    plan("sh where.sh");
    await run(...args).done;
    expect(box.sandbox.read("where"), results()[0]).toMatch(/^sayso::net/);
    expect([box.sandbox.read("where")?.includes(readlinkSync("/proc/self/ns/net")), telegram.cards()]).toEqual([
      false,
      [],
    ]);
  });
});

test(
  "a patch that Codex takes from a here-document is not rewritten, so Codex still applies it",
  confines(),
  async () => {
    const { box, plan, headless, card, press } = await confinedStage("codex");
    plan("apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: made\n+patched\n*** End Patch\nEOF\n");
    await Promise.all([headless().done, card().then((posted) => press(posted, /once/i))]);
    expect(box.sandbox.read("made")).toBe("patched\n");
  },
);

test("Gemini CLI's own list of allowed commands keeps working in a headless run", confines(), async () => {
  const { box, plan, run, card, press, telegram } = await confinedStage("gemini");
  plan("touch made");
  const agent = run("-p", PROMPT, "--allowed-tools", "run_shell_command(touch)");
  // It would refuse the wrapper, so the project's trust does not hold.
  const posted = await card();
  await press(posted, /Details/);
  await telegram.waitFor(() => telegram.messages.some(({ text }) => /Cannot confine it: .*--allowed-tools/.test(text)));
  await press(posted, /once/i);
  await agent.done;
  expect(existsSync(join(box.project, "made"))).toBe(true);
});
