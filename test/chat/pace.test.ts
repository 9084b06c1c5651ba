import { expect, test } from "vitest";
import { Pace } from "../../src/chat/pace.js";

function paced(...limits) {
  const clock = { now: 0 };
  const pace = new Pace(() => clock.now);
  const delay = (chat, operation = "post") => pace.delay(limits, chat, operation);
  /** Makes a call as soon as it may be made, and gives its time. */
  const call = (chat, operation = "post") => {
    clock.now += delay(chat, operation);
    pace.record(chat, operation);
    return clock.now;
  };
  return { clock, pace, delay, call };
}

test("calls go at once until a window is full, and the strictest window decides", () => {
  const { call } = paced({ count: 2, perMs: 1000, scope: "chat" }, { count: 5, perMs: 60_000, scope: "chat" });
  expect(Array.from({ length: 8 }, () => call("a"))).toEqual([0, 0, 1000, 1000, 2000, 60_000, 60_000, 61_000]);
});

test("a chat's window counts only its own calls, and the channel's counts all", () => {
  const { call, delay } = paced({ count: 1, perMs: 5000, scope: "chat" }, { count: 2, perMs: 1000, scope: "channel" });
  call("a");
  expect([delay("a"), delay("b")]).toEqual([5000, 0]);
  call("b");
  expect(delay("c")).toBe(1000);
});

test("a window for posts neither counts nor holds edits", () => {
  const { call, delay } = paced({ count: 1, perMs: 1000, scope: "chat", only: "post" });
  call("a", "update");
  expect(delay("a")).toBe(0);
  call("a");
  expect([delay("a"), delay("a", "update")]).toEqual([1000, 0]);
});

test("a pause that the platform asks for holds that chat alone, and runs out", () => {
  const { clock, pace, delay } = paced();
  clock.now = 500;
  pace.pause("a", 3000);
  clock.now = 1500;
  expect([delay("a"), delay("b")]).toEqual([2000, 0]);
  clock.now = 4000;
  expect(delay("a")).toBe(0);
});
