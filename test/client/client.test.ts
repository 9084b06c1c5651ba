import { spawnSync } from "node:child_process";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { SaysoClient } from "../../src/client/index.js";
import { gate } from "../adapters/agents/gate.js";
import { scratch } from "../adapters/agents/scratch.js";

async function setUp() {
  const box = scratch();
  const daemon = gate(box);
  await daemon.start();
  const request = { command: "touch x", cwd: box.project, session: "s1" };
  return { daemon, request, client: new SaysoClient({ stateDir: box.stateDir }) };
}

/** Starts to wait, and resolves once the client itself knows that the request is pending. */
function waiting(client: SaysoClient, request, options = {}) {
  return new Promise<{ answer: Promise<unknown> }>((resolve) => {
    const answer = client.wait(request, { ...options, onPending: () => resolve({ answer }) });
    answer.catch(() => undefined);
  });
}

test("ask returns at once, and asking again collects the decision", async () => {
  const { client, daemon, request } = await setUp();
  const { status, id } = await client.ask(request);
  expect(status).toBe("pending");
  await daemon.decide("deny", "no");
  expect(await client.ask(request)).toMatchObject({ status: "denied", id, reason: "no" });
});

test.each(["SIGKILL", "SIGTERM"] as const)("wait outlasts a daemon that got %s", async (signal) => {
  const { client, daemon, request } = await setUp();
  const { answer } = await waiting(client, request);
  await daemon.restart(signal);
  await daemon.decide("allow-once");
  expect(await answer).toMatchObject({ status: "allowed" });
});

test("aborting withdraws the request and rejects with the reason", async () => {
  const { client, daemon, request } = await setUp();
  const controller = new AbortController();
  const { answer } = await waiting(client, request, { signal: controller.signal });
  controller.abort(new Error("enough"));
  await expect(answer).rejects.toThrow("enough");
  expect(await daemon.pending()).toEqual([]);
});

test("a timeout leaves the request pending", async () => {
  const { client, daemon, request } = await setUp();
  const { status, id } = await client.wait(request, { timeoutMs: 100 });
  expect([status, await daemon.pending()]).toMatchObject(["pending", [{ id }]]);
});

test("a daemon that is away when the time is up is waited for, so that the request is parked", async () => {
  const { client, daemon, request } = await setUp();
  const { answer } = await waiting(client, request, { timeoutMs: 300, park: { sessionDir: request.cwd } });
  await daemon.restart();
  expect(await answer).toMatchObject({ status: "pending", message: expect.stringContaining("Stop here") });
});

test("a daemon that does not come back is an error", async () => {
  const { client, daemon, request } = await setUp();
  const { answer } = await waiting(client, request, { reconnectMs: 1000 });
  await daemon.stop();
  await expect(answer).rejects.toMatchObject({ code: "no_daemon" });
});

test("an action waits like a command, and a screened one that no rule stops is passed", async () => {
  const { client, daemon, request } = await setUp();
  const write = { cwd: request.cwd, action: { type: "write", path: "a.txt", content: "one" } } as const;
  expect(await client.wait({ ...write, screen: true })).toMatchObject({ status: "passed" });
  const { answer } = await waiting(client, write);
  await daemon.decide("allow-once");
  expect(await answer).toMatchObject({ status: "allowed" });
});

test("in the types, only the answer to a screen can be `passed`", () => {
  const box = scratch();
  box.write(
    "program.mts",
    `import { type Answer, SaysoClient } from "${resolve("src/client/index.js")}";
    type Released = "allowed" | "denied" | "pending" | "expired";
    const client = new SaysoClient();
    const action = { type: "read", path: "a" } as const;
    export const statuses: Released[] = [
      ({} as Answer).status,
      ({} as Awaited<ReturnType<SaysoClient["wait"]>>).status,
      (await client.ask({ command: "ls", cwd: "/" })).status,
      (await client.wait({ action, cwd: "/" })).status,
      // @ts-expect-error
      (await client.wait({ action, cwd: "/", screen: true })).status,
    ];
    export class Logged extends SaysoClient {
      override ask(request: Parameters<SaysoClient["ask"]>[0]): Promise<Answer> {
        console.log(request.command);
        return super.ask(request);
      }
    }`,
  );
  const compilerOptions = { typeRoots: [resolve("node_modules/@types")] };
  box.write("tsconfig.json", { extends: resolve("tsconfig.json"), compilerOptions, include: ["program.mts"] });
  const compiled = spawnSync("node_modules/.bin/tsc", ["-p", join(box.home, "tsconfig.json")], { encoding: "utf8" });
  expect(compiled).toMatchObject({ stdout: "", status: 0 });
});

test("the built package's export is this client", async () => {
  const { SaysoClient: Built, SaysoError } = await import("sayso");
  const { stateDir, project } = scratch();
  await expect(new Built({ stateDir }).wait({ command: "ls", cwd: project })).rejects.toBeInstanceOf(SaysoError);
});
