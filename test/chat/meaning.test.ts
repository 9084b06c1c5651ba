import { expect, test } from "vitest";
import { looksLikeSession, parseSteering, splitSession } from "../../src/cards/steering-grammar.js";
import { meaningOf } from "../../src/chat/meaning.js";

test.each([
  ["/approve say ab3cd: Use `x`\n- and y", "say", "ab3cd: Use `x`\n- and y"],
  ["/Stop@SaysoBot", "stop", ""],
  ["!pause all", "pause", "all"],
  ["`/approve continue ab3cd`", "continue", "ab3cd"],
  ["@sayso approve diff", "diff", ""],
  ["/say /clear --force", "say", "/clear --force"],
  ["/start", "help", ""],
])("%j is a command", (text, action, rest) => expect(parseSteering(text)).toMatchObject({ action, rest }));

test("a session's word comes off, and a near miss of a handle still counts as one", () => {
  expect(splitSession("`ab3cd`, use -x")).toEqual({ word: "ab3cd", after: "use -x" });
  expect(["AB1CD", "k7m2pq", "3f2a1b9c-11", "sha256", "deadbeef", "hello"].filter(looksLikeSession)).toHaveLength(3);
});

const session = { agent: "main", session: "first" };
const offer = { always: [{}], exact: [] };
const pending = { ...session, id: "k7m2pq", status: "pending", offer };
const settled = { ...pending, status: "denied", outcome: {} };
const question = { ...pending, display: { questions: [{}] } };
const on = (request) => ({ request, shown: [request], session });
const thread = (shown) => ({ shown, session, isVague: true });

function read(text: string, to) {
  const meaning = meaningOf({ text, inThread: to.isVague }, to);
  return meaning.is === "command" ? meaning.typed.kind : meaning.is;
}

test.each([
  "yes",
  "no",
  "stop",
  "status",
  "why?",
  "sha256",
  "approve the pull request",
  "approve stop",
  "deny access to guests",
  "instead use pnpm",
  "/compact",
  "/etc/hosts is wrong",
  "!important",
])("%j in reply to a notice or a settled card is for the session", (text) => {
  expect([read(text, { shown: [], session }), read(text, on(settled))]).toEqual(["words", "words"]);
});

test.each([
  ["yes", on(pending), "decide"],
  ["what does this do", on(pending), "details"],
  ["ok?", on(pending), "details"],
  ["go for it", on(pending), "undecided"],
  ["/stop", on(question), "steering"],
  ["always", on({ ...settled, status: "expired" }), "decide"],
  ["yes", on({ ...settled, session: undefined }), "decide"],
  ["yes", { shown: [pending, settled], session }, "to-group"],
  ["yes", thread([pending]), "which-card"],
  ["no", thread([pending]), "which-card"],
  ["/approve", thread([pending]), "which-card"],
  ["k7m2pq always", thread([pending]), "decide"],
  ["details", thread([pending]), "details"],
  ["add tests", thread([pending]), "words"],
  ["yes", thread([question]), "which-card"],
  ["approve stop", thread([settled]), "steering"],
  ["yes", { shown: [] }, "stray"],
])("%j, case %#", (text, to, meant) => expect(read(text, to)).toBe(meant));
