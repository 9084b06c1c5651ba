// The main job, with the requester as far from its hub as this system allows, and a real chat SDK.
import { existsSync, readlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { start as startTelegram } from "../rigs/chat/telegram.js";
import { needs } from "../support/needs.js";
import { DistantHub, NAMESPACES, OTHER_USER, processesOf, type RemoteMachine } from "../support/remote-machine.js";
import { waitFor } from "../support/wait.js";

let hub: DistantHub;
let laptop: RemoteMachine;
let chat: Awaited<ReturnType<typeof startTelegram>>;

beforeAll(async () => {
  [hub, chat] = [await new DistantHub().connect(), await startTelegram()];
  laptop = hub.laptop;
  await hub.serveHub({
    channels: { telegram: { token: chat.token, apiUrl: chat.apiUrl, approvers: [chat.users.alice] } },
  });
});
afterAll(() => Promise.all([hub.close(), chat.close()]));

const cardsFor = (command: string) => chat.cards().filter(({ text }) => text.includes(command));
async function press(command: string, button: RegExp) {
  await chat.click(await waitFor(() => cardsFor(command)[0]), button, chat.users.alice);
}

/** Starts a command on the machine, and waits until it has heard that it must wait. */
async function waiting(command: string) {
  const running = laptop.start(["run", "-c", command]);
  const [, id] = await running.waitForOutput(/decide on request (\w+)/);
  return { id, done: running.done };
}

test("the two share no user, files, processes or network", needs(...NAMESPACES, ...OTHER_USER), async () => {
  const spaces = ["mnt", "pid", "net"].map((name) => `/proc/self/ns/${name}`);
  const { stdout } = await laptop.spawn("sh", ["-c", `id -u; readlink ${spaces.join(" ")}`]).done;
  const [user, ...theirs] = stdout.trim().split("\n");
  expect(user).toBe("65534");
  expect(theirs.map((space, index) => space === readlinkSync(spaces[index]))).toEqual([false, false, false]);
  expect((await laptop.spawn("ls", [hub.stateDir]).done).status).not.toBe(0);
  const seenByHub = (path: string) => existsSync(`/proc/${hub.daemon.child.pid}/root${path}`);
  expect([seenByHub(hub.project), seenByHub(laptop.project)]).toEqual([true, false]);
});

test("always on one machine's card holds for that machine, and for no other", async () => {
  const { done } = await waiting("uname -s");
  await press("uname -s", /always/i);
  expect(await done).toMatchObject({ status: 0, stdout: expect.stringMatching(/Linux|Darwin/) });
  expect(chat.messages.find(({ text }) => text.includes("uname -s")).text).toContain("laptop");
  expect(hub.allowlist()).toMatchObject([{ machine: "laptop" }]);

  expect(await laptop.cli(["run", "-c", "uname -m"])).toMatchObject({ status: 0, stderr: "" });
  expect((await laptop.cli(["check", "uname -m"])).stdout).toMatch(/^allow/);
  expect((await (await hub.machine("runner")).cli(["check", "uname -m"])).stdout).toMatch(/^ask/);
  expect((await hub.cli(["check", "uname -m"])).stdout).toMatch(/^ask/);
  expect(existsSync(laptop.stateDir)).toBe(false);
});

test("always on the hub's own request widens no other machine's rules", async () => {
  await hub.decide((await hub.ask("id -u")).id, "allow-always");
  expect(hub.allowlist().at(-1)).toMatchObject({ machine: "local" });
  expect((await hub.ask("id -g")).status).toBe("allowed");
  expect((await laptop.cli(["check", "id -g"])).stdout).toMatch(/^ask/);
});

test("a script that is changed during the wait does not run", async () => {
  const script = join(laptop.project, "job.sh");
  writeFileSync(script, "echo shown > ran\n");
  const { done } = await waiting("sh job.sh");
  writeFileSync(script, "echo swapped > ran\n");
  await press("sh job.sh", /once/i);
  expect(await done).toMatchObject({ status: 77, stderr: expect.stringContaining("changed during the wait") });
  expect(laptop.read("ran")).toBeUndefined();
});

test("a waiting command outlasts a hub that is killed, and runs once", async () => {
  const { id, done } = await waiting("echo once >> restarted");
  await hub.daemon.kill();
  await hub.serve();
  await hub.decide(id, "allow-once");
  expect(await done).toMatchObject({ status: 0 });
  expect(laptop.read("restarted")).toBe("once\n");
});

test("a command that is allowed while its connection is cut runs once that is back", async () => {
  const { id, done } = await waiting("echo once >> reconnected");
  hub.network.refuse();
  await hub.decide(id, "allow-once");
  expect(laptop.read("reconnected")).toBeUndefined();
  hub.network.mend();
  expect(await done).toMatchObject({ status: 0 });
  expect(laptop.read("reconnected")).toBe("once\n");
});

test("a detached run outlasts both, and its session is resumed on its machine with the result", async () => {
  const record = ["sh", "-c", 'printf %s "$1" >> resumed', "sh", "{message}"];
  laptop.writeConfig({ agents: { main: { resume: { command: record } } } });
  const { stdout } = await laptop.cli([
    "run",
    "--detach",
    "--session",
    "S1",
    "-c",
    "echo $((6 * 7)) | tee -a detached",
  ]);
  expect(stdout).toContain("this session is resumed with the result");
  hub.network.refuse();
  await hub.daemon.kill();
  await hub.serve();
  await hub.decide(/request (\w+)/.exec(stdout)[1], "allow-once");
  hub.network.mend();
  await waitFor(() => laptop.read("resumed") && processesOf(laptop, "resumer.js").length === 0);
  expect(laptop.read("detached")).toBe("42\n");
  expect(laptop.read("resumed").match(/ran with exit status 0|\n42\n/g)).toHaveLength(2);
});

test("a machine that has joined needs no variables, until it leaves", async () => {
  const { SAYSO_URL, SAYSO_TOKEN, SAYSO_CA } = laptop.env;
  const env = { SAYSO_URL: undefined, SAYSO_TOKEN: undefined, SAYSO_CA: undefined };
  const joined = await laptop.cli(["join", SAYSO_URL, "--ca", SAYSO_CA], { env, input: `${SAYSO_TOKEN}\r\n` });
  expect(joined.stdout).toContain("as laptop");
  expect(await laptop.cli(["run", "-c", "true"], { env })).toMatchObject({ status: 0 });
  expect(await laptop.cli(["run", "-c", "echo > ~/.sayso/hub.json"], { env })).toMatchObject({ status: 77 });
  await laptop.cli(["join", "--leave"], { env });
  expect(await laptop.cli(["run", "-c", "true"], { env })).toMatchObject({ status: 69 });
});
