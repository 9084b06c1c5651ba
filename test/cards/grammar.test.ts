import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { newRequestId } from "../../src/approvals/open.js";
import { parseTyped } from "../../src/cards/grammar.js";
import { seeded } from "../support/generated.js";

const decide = (name, rest = {}) => ({ kind: "decide", id: "k7m2pq", decision: { name, ...rest } });
const HOUR = 3_600_000;

describe("what people type", () => {
  test.each([
    ["/approve k7m2pq", decide("allow-once")],
    ["/approve k7m2pq allow-once", decide("allow-once")],
    ["/APPROVE K7M2PQ Once.", decide("allow-once")],
    ["/approve allow once k7m2pq", decide("allow-once")],
    ["`/approve k7m2pq once`", decide("allow-once")],
    ["/approve `k7m2pq` allow\u2014always", decide("allow-always")],
    ["/approve k7m2pq \u2013 always", decide("allow-always")],
    ["/approve@SaysoBot always k7m2pq", decide("allow-always")],
    ["!approve\u00a0k7m2pq   allowalways\n", decide("allow-always")],
    ["@bot approve k7m2pq always", decide("allow-always")],
    ["<@U123> approve k7m2pq deny use staging", decide("deny", { reason: "use staging" })],
    ["/approve reject k7m2pq", decide("deny")],
    ["/deny k7m2pq Not on `Friday` -- ever.", decide("deny", { reason: "Not on `Friday` -- ever." })],
    ["/deny k7m2pq - use staging", decide("deny", { reason: "use staging" })],
    ["/deny k7m2pq\n- one\n-  two", decide("deny", { reason: "- one\n-  two" })],
    ["/approve k7m2pq deny ```\nif x:\n\ty\n```", decide("deny", { reason: "```\nif x:\n\ty\n```" })],
    ["/approve k7m2pq always v2", decide("allow-always", { revision: 2 })],
    ["/approve k7m2pq for 1h V3", decide("allow-for", { durationMs: HOUR, revision: 3 })],
    ["/deny k7m2pq always", decide("deny", { reason: "always" })],
    ["/approve k7m2pq session", decide("allow-session")],
    ["/approve k7m2pq this session", decide("allow-session")],
    ["/approve k7m2pq only this exact command", decide("allow-exact")],
    ["/approve k7m2pq allow-for 15m", decide("allow-for", { durationMs: HOUR / 4 })],
    ["/approve for 2 hours k7m2pq", decide("allow-for", { durationMs: 2 * HOUR })],
    ["/approve k7m2pq 1 hour", decide("allow-for", { durationMs: HOUR })],
    ["/approve trust k7m2pq 30m", decide("trust", { durationMs: HOUR / 2 })],
    ["/approve k7m2pq m3n4pq k7m2pq", { ...decide("allow-once"), moreIds: ["m3n4pq"] }],
    ["/approve k7m2pq,M3N4PQ, n5n4pq always", { ...decide("allow-always"), moreIds: ["m3n4pq", "n5n4pq"] }],
    ["/approve for 1h k7m2pq m3n4pq", { ...decide("allow-for", { durationMs: HOUR }), moreIds: ["m3n4pq"] }],
    ["/deny k7m2pq m3n4pq sha256 is weak", { ...decide("deny", { reason: "sha256 is weak" }), moreIds: ["m3n4pq"] }],
    ["/approve", { kind: "pending" }],
    ["/approve list 3", { kind: "pending", page: 3 }],
    ["/approve rules git --force 2", { kind: "rules", page: 2, search: ["git", "--force"] }],
    ["/approve@SaysoBot rules 2", { kind: "rules", page: 2 }],
    ["/approve revoke 4HX7K2MQ", { kind: "revoke", rule: "4hx7k2mq" }],
  ])("%j", (text, meant) => expect(parseTyped(text)).toEqual(meant));

  test.each([
    "/approve k7m2pq always for 1h",
    "/approve k7m2pq once please",
    "/approve k7m2pq not always",
    "/approve k7m2pq once deny",
    "/approve k7m2pq once?",
    "/approve k7m2pq alwys",
    "/approve k7m2pq once v2",
    "/approve k7m2pq always v2 v3",
    "/approve k7m2pq always m3n4pq",
    "/approve k7m2pq sha256",
    "/approve k7m2pq m3n4pq answer 1",
    "/deny sha256 is too weak",
    "/approve k7m2pq for",
    "/approve k7m2pq for 10",
    "/approve k7m2pq for 0s",
    "/approve k7m2pq for -5m",
    "/approve k7m2pq -5m",
    "/approve k7m2pq trust",
    "/approve always",
    "/deny",
  ])("%j decides nothing", (text) => expect(parseTyped(text)?.kind).toBe("unclear"));

  test.each(["yes", "hello", "I approve k7m2pq", "/approved k7m2pq", "always", "deny everything, he said"])(
    "%j is not for sayso",
    (text) => {
      expect(parseTyped(text)).toBeUndefined();
    },
  );

  test.each([
    ["always", { name: "allow-always" }],
    ["Yes!", { name: "allow-once" }],
    ["OK.", { name: "allow-once" }],
    ["no", { name: "deny" }],
    ["No, use staging", { name: "deny", reason: "use staging" }],
    ["deny sha256 is too weak", { name: "deny", reason: "sha256 is too weak" }],
    ["@bot approve", { name: "allow-once" }],
    ["deny use staging", { name: "deny", reason: "use staging" }],
  ])("%j in reply to a card needs no id", (text, decision) =>
    expect(parseTyped(text, true)).toEqual({ kind: "decide", decision }),
  );

  test.each([
    "yes but wait",
    "ok?",
    "no problem",
    "rules",
    "looks fine to me",
    "",
    "@bot",
    "allow it if tests pass",
    "1h",
    "for",
  ])("%j in reply to a card decides nothing", (text) => {
    expect(parseTyped(text, true)?.kind).toBe("unclear");
  });
});

describe("properties", () => {
  const settings = seeded(3000, 11);
  const id = fc.stringMatching(/^[a-hjkmnp-z][2-9][a-hjkmnp-z2-9]{4}$/);
  const allows = [
    "once",
    "allow once",
    "allow-once",
    "always",
    "allow-always",
    "session",
    "exact",
    "for 1h",
    "trust 30m",
  ];

  test("every generated id is read as one", () => {
    for (let i = 0; i < 5000; i++) {
      const made = newRequestId();
      expect(parseTyped(`/approve ${made}`)).toEqual({ kind: "decide", id: made, decision: { name: "allow-once" } });
    }
  });

  test("letter case, order, spacing and prefix change nothing", () => {
    const prefix = fc.constantFrom("/approve", "!approve", "/approve@Bot", "@bot approve");
    fc.assert(
      fc.property(
        id,
        fc.constantFrom(...allows, "deny"),
        prefix,
        fc.boolean(),
        fc.constantFrom(" ", "  ", "\n", "\u00a0"),
        (id, decision, verb, swap, space) => {
          const text = [verb, ...(swap ? [decision, id] : [id, decision])].join(space).toUpperCase();
          expect(parseTyped(text)).toEqual(parseTyped(`/approve ${id} ${decision}`));
          expect(parseTyped(text)).toMatchObject({ kind: "decide", id });
        },
      ),
      settings,
    );
  });

  test("one more word after an allow decides nothing", () => {
    const word = fc.oneof(fc.stringMatching(/^[a-z0-9]{1,8}$/), fc.constantFrom("deny", "not", "once", "always"));
    fc.assert(
      fc.property(id, fc.constantFrom(...allows), word, (id, decision, extra) => {
        fc.pre(!/^(\d+[a-z]+|v\d+$)/.test(extra)); // "for 1h 5m" is one duration, and "v2" names an offer
        expect(parseTyped(`/approve ${id} ${decision} ${extra}`)?.kind).toBe("unclear");
      }),
      settings,
    );
  });

  test("no text throws, and no reason turns a denial into anything else", () => {
    fc.assert(
      fc.property(id, fc.string({ unit: "binary" }), fc.boolean(), (id, text, reply) => {
        parseTyped(`/approve ${text}`, reply);
        expect(parseTyped(`/approve ${id} deny ${text}`, reply)).toMatchObject({ id, decision: { name: "deny" } });
      }),
      settings,
    );
  });
});
