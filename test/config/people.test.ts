import { join } from "node:path";
import { describe, expect } from "vitest";
import { channelsSchema } from "../../adapters/chat/platforms.js";
import { loadConfig } from "../../src/config/load.js";
import { Routing } from "../../src/config/routing.js";
import { Voters } from "../../src/people/voters.js";
import { test } from "../support/fixtures.js";

const PEOPLE = {
  ana: { slack: "U0ANA", telegram: 11, groups: ["sre"] },
  ben: { slack: "U0BEN", groups: ["sre"] },
  cy: { discord: "33", groups: ["legal"] },
};
const CHANNELS = {
  telegram: { token: "1:a", approvers: ["ana", "98", "99"] },
  slack: { token: "xoxb-1", appToken: "xapp-1", approvers: ["sre"] },
};

function load(box, changes = {}) {
  box.writeConfig({ people: PEOPLE, channels: CHANNELS, ...changes });
  return loadConfig({ stateDir: box.stateDir, configFile: join(box.stateDir, "config.json") }, channelsSchema);
}

test("approvers may be people, groups and ids", ({ box }) => {
  expect(new Routing(load(box)).routes().map(({ approvers }) => approvers)).toEqual([
    ["11", "98", "99"],
    ["U0ANA", "U0BEN"],
  ]);
});

const telegramWith = (approvers) => ({ channels: { telegram: { token: "1:a", approvers } } });

test.for([
  [{ people: { ...PEOPLE, dee: { telegram: "11" } } }, /:\d+:\d+: people\.dee\.telegram: is also ana's account/],
  [{ people: { ...PEOPLE, sre: {} } }, /people\.ana\.groups\[0\]: sre is also a person/],
  [{ people: { ...PEOPLE, dee: { slack: "@dee" } } }, /people\.dee\.slack: must be a member's id/],
  [{ people: { ...PEOPLE, dee: { slak: "U1" } } }, /people\.dee\.slak: unknown key; did you mean "slack"/],
  [{ people: { ...PEOPLE, "dee dee": {} } }, /must begin with a letter/],
  [telegramWith(["ana", "sr"]), /telegram\.approvers\[1\]: is no person or group in "people"/],
  [{ ...telegramWith(["ana"]), people: undefined }, /approvers\[0\]: must be a person's number/],
  [telegramWith(["legal"]), /telegram\.approvers: names nobody who has a telegram account/],
  [
    { agents: { a: { channels: { slack: { approvers: ["bem"] } } } } },
    /agents\.a\.channels\.slack\.approvers\[0\]: is no/,
  ],
  [{ requests: { escalate: { after: "5m", to: ["ops"] } } }, /requests\.escalate\.to\[0\]: is no person or group/],
  [{ owner: "sre" }, /owner: is no person/],
])("a slip in the people is named: %#", ([changes, message], { box }) => {
  expect(() => load(box, changes)).toThrow(message);
});

describe("counting votes", () => {
  const vote = (text) => ({ by: { name: text, via: text.split(":")[0], id: text.split(":")[1] }, at: 0 });
  const anas = { machine: "laptop", owner: "ana" };
  const bens = { machine: "laptop", owner: "ben" };

  test.for([
    ["one person's two accounts", {}, {}, "slack:U0ANA telegram:11", 1],
    ["two people", {}, {}, "slack:U0BEN telegram:11", 2],
    ["the CLI, the console and the terminal", {}, {}, "operator web terminal:local", 0],
    ["the CLI, which could be the same person", {}, {}, "operator slack:U0BEN", 1],
    ["the CLI where approvers are named", { approvers: ["sre"] }, {}, "operator slack:U0BEN", 1],
    ["two unnamed accounts on one platform", {}, {}, "telegram:98 telegram:99", 2],
    ["an unnamed account that could be ben's", {}, {}, "telegram:98 slack:U0BEN", 1],
    ["an unnamed account that cannot be ana's", {}, {}, "telegram:98 slack:U0ANA", 2],
    ["somebody who is only in people", {}, {}, "discord:33", 0],
    ["an unknown name", { approvers: ["nobody"] }, {}, "slack:U0ANA telegram:98 operator", 0],
    ["the owner", { notOwner: true }, anas, "slack:U0ANA telegram:11 telegram:98", 1],
    ["an unnamed account that could be the owner's", { notOwner: true }, bens, "telegram:98", 0],
    ["anybody, when the owner is unknown", { notOwner: true }, { ...anas, owner: "anna" }, "slack:U0ANA operator", 0],
    ["the CLI, on the daemon's own machine", { notOwner: true }, {}, "operator", 0],
  ])("%s", ([, quorum, origin, votes, expected], { box }) => {
    const voters = new Voters(new Routing(load(box)), { agent: "main", ...origin });
    const { missing } = voters.count([{ approvals: 9, ...quorum }], votes.split(" ").map(vote));
    expect(9 - missing[0].approvals).toBe(expected);
  });

  test.for([
    ["any one approver will do", {}, anas, true],
    ["the machine has an owner to keep out", { notOwner: true }, anas, false],
    ["the machine has no owner", { notOwner: true }, { machine: "ci" }, true],
    ["it is the daemon's own machine", { notOwner: true }, {}, false],
  ])("the CLI, the console and the terminal, where %s", ([, quorum, origin, counts], { box }) => {
    const voters = new Voters(new Routing(load(box)), { agent: "main", ...origin });
    for (const way of ["operator", "web", "terminal:local"]) {
      const { missing } = voters.count([{ approvals: 1, ...quorum }], [vote(way)]);
      expect(missing.length === 0).toBe(counts);
    }
  });

  test("the config's owner answers for the daemon's own machine", ({ box }) => {
    const voters = new Voters(new Routing(load(box, { owner: "ana" })), { agent: "main" });
    expect(voters.whyUnmeetable([{ approvals: 2, approvers: ["sre"], notOwner: true }])).toBe(
      "it needs 2 approvals from sre (not the owner), but only 1 can vote; the owner is ana",
    );
    expect(voters.whyUnmeetable([{ approvals: 1, approvers: ["legal"] }])).toContain("cards reach no account of cy");
  });
});
