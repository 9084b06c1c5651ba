import { afterEach, expect, vi } from "vitest";
import { waitFor } from "../support/wait.js";
import { test } from "./clocked.js";

// No input is known to make these two throw, so they are made to, for the commands named here.
const broken = vi.hoisted(() => ({ evaluate: "", fingerprint: "" }));
vi.mock("../../src/judge/evaluate.js", async (original) => {
  const real = await original<typeof import("../../src/judge/evaluate.js")>();
  return {
    ...real,
    evaluate(policy, subject, context) {
      if (subject.command === broken.evaluate) throw new TypeError("a bug");
      return real.evaluate(policy, subject, context);
    },
  };
});
vi.mock("../../src/judge/fingerprint.js", async (original) => {
  const real = await original<typeof import("../../src/judge/fingerprint.js")>();
  return {
    fingerprint(subject, host) {
      if (subject.command === broken.fingerprint) throw new TypeError("a bug");
      return real.fingerprint(subject, host);
    },
  };
});
afterEach(() => void Object.assign(broken, { evaluate: "", fingerprint: "" }));

const refused = { status: "denied", reason: expect.stringContaining("a bug") };

test.for(["evaluate", "fingerprint"])(
  "an error in %s refuses one post or one collection",
  async (part, { box, clock }) => {
    await clock.start();
    const { id } = await box.ask("date");
    await box.decide(id, "allow-once");
    broken[part] = "date";
    for (const other of ["uname", "id"]) {
      expect(await Promise.all([box.ask("date"), box.ask(other)])).toMatchObject([refused, { status: "pending" }]);
    }
  },
);

test("an error in judging one pending request again leaves it pending, and the others are settled", async ({
  box,
  clock,
}) => {
  await clock.start();
  const [first, second] = [await box.ask("date"), await box.ask("date -u")];
  broken.evaluate = "date";
  box.writePolicy({ agents: { main: { allowlist: ["date"] } } });
  await waitFor(async () => (await box.request(second.id)).status === "allowed");
  expect(await box.ask("date")).toMatchObject({ status: "pending", id: first.id });
});
