import { randomUUID } from "node:crypto";
import { afterEach, expect, vi } from "vitest";
import { waitFor } from "../support/wait.js";
import { test } from "./clocked.js";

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
