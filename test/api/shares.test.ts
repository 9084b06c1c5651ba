import { expect, test } from "vitest";
import { Shares } from "../../src/api/hub/shares.js";

test("a machine's limit of open calls follows a change of hub.maxPending", () => {
  let maxPending = 1;
  const shares = new Shares(() => maxPending);
  for (let calls = 0; calls < 102; calls++) shares.of("ci").open(0);
  expect(() => shares.of("ci").open(0)).toThrow("102 open calls");
  maxPending = 2;
  expect(() => shares.of("ci").open(0)).not.toThrow();
});
