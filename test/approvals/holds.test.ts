import { randomUUID } from "node:crypto";
import { afterEach, expect, vi } from "vitest";
import { Approvals } from "../../src/approvals/approvals.js";
import { waitFor } from "../support/wait.js";
import { test } from "./clocked.js";

afterEach(() => void vi.restoreAllMocks());

test("a post that follows a stop in the same batch is refused, and leaves no request", async ({ box, clock }) => {
  await clock.start();
  const { postToQueue } = Approvals.prototype;
  vi.spyOn(Approvals.prototype, "postToQueue").mockImplementation(function (...args) {
    this.stopSession({ agent: "main", session: "S1" }, { name: "ana", via: "cli" });
    return postToQueue.apply(this, args);
  });
  expect(await box.ask("date", { session: "S1" })).toMatchObject({ status: "denied", stopped: true });
  expect(await box.pending()).toEqual([]);
});

test("a stop is forgotten after 30 silent days, unless it is a job's", async ({ box, clock }) => {
  await clock.start();
  const [silent, trying, job] = [randomUUID(), randomUUID(), "nightly"];
  for (const session of [silent, trying, job]) {
    await box.ask("date", { session });
    await box.call("operator", "POST", `/v1/sessions/${session}/stop`, {});
  }
  clock.skip("20d");
  await box.ask("date", { session: trying });
  clock.skip("11d");
  await waitFor(async () => (await box.audit()).some(({ outcome }) => outcome === "continued"));
  await clock.start();
  const stopped = [];
  for (const session of [silent, trying, job]) stopped.push((await box.ask("date", { session })).stopped);
  expect(stopped).toEqual([undefined, true, true]);
});
