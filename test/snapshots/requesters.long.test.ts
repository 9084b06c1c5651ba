import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { SaysoClient } from "../../src/client/client.js";
import { postWithSnapshots } from "../../src/client/snapshots.js";
import { HubSandbox } from "../support/hub.js";
import { needs } from "../support/needs.js";
import { waitFor } from "../support/wait.js";
import { snapshotBox } from "./project.js";

const FULL = { defaults: { security: "full" } };

test("a detached command gets one snapshot, from when it runs", async () => {
  const box = snapshotBox("echo asked > f");
  await box.serve();
  await box.cli(["run", "--detach", "-c", "rm f"]);
  box.sh("echo approved > f");
  await box.decide((await box.firstPending()).id, "allow-once");
  await waitFor(() => box.steps()[0]?.after);
  await box.undo();
  expect([box.read("f"), box.steps().length]).toEqual(["approved\n", 2]);
});

test("the typed client takes them for a command that it starts, and for an edit that its caller makes", async () => {
  const box = snapshotBox("echo 1 | tee a > b");
  await box.writePolicy(FULL).serve();
  vi.stubEnv("SAYSO_CONFINE", "off");
  const client = new SaysoClient({ stateDir: box.stateDir });
  expect((await client.run({ command: "rm a", cwd: box.project })).exitCode).toBe(0);
  expect(box.steps()[0]?.after).toBeDefined();
  const answer = await client.wait({ action: { type: "write", path: "b", content: "2" }, cwd: box.project });
  box.sh("echo 2 > b; touch mine");
  await client.finished(answer);
  expect(box.steps().map(({ label, id }) => [label, id])).toEqual([
    ["rm a", expect.any(String)],
    ["edit b", answer.snapshot?.id],
  ]);
  await box.undo(box.steps()[0].id);
  expect(box.sh("cat a b mine")).toBe("1\n1\n");
});

test(
  "under a hub, the card says what is covered, and the snapshots stay on the machine",
  needs("openssl"),
  async () => {
    const hub = new HubSandbox();
    onTestFinished(() => hub.close());
    await hub.serveHub();
    const laptop = await hub.machine("laptop");
    await laptop.spawn("sh", ["-c", "mkdir src data; echo 1 > src/a; truncate -s 101M data/big"]).done;
    const ask = async (command: string, decision: string) => {
      const running = laptop.start(["run", "-c", command]);
      const { id, undo } = await hub.firstPending();
      await hub.decide(id, decision);
      await running.done;
      return undo;
    };
    expect(await ask("rm -r data", "deny")).toEqual({ covered: false, why: "snapshots leave out `data/big`" });
    expect(await ask("rm -r src", "allow-once")).toEqual({ covered: true });
    await laptop.cli(["undo"]);
    expect([laptop.read("src/a"), existsSync(join(hub.stateDir, "snapshots"))]).toEqual(["1\n", false]);
  },
);

test("what cannot be read runs unasked only where it can be undone, from the first failure on", async () => {
  const box = snapshotBox("truncate -s 90M 1 2 3 4 5 6");
  await box
    .writePolicy({ agents: { main: { allowlist: [{ impact: "work", within: box.project, confined: true }] } } })
    .serve();
  const places = { stateDir: box.stateDir, configFile: join(box.stateDir, "config.json") };
  const [said, notices] = [[], []];
  const post = (request) => {
    said.push(request.snapshots);
    return box.ask(request.command, request);
  };
  for (const command of ['"$one"', '"$two"']) {
    const request = { command, cwd: box.project, canConfine: true, callId: command };
    expect((await postWithSnapshots(places, request, post, { onNotice: (text) => notices.push(text) })).status).toBe(
      "pending",
    );
  }
  expect([said, notices]).toEqual([[undefined, false, false], [expect.stringContaining("over 500 MB")]]);
  expect((await box.cli(["check", "--confine", '"$three"'])).stdout).toMatch(/^ask/);
  expect((await box.cli(["doctor"])).stdout.replace(/\s+/g, " ")).toContain(
    `${box.project} gets no snapshots: its files take over 500 MB`,
  );
});
