// Joining by a code, rotation and renewal, with real processes and the chats' real SDKs.
import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { shownCertificate } from "../../src/cli/doctor/certificate.js";
import { newToken } from "../../src/protocol/joining.js";
import { channelConfig, PLATFORMS, telegram } from "../adapters/chat/platforms.js";
import { HubSandbox } from "../support/hub.js";
import { needs } from "../support/needs.js";
import { endProcessesOf } from "../support/remote-machine.js";
import { SAYSO, Sandbox } from "../support/sandbox.js";
import { waitFor } from "../support/wait.js";

function closing<Box extends Sandbox>(box: Box) {
  onTestFinished(() => {
    endProcessesOf(box, "resumer.js");
    return box.close();
  });
  return box;
}

/** Ana may enrol, through her group, and is no approver. Bob is an approver, and may not enrol. */
async function team(platform = telegram) {
  const [hub, rig] = [closing(new HubSandbox()), await platform.start()];
  onTestFinished(() => rig.close());
  const { alice, bob } = rig.users;
  await hub.serveHub({
    hub: { enrol: ["staff"] },
    people: { ana: { [platform.name]: String(alice), groups: ["staff"] }, bob: { [platform.name]: String(bob) } },
    channels: { [platform.name]: channelConfig(rig, { approvers: ["bob"] }) },
  });
  await waitFor(async () => (await hub.health()).channels[platform.name].state === "connected");
  const replyTo = async (send: () => unknown) => {
    const before = rig.messages.length;
    await send();
    return (await waitFor(() => rig.messages.slice(before).find(({ text }) => text))).text;
  };
  const type = (text: string, user = alice) => replyTo(() => rig.say(text, user, rig.dmOf(user)));
  return { hub, rig, replyTo, type };
}

const joinArgs = (hub: HubSandbox) => ["join", hub.url, "--ca", hub.certificate.cert];

async function startJoining(hub: HubSandbox, laptop = closing(new Sandbox())) {
  const joining = laptop.start([...joinArgs(hub), "--name", "Laptop"]);
  const [line] = await joining.waitForOutput(/\/approve join \S+(?=\n)/);
  return { laptop, joining, line };
}

const listed = async (hub: HubSandbox) => JSON.parse((await hub.cli(["machines", "list", "--json"])).stdout).machines;

test.each(PLATFORMS)("a laptop joins from $name, and its owner can undo that", async (platform) => {
  const { hub, rig, replyTo, type } = await team(platform);
  const { laptop, joining, line } = await startJoining(hub);
  expect(await replyTo(() => platform.secondHand(rig, line, rig.users.alice))).toContain("forwarded");
  expect(await type(line, rig.users.bob)).toContain("not named in hub.enrol");
  expect(await listed(hub)).toEqual([]);

  const told = await type(line.toLowerCase());
  expect(told).toMatch(/ana\.laptop has joined from 127\.0\.0\.1.*leave ana\.laptop/s);
  expect(await joining.done).toMatchObject({ status: 0, stdout: expect.stringContaining("as ana.laptop") });
  expect((await laptop.cli(["run", "-c", "true"])).status).toBe(0);
  expect(await listed(hub)).toMatchObject([{ name: "ana.laptop", owner: "ana" }]);

  const { token } = JSON.parse(readFileSync(join(laptop.stateDir, "hub.json"), "utf8"));
  const kept = ["ledger.sqlite", "ledger.sqlite-wal"].map((file) => readFileSync(join(hub.stateDir, file), "latin1"));
  expect([...kept, hub.daemon.output, joining.output, JSON.stringify(rig.messages)].join()).not.toContain(token);

  expect(await type("/approve leave ana.laptop")).toContain("is removed");
  expect((await laptop.cli(["run", "-c", "true"])).status).toBe(77);
  const entries = (await hub.audit()).filter(({ event, who }) => event === "machine" && who);
  const byAna = { machine: "ana.laptop", owner: "ana", who: expect.stringContaining(String(rig.users.alice)) };
  expect(entries).toMatchObject([
    { ...byAna, outcome: "added" },
    { ...byAna, outcome: "removed" },
  ]);
});

test("a flood from its own address keeps no laptop out, and a restart ends its code in plain words", async () => {
  const { hub, type } = await team();
  const flood = async () => {
    while ((await hub.callHub(newToken(), "POST", "/v1/join", { label: "x" })).status === 200);
  };
  const first = await startJoining(hub);
  await hub.daemon.kill();
  await hub.serve();
  const ended = await first.joining.done;
  expect(ended).toMatchObject({ status: 1, stderr: expect.stringContaining("restarted or taken over") });
  expect(existsSync(join(first.laptop.stateDir, "hub.json"))).toBe(false);

  const before = (await hub.audit()).length;
  await flood();
  const { joining, line, laptop } = await startJoining(hub, first.laptop);
  expect((await hub.audit()).length).toBeLessThanOrEqual(before + 1);
  await type(line.split(" ").at(-1));
  expect((await joining.done).status).toBe(0);
  expect((await laptop.cli(joinArgs(hub))).stdout).toMatch(/keeps the token.*as ana\.laptop\./s);
});

test("a token that a slow program pipes in is still taken, and input that never ends holds up no code", async () => {
  const { hub, type } = await team();
  const [laptop, other] = [closing(new Sandbox()), closing(new Sandbox())];
  const env = { TOKEN: await hub.addToken("piped") };
  const command = [process.execPath, SAYSO, ...joinArgs(hub)];
  const slow = '(until grep -qs Waiting out; do sleep 0.1; done; echo "$TOKEN") | "$@" > out';
  expect((await laptop.spawn("sh", ["-c", slow, "sh", ...command], { env }).done).status).toBe(0);
  expect(laptop.read("out")).toContain("as piped");

  const joining = other.spawn("sh", ["-c", 'mkfifo input; exec "$@" <> input', "sh", ...command]);
  await type((await joining.waitForOutput(/\/approve join \S+(?=\n)/))[0]);
  expect((await joining.done).status).toBe(0);
});

async function joinedByToken() {
  const [hub, laptop] = [closing(new HubSandbox()), closing(new Sandbox())];
  await hub.serveHub();
  const give = async (input: string) => expect((await laptop.cli(joinArgs(hub), { input })).status).toBe(0);
  await give(await hub.addToken("laptop"));
  const rotate = async (...flags: string[]) =>
    JSON.parse((await hub.cli(["machines", "rotate", "laptop", "--json", ...flags])).stdout).token;
  return { hub, laptop, give, rotate };
}

test("a waiting command runs once after a rotation, by the old token in the overlap and by the new one after it", async () => {
  const { hub, laptop, give, rotate } = await joinedByToken();
  const waitThrough = async (word: string, change: () => Promise<unknown>) => {
    const running = laptop.start(["run", "-c", `uname; echo ${word} >> ran`]);
    const [, id] = await running.waitForOutput(/decide on request (\w+)/);
    await change();
    await hub.decide(id, "allow-once");
    expect(await running.done).toMatchObject({ status: 0 });
  };
  await waitThrough("old", rotate);
  await waitThrough("new", async () => give(await rotate("--overlap", "0")));
  expect(laptop.read("ran")).toBe("old\nnew\n");
});

test("a session that parked before a rotation is resumed after the old token has ended", async () => {
  const { hub, laptop, give, rotate } = await joinedByToken();
  laptop.writeConfig({ agents: { main: { resume: { command: ["sh", "-c", "echo yes >> resumed"] } } } });
  await laptop.cli(["run", "--detach", "--session", "S1", "-c", "uname > ran"]);
  const old = JSON.parse(readFileSync(join(laptop.stateDir, "hub.json"), "utf8")).token;
  await give(await rotate("--overlap", "8s"));
  await waitFor(async () => (await hub.callHub(old, "GET", "/v1/health")).status === 401);
  await hub.decide((await hub.firstPending()).id, "allow-once");
  expect(await waitFor(() => laptop.read("resumed"))).toBe("yes\n");
});

test("the list follows what is installed on a machine, through a rotation", async () => {
  const { hub, laptop, rotate } = await joinedByToken();
  const list = async () => (await hub.cli(["machines", "list"])).stdout;
  await waitFor(async () => /says: sayso \d.*! no agent is connected.*! it does not confine/s.test(await list()));
  await laptop.program("claude").cli(["install", "claude-code"]);
  await waitFor(async () => /; claude-code/.test(await list()));
  await rotate();
  expect(await listed(hub)).toMatchObject([{ claims: { agents: ["claude-code"] }, warnings: ["it does not confine"] }]);
  await laptop.cli(["install", "claude-code", "--uninstall"]);
  await waitFor(async () => /no agent is connected/.test(await list()));
});

const NEW_KEY = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout";
const OWN_NAME = "-subj /CN=sayso -addext subjectAltName=IP:127.0.0.1";
const openssl = (hub: HubSandbox, words: string) =>
  execFileSync("openssl", ["req", "-x509", ...words.split(" ")], { cwd: hub.root, stdio: "pipe" });

test("a running hub takes up its renewed certificate, and its machines go on", needs("openssl"), async () => {
  const { hub, laptop } = await joinedByToken();
  const shown = async () => (await shownCertificate("127.0.0.1", hub.port)).fingerprint256;
  const first = await shown();
  openssl(hub, `-key hub.key ${OWN_NAME} -days 825 -out hub.crt`);
  await waitFor(async () => (await shown()) !== first, 120_000);
  expect(await laptop.cli(["run", "-c", "true"])).toMatchObject({ status: 0, stderr: "" });
});

test("a renewal needs the same key or the same authority, and the hub's name", needs("openssl"), async () => {
  const { hub, laptop } = await joinedByToken();
  const statusAfterRestart = async () => {
    await hub.daemon.kill();
    await hub.serve();
    return (await laptop.cli(["run", "-c", "true"])).status;
  };
  const statusAfter = (words: string) => {
    openssl(hub, `${words} -out hub.crt`);
    return statusAfterRestart();
  };
  // An expired certificate is refused on the hub, but still vouches for its key as a machine's copy.
  const expired = "x509 -in hub.crt -signkey hub.key -days 0 -out expired.crt".split(" ");
  execFileSync("openssl", expired, { cwd: hub.root, stdio: "pipe" });
  copyFileSync(join(hub.root, "expired.crt"), hub.certificate.cert);
  expect(await statusAfterRestart()).toBe(69);
  copyFileSync(join(hub.root, "expired.crt"), join(laptop.stateDir, "hub-ca.pem"));
  expect(await statusAfter(`-key hub.key ${OWN_NAME}`)).toBe(0);

  expect(await statusAfter("-key hub.key -subj /CN=sayso -addext subjectAltName=DNS:other.test")).toBe(69);
  expect(await statusAfter(`${NEW_KEY} hub.key ${OWN_NAME}`)).toBe(69);

  openssl(hub, `${NEW_KEY} ca.key -subj /CN=authority -out ca.crt`);
  copyFileSync(join(hub.root, "ca.crt"), join(laptop.stateDir, "hub-ca.pem"));
  const signed = `${NEW_KEY} hub.key ${OWN_NAME} -CA ca.crt -CAkey ca.key`;
  expect([await statusAfter(signed), await statusAfter(signed)]).toEqual([0, 0]);
  expect(await statusAfter(`-key hub.key ${OWN_NAME}`)).toBe(69);
});
