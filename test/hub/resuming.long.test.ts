import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { identify, isAlive } from "../../src/base/process.js";
import { recorded } from "../adapters/agents/recorded.js";
import { start as startTelegram } from "../rigs/chat/telegram.js";
import { allowSkipping, hurried, skipSeconds } from "../sessions/skipping-clock.js";
import { HubSandbox } from "../support/hub.js";
import { endProcessesOf, processesOf } from "../support/remote-machine.js";
import { SAYSO, type Sandbox } from "../support/sandbox.js";
import { waitFor } from "../support/wait.js";

const CLIENT = join(dirname(SAYSO), "client.js");
/** A resume command that writes down its session and its message. */
const RECORD = { command: ["sh", "-c", 'printf "%s\\n" "$1: $2" >> resumed', "sh", "{session}", "{message}"] };

let hub: HubSandbox;
let chat: Awaited<ReturnType<typeof startTelegram>>;
const machines: Sandbox[] = [];

beforeAll(async () => {
  [hub, chat] = [allowSkipping(new HubSandbox()), await startTelegram()];
  await hub.serveHub({
    channels: { telegram: { token: chat.token, apiUrl: chat.apiUrl, approvers: [chat.users.alice] } },
    agents: {
      "*": { resume: { command: ["touch", join(hub.project, "resumed-by-the-hub")] } },
      hasty: { unattendedTimeout: "30s" },
    },
  });
});
afterAll(async () => {
  const hasResumed = existsSync(join(hub.project, "resumed-by-the-hub"));
  for (const box of machines) endProcessesOf(box);
  await Promise.all([hub.close(), chat.close()]);
  expect(hasResumed).toBe(false);
});

async function machine(name: string, resume?: object) {
  const box = allowSkipping(await hub.machine(name));
  machines.push(box);
  return resume ? box.writeConfig({ agents: { "*": { resume } } }) : box;
}

/** Parks with the typed client, in a process that then ends. */
async function park(box: Sandbox, command: string, fields: object = {}) {
  const script = `const { SaysoClient } = await import(process.argv[1]);
    console.log(JSON.stringify(await new SaysoClient().ask(JSON.parse(process.argv[2]))));`;
  const request = { command, cwd: box.project, session: "S1", resume: "decision", ...fields };
  const args = ["--input-type=module", "-e", script, CLIENT, JSON.stringify(request)];
  return JSON.parse((await box.spawn(process.execPath, args).done).stdout);
}

async function detach(box: Sandbox, command: string, ...flags: string[]) {
  const { stdout } = await box.cli(["run", "--detach", "--session", "S1", ...flags, "-c", command]);
  return { message: stdout, id: /request (\w+)/.exec(stdout)[1] };
}

const told = (...parts: string[]) =>
  waitFor(() => chat.messages.find(({ text }) => parts.every((part) => text.includes(part))), 100_000);
const resumed = (box: Sandbox, part: string) => waitFor(() => box.read("resumed")?.includes(part));

/** Waits until the machine's background processes have ended. */
function idle(box: Sandbox) {
  const identities = processesOf(box, "resumer.js").map(({ pid }) => identify(pid));
  return waitFor(() => !identities.some(isAlive) && processesOf(box, "resumer.js").length === 0);
}

test("a hook's session is resumed from its own config once the agent has gone, across a restart of the hub", async () => {
  const laptop = await machine("laptop", RECORD);
  const agent = laptop.spawn("sleep", ["600"]);
  const input = recorded("codex", { cwd: laptop.project, session_id: "S1" });
  const parked = await laptop.cli(["hook", "codex", "--park-after", "1s", `--pid=${agent.child.pid}`], { input });
  expect(parked.stdout + parked.stderr).toContain("this session will be resumed");
  expect(processesOf(laptop, "resumer.js")).toHaveLength(1);
  expect(processesOf(laptop, laptop.env.SAYSO_TOKEN)).toEqual([]);

  await hub.daemon.kill();
  await hub.serve();
  const { id } = await hub.firstPending();
  await hub.decide(id, "allow-once");
  // A later session's turn shows that the first has had time for its own.
  await hub.decide((await park(laptop, "touch other", { session: "S2" })).id, "deny");
  await resumed(laptop, "S2: ");
  expect(laptop.read("resumed")).not.toContain("S1: ");

  await agent.kill();
  await idle(laptop);
  expect(laptop.read("resumed").split(`S1: sayso: request ${id} was allowed`)).toHaveLength(2);
  expect(await hub.audit("--outcome", "delivered")).toContainEqual(
    expect.objectContaining({ request: id, machine: "laptop", why: "the session was resumed" }),
  );
});

test.concurrent("a paused session is resumed only once it is continued", async () => {
  const box = await machine("pausing", RECORD);
  const paused = await park(box, "touch first", { session: "paused-one" });
  await hub.call("operator", "POST", "/v1/sessions/paused-one/pause", {});
  await hub.decide(paused.id, "allow-once");
  // A later session's turn shows that the first has had time for its own.
  await hub.decide((await park(box, "touch second", { session: "S2" })).id, "deny");
  await resumed(box, "S2: ");
  expect(box.read("resumed")).not.toContain("paused-one: ");
  await hub.call("operator", "POST", "/v1/sessions/paused-one/continue", {});
  await resumed(box, `paused-one: sayso: request ${paused.id} was allowed`);
});

test.concurrent("a corrected command resumes its session, and is allowed on that machine alone", async () => {
  const [own, other] = [await machine("corrected", RECORD), await machine("bystander")];
  await hub.decide((await park(own, "touch wrong")).id, "instead", { command: "touch right" });
  await resumed(own, "\ntouch right\n");
  const again = { resume: undefined, cwd: own.project };
  const elsewhere = await park(other, "touch right", again);
  expect([elsewhere.status, (await park(own, "touch right", again)).status]).toEqual(["pending", "allowed"]);
  await hub.decide(elsewhere.id, "deny");
});

test.concurrent("a session that its agent holds open is waited for, which counts as no failure", async () => {
  const script =
    'if [ -e tried ]; then touch resumed; else touch tried; echo "thread $1 already has an active writer"; exit 1; fi';
  const box = await machine("held", { command: ["sh", "-c", script, "sh", "{session}"] });
  await hub.decide((await park(box, "touch held")).id, "allow-once");
  await idle(box);
  expect([box.read("resumed"), box.read("../home/.sayso/resume.log")]).toEqual([
    "",
    expect.not.stringContaining("could not resume"),
  ]);
});

test.concurrent("a session is resumed one run at a time, even after the process that started the first has died", async () => {
  const script = "echo start $1 >> resumed; until [ -e go ]; do sleep 0.1; done; echo end $1 >> resumed";
  const box = await machine("serial", { command: ["sh", "-c", script, "sh", "{id}"] });
  const first = await park(box, "touch a");
  await hub.decide(first.id, "deny");
  await resumed(box, "start");
  endProcessesOf(box, "resumer.js");
  const [second, other] = [await park(box, "touch b"), await park(box, "touch c", { session: "S2" })];
  for (const { id } of [second, other]) await hub.decide(id, "deny");
  await resumed(box, `start ${other.id}`);
  expect(box.read("resumed")).not.toContain(second.id);
  writeFileSync(join(box.project, "go"), "");
  await resumed(box, `end ${second.id}`);
});

test.concurrent("a run that goes on after it has collected is reported when it ends", async () => {
  const script = '"$@" run --session S1 -c "touch a"; sleep 3';
  const box = await machine("long", { command: ["sh", "-c", script, "sh", process.execPath, SAYSO] });
  const { id } = await park(box, "touch a");
  await hub.decide(id, "allow-once");
  await hurried(box, idle(box));
  expect(box.read("a")).toBe("");
  expect(await hub.audit("--outcome", "delivered")).toContainEqual(expect.objectContaining({ request: id }));
});

test.concurrent("parking again leaves one process, and a webhook is signed and tried again", async ({
  onTestFinished,
}) => {
  const secret = `whsec_${Buffer.from("a signing key of thirty-two bytes").toString("base64")}`;
  const calls = [];
  const server = createServer(async (request, response) => {
    calls.push(new Webhook(secret).verify(await text(request), request.headers as Record<string, string>));
    response.writeHead(calls.length === 1 ? 500 : 200).end();
  }).listen(0, "127.0.0.1");
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");
  const box = await machine("hooked", { webhook: `http://127.0.0.1:${server.address().port}/`, secret });
  await park(box, "touch a");
  const { id } = await park(box, "touch a");
  await waitFor(() => processesOf(box, "resumer.js").length === 1);
  await hub.decide(id, "deny", { reason: "not now" });
  await idle(box);
  const news = { id, agent: "main", session: "S1", status: "denied", reason: "not now", command: "touch a" };
  expect(calls).toMatchObject([news, news]);
});

test.concurrent("a machine can neither see nor report another's continuation", async () => {
  const [owner, other] = [await machine("owner", RECORD), await machine("other")];
  const [{ id }, local] = [await park(owner, "touch a"), await hub.ask("touch a")];
  for (const target of [id, local.id]) {
    for (const report of [undefined, { event: "abandoned" }, { event: "delivered", messageId: "x" }]) {
      const path = `/v1/requests/${target}/continuation`;
      const answer = await hub.callHub(other.env.SAYSO_TOKEN, "POST", path, { resume: "decision", report });
      expect(answer).toMatchObject({ status: 404, body: { error: { code: "not_found" } } });
    }
  }
  expect((await hub.call("agent", "POST", `/v1/requests/${id}/continuation`, {})).status).toBe(404);
  await hub.decide(id, "allow-once");
  await resumed(owner, `request ${id} was allowed`);
});

test.concurrent("only the agent's own resume must be usable, and the agent is promised nothing if it is not", async () => {
  const box = await machine("partial");
  const variable = (name: string) => `\${${name}}`;
  const agents = {
    main: { resume: { command: ["sh", "-c", "env > resumed"] } },
    unset: { resume: { webhook: variable("UNSET"), secret: variable("SIGNING") } },
    unsafe: { resume: { command: ["sh", "-c", "echo {message}"] } },
  };
  box.writeConfig(
    `\ufeff// As an editor saved it.\r\n${JSON.stringify({ agents, people: { ana: { telegram: "1" } } })}`,
  );
  box.env.SIGNING = "not-for-the-agent";
  for (const agent of ["unset", "unsafe"]) {
    expect((await park(box, "touch a", { agent })).message).toContain("Stop here and tell the user");
  }
  expect(box.read("../home/.sayso/resume.log")).toMatch(/unset: .* set UNSET in the .*\n.*unsafe: .* as shell text/);
  await hub.decide((await park(box, "touch a")).id, "allow-once");
  await idle(box);
  expect(box.read("resumed")).toContain(`SAYSO_URL=${hub.url}`);
  expect(box.read("resumed")).not.toContain(box.env.SIGNING);
});

test.concurrent("one decision starts a few commands at a time on a machine", async () => {
  const box = await machine("crowded", { command: ["sh", "-c", "date +%s >> resumed; sleep 600"] });
  for (const session of ["A", "B", "C", "D", "E"]) await park(box, "uname", { session });
  await hub.decide((await park(box, "uname", { session: "A" })).id, "allow-always");
  await waitFor(() => box.read("resumed")?.match(/\n/g)?.length === 5);
  const starts = box.read("resumed").trim().split("\n").map(Number);
  // The fifth starts when the first has had its ten seconds.
  expect(starts[4] - starts[0]).toBeGreaterThanOrEqual(5);
});

describe.concurrent("the chat is told", () => {
  test("of a machine with no resume, whose agent is promised none", async ({ expect }) => {
    const box = await machine("bare");
    const { id, message } = await park(box, "touch a");
    expect(message).toContain("Stop here and tell the user");
    await idle(box);
    await hub.decide(id, "allow-once");
    await told(id, "main on bare", "no way to resume it");
    expect(existsSync(box.stateDir)).toBe(false);
  });

  test("of a session that reads as an option, which is never passed", async ({ expect }) => {
    const box = await machine("dashed", RECORD);
    const { id } = await park(box, "touch a", { session: "--yolo" });
    await hub.decide(id, "allow-once");
    await told(id, "could be taken for an option");
    expect(box.read("resumed")).toBeUndefined();
  });

  test("of a resume command that keeps failing, whose output stays on its machine", async ({ expect }) => {
    const box = await machine("failing", { command: ["sh", "-c", "echo no login; exit 3"] });
    const { id } = await park(box, "touch a");
    await hub.decide(id, "allow-once");
    await hurried(box, told(id, "Could not resume", "status 3"));
    expect(box.read("../home/.sayso/resume.log").match(/no login/g)).toHaveLength(6);
  });

  test("of an agent that never ends, beside which nothing is started", async ({ expect }) => {
    const box = await machine("stuck", RECORD);
    const { id } = await park(box, "touch a", { agent: "hasty", pid: box.spawn("sleep", ["600"]).child.pid });
    await hub.decide(id, "allow-once");
    await hurried(box, told(id, "the agent's process is still running"));
    expect(box.read("resumed")).toBeUndefined();
  });

  test("of a resume command that hangs", async () => {
    const box = await machine("hung", { command: ["sleep", "600"] });
    const { id } = await park(box, "touch a", { agent: "hasty" });
    await hub.decide(id, "allow-once");
    const { pid } = await waitFor(() => processesOf(box, "600")[0]);
    await hurried(box, told(id, "hasty on hung", "is still running", `kill ${pid}`));
    const behind = await park(box, "touch b", { agent: "hasty" });
    await hub.decide(behind.id, "deny");
    await hurried(box, told(behind.id, "It is told when that run ends", `kill ${pid}`));
  });

  test("of a session that its agent has long held open", async () => {
    const script = 'echo "thread $1 already has an active writer"; exit 1';
    const box = await machine("open", { command: ["sh", "-c", script, "sh", "{session}"] });
    const { id } = await park(box, "touch a");
    await hub.decide(id, "allow-once");
    await hurried(box, told(id, "main on open", "its session is open elsewhere"));
    endProcessesOf(box);
  });

  test("of a webhook that refuses until the outcome lapses", async ({ onTestFinished }) => {
    const server = createServer((_, response) => response.writeHead(503).end()).listen(0, "127.0.0.1");
    onTestFinished(() => server.close().closeAllConnections());
    await once(server, "listening");
    const box = await machine("refused", {
      webhook: `http://127.0.0.1:${server.address().port}/`,
      secret: "a signing key",
    });
    const { id } = await park(box, "touch a", { agent: "hasty" });
    await hub.decide(id, "allow-once");
    await hurried(box, told(id, "gave up", "the webhook answered 503"));
  });

  test("of a detached run's result, where nothing can be resumed", async ({ expect }) => {
    const box = await machine("job");
    const { id, message } = await detach(box, "touch a; echo $((6 * 7))00");
    expect(message).toContain("the result goes to the approvers");
    await hub.decide(id, "allow-once");
    await told(id, "exit status 0", "4200");
    await idle(box);
  });
});

test.concurrent("a session hears that its detached run has died", async () => {
  const box = await machine("crashing", RECORD);
  const { id } = await detach(box, "touch began; sleep 600");
  await hub.decide(id, "allow-once");
  await waitFor(() => box.read("began") !== undefined);
  endProcessesOf(box, "run-detached");
  await resumed(box, "The command may have run");
});

// These skip time on the hub, which would take every other machine for silent, so they come last and one by one.
describe("the chat is told, after a silence,", () => {
  test("of a background process that has died, and again when the hub gives up on it", async () => {
    const box = await machine("dead", RECORD);
    const { id } = await park(box, "touch a", { agent: "hasty" });
    endProcessesOf(box);
    await hub.decide(id, "allow-once");
    await hurried(hub, told(id, "has died, or cannot reach the hub"));
    await hurried(hub, told(id, "Could not resume", "gave up"));
  });

  test("of a detached run whose whole machine has vanished", async () => {
    const box = await machine("vanished");
    const { id } = await detach(box, "touch began; sleep 600", "--agent", "hasty");
    await hub.decide(id, "allow-once");
    await waitFor(() => box.read("began") !== undefined);
    endProcessesOf(box);
    // Silence counts from when the hub sees the connections close, which it has by the time that it answers.
    await hub.request(id);
    skipSeconds(hub, 20);
    await told(id, "No result has come yet");
    await hurried(hub, told(id, "died or was cut off before reporting"));
  });
});
