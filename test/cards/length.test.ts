// An ordinary card is short, and still says what each of its buttons grants.
import { afterAll, describe, expect, test } from "vitest";
import { detailsMessage } from "../../src/cards/details.js";
import { layOutCard } from "../../src/cards/layout.js";
import { HostJudge } from "../../src/judge/judge.js";
import { plainText } from "../../src/model/message.js";
import { Policy } from "../../src/policy/policy.js";
import { RENDERERS } from "../adapters/chat/renderers.js";
import { NOW, Project } from "../judge/project.js";

const project = new Project().furnished();
afterAll(() => project.remove());

const COMMANDS = `mkdir docs
npm test
npm install left-pad
mkdir -p docs && touch docs/a.md
python3 mail.py > out.txt
./build.sh
git add -A && git commit -m fix
git push origin fix-login
npm test && git push
gh pr create --fill
curl https://example.com/a.json | jq .name
docker compose up -d
kubectl get pods
rm -rf site
git push --force`.split("\n");
const ACTIONS = [
  { type: "edit", path: "a.txt", edits: [{ oldText: "a", newText: "b" }] },
  { type: "write", path: "docs/new.md", content: "# New" },
  { type: "read", path: "../vault/f" },
  { type: "fetch", urls: ["https://example.com/a"] },
  { type: "search", query: "retry with backoff" },
  { type: "connect", host: "example.com", port: 443 },
  { type: "tool", server: "tracker", name: "create_issue", input: { title: "a" } },
  { type: "question", questions: [{ question: "Which?", options: [{ label: "a" }, { label: "b" }] }] },
];
const LINE_OF_BUTTON = {
  "Allow always": /^Always allows.*: \S/m,
  "Trust this project": /^Trust this project: \S/m,
  "Edits in this project for this session": /^Edits for this session.*: \S/m,
  "This session": /^This session: \S/m,
  "1 hour": /^1 hour: \S/m,
  "Only this exact command": /^Only this exact command: \S/m,
  "Trust this session for 30 minutes": /^Trust: \S/m,
};

const judge = new HostJudge({ host: project.host, stateDir: project.stateDir });

function requestFor(asked: string | object, { confining, machine }) {
  const what = typeof asked === "string" ? { command: asked, confining } : { action: asked, prompted: true };
  const subject = project.subject("", { session: "5f0c2a9e-1b7d", snapshotting: { gaps: [] }, ...what });
  const assessment = judge.assess(subject, { policy: new Policy({}), version: "1" }, NOW, "on-ask");
  expect(assessment.verdict).toBe("ask");
  const { shown, confined, offer } = assessment;
  const life = { id: "k7m2pq", status: "pending", expiresAt: NOW, purpose: "Get on with the task" };
  const push = assessment.push && { ...assessment.push, missingFrom: "origin", total: 1, newest: ["1a2b3c4 Fix it"] };
  const fields = { push, command: shown, runs: confined && "confined", offer: { ...offer, machine } };
  return { ...subject, ...assessment, ...life, ...fields, machine, owner: machine && "ana" };
}

describe.each([
  { name: "unconfined" },
  { name: "confined", confining: { canConfine: true } },
  { name: "unconfined on a hub", confining: { cannotConfine: "bubblewrap is not installed" }, machine: "calm" },
  { name: "confined on a hub", confining: { canConfine: true }, machine: "calm" },
])("$name", (where) => {
  test.each([...COMMANDS, ...ACTIONS])("%j", (asked) => {
    const request = requestFor(asked, where);
    const [card, expanded] = [false, true].map((more) => layOutCard(request, "/approve", more, () => true));
    expect(card.blocks.filter(({ kind }) => kind === "line").length, plainText(card)).toBeLessThanOrEqual(7);
    for (const message of [card, expanded]) {
      const labels = message.buttons.flat().map(({ label }) => label);
      expect(labels).toContain("Details");
      expect(message.buttons.length).toBeLessThanOrEqual(5);
      for (const [label, pattern] of Object.entries(LINE_OF_BUTTON))
        if (labels.includes(label)) expect(plainText(message)).toMatch(pattern);
    }
  });
});

test("warnings are never left out to make room", () => {
  const request = requestFor("npm test && git push --force", { confining: { canConfine: true }, machine: "calm" });
  const poll = { quorums: [], votes: [], missing: [{ approvals: 2 }], awaited: [] };
  const card = layOutCard(
    { ...request, poll, unsandboxed: true, env: { AWS_PROFILE: "prod" } },
    "/approve",
    false,
    () => true,
  );
  expect(plainText(card)).toMatch(
    /AWS_PROFILE=prod.*Can destroy.*sandbox.*unconfined.*No snapshot.*on calm.*Needs: 2/s,
  );
});

test.each(RENDERERS)(
  "Details has the prompt's start and the last words' end on $name, masked and inert",
  ({ fits, show }) => {
    const filler = " and so on".repeat(300);
    const prompt = `Use --token=abc123def456ghi789 @everyone${filler}`;
    const conversation = { prompt, last_words: `${filler} Shall I open https://a.example/pull/7?` };
    const seen = show(detailsMessage(requestFor("mkdir docs", {}), conversation, "/approve", fits));
    expect(seen.text).toMatch(
      /Why it asks: .*last prompt:\nUse --token=\*\*\* @everyone.*last words:\n….*pull\/7\?\n/s,
    );
    expect(seen).toMatchObject({ mentions: [], unfurls: [], buttons: [] });
  },
);
