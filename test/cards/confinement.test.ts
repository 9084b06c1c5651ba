// What a card says of confinement.
import { afterAll, expect, test } from "vitest";
import { cardView } from "../../adapters/web/card-view.js";
import { offerLines } from "../../src/cards/grants.js";
import { layOutCard } from "../../src/cards/layout.js";
import { needsOwnCard } from "../../src/cards/own-card.js";
import { plainText } from "../../src/model/message.js";
import { NOW, Project } from "../judge/project.js";

const project = new Project();
afterAll(() => project.remove());

function requestFor(command: string, confining: object = { canConfine: true }) {
  const asker = { session: "s", confining };
  const { confined, ...judgement } = project.judge({}, command, asker);
  const life = { id: "k7m2pq", status: "pending", expiresAt: NOW };
  return { ...project.subject(command, asker), ...judgement, ...life, runs: confined && "confined" };
}
const cardOf = (request, expanded = false) => layOutCard(request, "/approve", expanded, () => true);
const labels = (request, expanded = false) =>
  cardOf(request, expanded).buttons.map((row) => row.map(({ label }) => label));

test("trust that confines comes first, in a chat and in the console, and one line says what it means", () => {
  const request = requestFor("npm test");
  expect(labels(request)).toEqual([
    ["Trust this project"],
    ["Allow once", "Allow always", "Deny"],
    ["More…", "Details"],
  ]);
  expect(labels(request, true).map((row) => row.length)).toEqual([1, 4, 3, 1, 3]);
  expect(cardView(request).buttons[0]?.label).toBe("Trust this project");
  const text = plainText(cardOf(request, true));
  expect(text).toMatch(/Runs confined[\s\S]*Trust this project: .* but confined\nAlways allows, only confined: /);
  expect(text).toContain("any confined command in this session");
});

test("a card names the code that would run unconfined, and is never grouped", () => {
  const request = requestFor("npm test && git push");
  expect(plainText(cardOf(request))).toMatch(/Runs unconfined, with your credentials: `?npm test/);
  expect(labels(request)[0]).toEqual(["Allow once", "Deny"]);
  expect(needsOwnCard(requestFor("SAYSO_UNCONFINED=1 npm test"))).toBe(true);
});

test("a person's card says that once runs it unconfined, and that trust confines it", () => {
  const text = plainText(cardOf(requestFor("npm test", { canConfine: true, byPerson: true })));
  expect(text).toMatch(/Runs unconfined\n[\s\S]*Trust this project: .* but confined/);
});

test("an edit's card does not say that trust is unconfined, which it cannot know", () => {
  const request = { ...requestFor("npm test", {}), action: { type: "write" } };
  expect(plainText({ blocks: offerLines(request) })).toContain("Unless it is confined, that code can do anything");
});

test("where the machine cannot confine, trust is not said to, and Details says why", () => {
  const confining = { cannotConfine: "bubblewrap is not installed; install the package bubblewrap" };
  const request = requestFor("npm test", confining);
  expect(plainText(cardOf(request))).toMatch(/Trust this project: .* That code can do anything\n/);
  expect(plainText({ blocks: cardView(request).details })).toMatch(
    /Cannot confine it: .*install the package bubblewrap/,
  );
  expect(labels(request)[0]).toEqual(["Allow once", "Allow always", "Deny"]);
  expect(plainText(cardOf(requestFor("git push", confining)))).not.toMatch(/confine/);
});
