import { expect, test } from "vitest";
import { Routing } from "../../src/config/routing.js";
import { removedAmong } from "../../src/model/rights.js";
import { reconcile } from "../../src/people/rights.js";

const ana = { chat: "1", groups: ["sre"] };
const ben = { chat: "2", groups: ["sre"] };
const OLD = { people: { ana, ben }, channels: { chat: { approvers: ["sre", "3"] } } };
const approving = (...approvers) => ({ channels: { chat: { approvers } } });

/** Who approves for `prod` under the last config, after each daemon in turn has been the active one. */
function approversAfter(...turns) {
  let known = [];
  for (const [daemon, config] of turns) {
    known = reconcile(known, { routing: new Routing(config), daemon, now: 0, wasTakenOut: () => true });
  }
  const routing = new Routing({ ...turns.at(-1)[1], removed: removedAmong(known) });
  return routing.routeFor("chat", { agent: "prod" }).approvers.join();
}

test.for([
  ["a person", { people: { ana } }, "1,3"],
  ["an account", { people: { ana, ben: { groups: ["sre"] } } }, "1,3"],
  ["a member of a group", { people: { ana, ben: { chat: "2" } } }, "1,3"],
  ["an approver's id", approving("sre"), "1,2"],
  ["one agent's approvers", { agents: { prod: approving("ana") } }, "1"],
  ["every agent's approvers", { agents: { "*": approving("ana") } }, "1"],
  ["nothing but the spelling", approving("ana", "2", "3"), "1,2,3"],
])("an older config does not give back %s, but putting it back does", ([, change, left]) => {
  const removal = [
    ["a", OLD],
    ["a", { ...OLD, ...change }],
  ];
  expect(approversAfter(...removal)).toBe(left);
  expect(approversAfter(...removal, ["b", OLD])).toBe(left);
  expect(approversAfter(...removal, ["a", OLD])).toBe("1,2,3");
  expect(approversAfter(...removal, ["a", OLD], ["b", OLD])).toBe("1,2,3");
});

test("an older config does not give back a route's approver", () => {
  const routed = (...approvers) => ({ ...OLD, routes: [{ machine: "*", ...approving(...approvers) }] });
  const removal = [
    ["a", routed("ana", "ben")],
    ["a", routed("ana")],
  ];
  expect(approversAfter(...removal, ["b", routed("ana", "ben")])).toBe("1");
  expect(approversAfter(...removal, ["a", routed("ana", "ben")])).toBe("1,2");
});

test("a removed person's name is not taken for an id", () => {
  const named = { ...OLD, ...approving("ana", "ben") };
  expect(approversAfter(["a", named], ["a", { people: { ana }, ...approving("ana") }], ["b", named])).toBe("1");
});

test("a daemon that is not on a platform takes nobody off it", () => {
  expect(approversAfter(["a", OLD], ["b", { people: OLD.people }], ["a", OLD])).toBe("1,2,3");
});
