import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { visible } from "../../../src/base/visible.js";
import { layOutCard, layOutOverflow } from "../../../src/cards/layout.js";
import { seeded } from "../../support/generated.js";
import { awkwardText, longAwkwardText, SEED } from "./awkward-text.js";
import { RENDERERS } from "./renderers.js";

const rule = awkwardText.map((word) => ({ pattern: "/usr/bin/deploy", name: "deploy", args: [word] }));

const requests = fc
  .record({
    command: fc.oneof(longAwkwardText(5000), longAwkwardText(40_000)).map((text) => `deploy ${text}; touch tail`),
    agent: awkwardText,
    cwd: fc.oneof(awkwardText, longAwkwardText(4000)),
    purpose: fc.option(longAwkwardText(1000), { nil: undefined }),
    session: fc.option(awkwardText, { nil: undefined }),
    why: awkwardText.map((text) => [{ text, literal: true }, { text: " has no rule" }]),
    always: fc.oneof(fc.array(rule, { maxLength: 3 }), fc.array(rule, { maxLength: 120, size: "max" })),
  })
  .map(({ always, ...fields }) => ({
    ...fields,
    id: "k7m2pq",
    kind: "interactive",
    status: "pending",
    expiresAt: 0,
    offer: { always, exact: [{ command: "sha256:0", cwd: fields.cwd }], trust: true },
  }));

/** The longest that a card gets once it is settled, in each of the ways that add to it. */
function settledForms(request, text) {
  const by = { name: text, via: "chat" };
  const settle = (status, decision, more) => ({
    ...request,
    status,
    outcome: { at: 0, cause: { kind: "approver", by, decision, grants: ["rule"] }, ...more },
  });
  return [
    settle("denied", { name: "deny", reason: text }),
    settle("allowed", { name: "allow-always" }, { refusal: text }),
    settle("allowed", { name: "allow-exact" }, { uncollected: true }),
    settle("allowed", { name: "allow-for", durationMs: 1000 }, { undoneBy: by }),
    settle("allowed", { name: "allow-always" }, { revoked: [0] }),
    settle("expired", undefined, { cause: { kind: "timeout" } }),
    settle("expired", undefined, {
      cause: { kind: "timeout" },
      lateGrant: { at: 0, by, decision: { name: "allow-always" }, grants: ["rule"] },
    }),
  ];
}

/** A break between parts may fall on white space, which platforms drop at the edges of code. */
const squeezed = (text) => text.replace(/\s/g, "");

describe.each(RENDERERS)("a card laid out for $name", ({ fits, show }) => {
  test("fits in every state, is inert, and has all of its command on it or ahead of it", () => {
    const property = fc.property(requests, longAwkwardText(600), fc.boolean(), (request, text, filesWork) => {
      const ahead = layOutOverflow(request, "/approve", fits, filesWork);
      const card = layOutCard(request, "/approve", false, fits);
      const edits = [request, ...settledForms(request, text)].map((form) => layOutCard(form, "/approve", true, fits));
      for (const message of [...ahead, card, ...edits]) {
        expect(fits(message)).toBe(true);
        expect(show(message)).toMatchObject({ mentions: [], unfurls: [] });
      }
      expect(ahead.flatMap((message) => message.buttons ?? [])).toEqual([]);

      const command = squeezed(visible(request.command));
      const sentAhead = squeezed(ahead.map((message) => message.file?.text ?? show(message).code[0]).join(""));
      if (sentAhead.startsWith(command)) return;
      for (const message of [card, ...edits]) expect(show(message).code.map(squeezed)).toContain(command);
    });
    fc.assert(property, seeded(100, SEED));
  });

  test("keeps its command through every vote, and mentions only those who are awaited", () => {
    const accounts = (n) => ({
      telegram: `100000000${n}`,
      slack: `U012345678${n}`,
      discord: `1400000000000000${100 + n}`,
    });
    const awaited = Array.from({ length: 30 }, (_, n) => ({ name: `${"p".repeat(60)}${n}`, accounts: accounts(n) }));
    const quorums = [{ approvals: 20, approvers: awaited.map(({ name }) => name), notOwner: true }];
    const property = fc.property(requests, longAwkwardText(64), (asked, name) => {
      const request = { ...asked, poll: { quorums, votes: [], missing: [{ approvals: 2 }], awaited: [] } };
      const votes = Array.from({ length: 20 }, (_, n) => ({ name: `${n}${name}`, counts: n > 0 }));
      const voted = { ...request, poll: { quorums, votes, missing: quorums, awaited } };
      const [first, ...later] = [request, voted, settledForms(voted, name)[0]].map((form) =>
        show(layOutCard(form, "/approve", true, fits)),
      );
      expect([first, ...later].map(({ mentions }) => mentions.length)).toEqual([0, 10, 0]);
      for (const { code } of later) expect(code).toContain(first.code[0]);
    });
    fc.assert(property, seeded(40, SEED));
  });
});
