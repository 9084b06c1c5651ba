import { setImmediate as nextTurn } from "node:timers/promises";
import { afterEach, expect, test, vi } from "vitest";
import { Brake } from "../../src/api/hub/brake.js";
import { Shares } from "../../src/api/hub/shares.js";
import { range } from "../support/range.js";

afterEach(() => void vi.restoreAllMocks());

test("a machine's limit of open calls follows a change of hub.maxPending", () => {
  let maxPending = 1;
  const shares = new Shares(() => maxPending);
  for (let calls = 0; calls < 102; calls++) shares.of("ci").open(0);
  expect(() => shares.of("ci").open(0)).toThrow("102 open calls");
  maxPending = 2;
  expect(() => shares.of("ci").open(0)).not.toThrow();
});

/** How many of 20 turns of 50 ms a machine gets before it must rest, with `inLine` more calls behind them. */
async function turnsBeforeRest(inLine: number, hasNeighbour: boolean) {
  let now = 0;
  vi.spyOn(performance, "now").mockImplementation(() => now);
  const shares = new Shares(() => 500);
  if (hasNeighbour) (await shares.of("laptop").takeTurn())();
  const turns = range(20 + inLine).map(() => shares.of("ci").takeTurn());
  for (const [index, turn] of turns.slice(0, 20).entries()) {
    const endTurn = await Promise.race([turn, nextTurn()]);
    if (!endTurn) return index;
    now += 50;
    endTurn();
    await nextTurn();
  }
  return 20;
}

test("only a flood that has somebody to hold up must rest for the ledger's time", async () => {
  expect([await turnsBeforeRest(40, true), await turnsBeforeRest(40, false), await turnsBeforeRest(5, true)]).toEqual([
    10, 20, 20,
  ]);
});

test("others are served between two turns of one machine", async () => {
  const share = new Shares(() => 500).of("ci");
  const other = nextTurn("another's call");
  (await share.takeTurn())();
  expect(await Promise.race([share.takeTurn(), other])).toBe("another's call");
});

/** Whether a machine must rest after 800 calls that take no time in their turns, and 100 ms of work. */
async function restsAfterCalls(atOnce: number, hasNeighbour: boolean) {
  vi.spyOn(performance, "now").mockReturnValue(0);
  const shares = new Shares(() => 500);
  if (hasNeighbour) (await shares.of("laptop").takeTurn())();
  const share = shares.of("ci");
  for (const _ of range(800 / atOnce)) await Promise.all(range(atOnce).map(async () => (await share.takeTurn())()));
  await nextTurn();
  share.charge(100);
  return (await Promise.race([share.takeTurn(), nextTurn("rests")])) === "rests";
}

test("quick calls use up a share only if they overlap and have somebody to hold up", async () => {
  const rests = [await restsAfterCalls(20, true), await restsAfterCalls(20, false), await restsAfterCalls(1, true)];
  expect(rests).toEqual([true, false, false]);
});

test("health checks and refusals past an address's allowance wait, and another address's do not", async () => {
  const clock = vi.spyOn(performance, "now").mockReturnValue(0);
  const brake = new Brake();
  const atOnce = async (addresses: string[]) => {
    let answered = 0;
    for (const address of addresses) void brake.beforeAnswering(address).then(() => answered++);
    await nextTurn();
    return answered;
  };
  expect(await atOnce(Array(800).fill("flooder"))).toBe(50);
  expect(await atOnce(["balancer"])).toBe(1);
  clock.mockReturnValue(1000);
  expect(await atOnce(range(800).map(String))).toBe(500);
});
