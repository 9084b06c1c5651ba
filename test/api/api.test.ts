import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { test } from "../support/fixtures.js";
import { waitFor } from "../support/wait.js";

const error = (status, message) => ({
  status,
  body: { error: { code: expect.any(String), message: expect.stringMatching(message) } },
});

describe.concurrent("the APIs", () => {
  test("a malformed or oversized request gets a 4xx, and the daemon carries on", async ({ box }) => {
    await box.serve();
    const good = { command: "true", cwd: "/" };
    for (const [body, status, message] of [
      ["{", 400, /JSON/],
      [Buffer.from('{"command":"\xff","cwd":"/"}', "latin1"), 400, /UTF-8/],
      [[], 400, /the body: must be an object/],
      [{ cwd: "/" }, 400, /command: is missing/],
      [{ ...good, command: " " }, 400, /command: is empty/],
      [{ ...good, command: "a\0b" }, 400, /NUL/],
      [{ ...good, cwd: "here" }, 400, /cwd: must be an absolute path/],
      [{ ...good, kind: "root" }, 400, /kind: must be "interactive" or/],
      [{ ...good, wait: -1 }, 400, /wait/],
      [{ ...good, sesion: "a" }, 400, /did you mean "session"/],
      [{ ...good, agent: "*" }, 400, /agent: .*reserves/],
      [{ ...good, agent: "__proto__" }, 400, /agent: .*reserves/],
      [{ ...good, command: "é".repeat(65_537) }, 413, /128 KiB/],
      [{ ...good, purpose: "x".repeat(2 ** 21) }, 413, /1 MiB/],
    ]) {
      expect(await box.call("agent", "POST", "/v1/requests", body)).toEqual(error(status, message));
    }
    expect(await box.ask(`echo ${"$(".repeat(5000)}`)).toMatchObject({
      status: "denied",
      message: expect.stringMatching(/64 levels.*not retry/),
    });
    expect((await box.ask("true", { session: null, agent: null })).status).toBe("allowed");
  });

  test("only the operator's socket decides, and says why it did not", async ({ box }) => {
    await box.serve();
    const { id } = await box.ask("date");
    const path = `/v1/requests/${id}/decision`;
    expect((await box.call("agent", "POST", path, { decision: "allow-once" })).status).toBe(404);
    expect(await box.decide("z9zzzz", "deny")).toEqual(error(404, /no request/));
    expect(await box.decide(id, "allow-session")).toEqual(error(422, /not offered/));
    expect(await box.decide(id, "yes")).toEqual(error(400, /decision: must be/));
    expect(await box.decide(id, "allow-for", { duration: "soon" })).toEqual(error(400, /duration/));
    expect(await box.decide(id, "allow-always", { duration: "1h" })).toEqual(error(400, /duration/));
    expect(box.allowlist()).toEqual([]);
    expect((await box.decide(id, "deny", { reason: "try /approve yourself" })).status).toBe(200);
    expect(await box.decide(id, "allow-once")).toEqual(error(409, /Denied by/));
    const answer = await box.ask("date");
    expect(answer).toMatchObject({ status: "denied", reason: "try /approve yourself" });
    expect(answer.message).not.toContain("/approve");
  });

  test("a waiter that hung up collects nothing, so its retry still can", async ({ box }) => {
    await box.serve();
    const hangUp = new AbortController();
    const waiting = box.call(
      "agent",
      "POST",
      "/v1/requests",
      { command: "date", cwd: box.project, wait: 60 },
      hangUp.signal,
    );
    const { id } = await box.firstPending();
    hangUp.abort();
    await expect(waiting).rejects.toThrow();
    await box.health();
    await box.decide(id, "allow-once");
    expect(await box.ask("date")).toMatchObject({ status: "allowed", id });
  });

  test("a secret is masked in listings, log and audit, and leaves the disk once collected", async ({ box }) => {
    const secret = "abc123def456ghi789";
    const command = `curl -H 'Authorization: Bearer ${secret}' https://api.example/x`;
    const daemon = await box.program("curl").serve();
    const { id } = await box.ask(command);
    const listed = JSON.stringify(await box.pending());
    await box.decide(id, "allow-always");
    expect((await box.ask(command)).status).toBe("allowed");
    for (const text of [listed, daemon.output, JSON.stringify(await box.audit())]) {
      expect(text).toContain("https://api.example/x");
      expect(text).not.toContain(secret);
    }
    const files = () =>
      readdirSync(box.stateDir)
        .map((name) => join(box.stateDir, name))
        .filter((file) => statSync(file).isFile());
    await waitFor(() => files().every((file) => !readFileSync(file).includes(secret)));
  });

  test("a grant saved just before a crash settles its request at the next start", async ({ box }) => {
    await box.serve();
    const { id } = await box.ask("uname -a");
    await box.daemon?.kill();
    const grant = {
      pattern: "uname",
      grantedBy: "alice (telegram:1001)",
      grantedAt: new Date().toISOString(),
      request: id,
    };
    await box.writePolicy({ agents: { main: { allowlist: [grant] } } }).serve();
    expect(await box.request(id)).toMatchObject({
      status: "allowed",
      decision: "allow-always",
      decidedBy: grant.grantedBy,
    });
  });
});
