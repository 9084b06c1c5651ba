// What the hub of release 71b77c4 stored, opened with the current code. make-71b77c4.ts shows how each part came about.
// These tests run on SQLite and on PostgreSQL.
import { join } from "node:path";
import { expect } from "vitest";
import { waitFor } from "../support/wait.js";

const containing = (items: object[]) => expect.arrayContaining(items.map((item) => expect.objectContaining(item)));
const printed = async (box, ...args: string[]) => JSON.parse((await box.cli([...args, "--json"])).stdout);

/** Runs a command from the laptop, which knows the hub only by what `sayso join` saved. */
function runOn(laptop, session: string, command: string) {
  const args = ["run", "--agent", "claude-code", "--session", session, "-c", command];
  return laptop.start(args, { env: { PATH: `${laptop.bin}:/usr/bin:/bin` } });
}

async function expectRecordsOf({ hub, fixture, audit, rules, homeFile }) {
  expect((await hub.audit()).slice(0, audit.length)).toMatchObject(audit);
  expect(await hub.cli(["audit", "verify"])).toMatchObject({ status: 0, stdout: expect.stringContaining("is whole") });
  // A rule's text is only its description, which may be reworded.
  const listed = (await printed(hub, "rules", "list")).rules;
  expect(listed).toMatchObject(rules.map(({ text: _, ...rule }) => rule));
  expect((await hub.cli(["rules", "export"])).stdout).toBe(homeFile(".sayso/exec-approvals.json"));
  expect(await printed(hub, "machines", "list")).toMatchObject(JSON.parse(fixture.read("machines.json")));
}

/** `test` gives `old`, from open-71b77c4.ts, and `readTables`, which gives the rows of each table by its name. */
export function testStoredRecords(test) {
  test("every row, rule and machine is there, and a daemon loses none", async ({ old, readTables }) => {
    const { hub, room, ids } = old;
    const before = await readTables();
    await expectRecordsOf(old);
    const after = await readTables();
    for (const [table, rows] of Object.entries<object[]>(before)) {
      expect(rows, table).not.toEqual([]);
      expect(after[table], table).toEqual(containing(rows));
    }

    const messageCount = room.messages.length;
    await old.serve();
    const pending = [ids.open, ids.secret, ids.edit, ids.question, ids.parked, ...ids.burst, ids.poll, ids.parkedAway];
    expect((await hub.pending()).map(({ id }) => id)).toEqual(pending);
    for (const { id, status } of before.requests) expect(await hub.request(id)).toMatchObject({ id, status });
    expect(await room.type("/approve status")).toContain("All green");
    await hub.daemon.kill("SIGTERM");
    await expectRecordsOf(old);
    expect(room.messages, "no card or reminder is posted again").toHaveLength(messageCount + 1);
  });

  test("each kind of grant covers what its card showed, and nothing graver", async ({ old }) => {
    const { hub } = old;
    await old.serve();
    const read = (name: string) => ({ action: { type: "read", path: join(hub.home, name) } });
    const fetch = (url: string) => ({ action: { type: "fetch", urls: [url] } });
    const tool = (name: string) => ({ action: { type: "tool", server: "tracker", name, input: { state: "open" } } });
    const expected = [
      ["allowed", "ls -a tools"],
      ["allowed", "report weekly"],
      ["pending", "report monthly"],
      ["pending", "report weekly --all"],
      ["pending", "report weekly", { agent: "other" }],
      ["allowed", "python3 tools/seed.py"],
      ["pending", "python3 tools/other.py"],
      ["allowed", "git push origin topic"],
      ["pending", "git push origin main"],
      ["pending", "git push upstream topic"],
      ["allowed", "kubectl --context staging rollout restart deployment/web"],
      ["pending", "kubectl --context production rollout restart deployment/web"],
      ["allowed", "curl -s https://status.example.com/"],
      ["pending", "curl -s -d up https://status.example.com/"],
      ["allowed", "RAILS_ENV=test npm run build"],
      ["pending", "RAILS_ENV=production npm run build"],
      ["allowed", "echo more > out/other.txt"],
      ["pending", "echo more > ../outside.txt"],
      ["allowed", "deploy staging"],
      ["pending", "deploy staging", { cwd: hub.home }],
      ["allowed", "npm run lint", { agent: "builder" }],
      ["pending", "npm run lint", { agent: "builder", cwd: hub.home }],
      ["allowed", "npm test", { session: "granted" }],
      ["pending", "npm test", { session: "other" }],
      ["allowed", "backup now", { session: "timed" }],
      ["pending", "backup now", { session: "other" }],
      ["allowed", "git stash", { session: "trusted" }],
      ["denied", "git push --force", { session: "trusted" }],
      ["denied", "echo key > ~/vault/key", { session: "trusted" }],
      ["allowed", undefined, read("notes/other.md")],
      ["pending", undefined, read("diary/today.md")],
      ["allowed", undefined, fetch("https://docs.example.com/reference")],
      ["pending", undefined, fetch("https://example.com/")],
      ["allowed", undefined, tool("list_issues")],
      ["pending", undefined, tool("close_issue")],
      ["allowed", "lint .", { agent: "other" }],
      ["pending", "backup photos", { agent: "claude-code" }],
      ["pending", "deploy spent"],
    ];
    const found = [];
    for (const [_, ...post] of expected) found.push([(await hub.ask(...post)).status, ...post]);
    expect(found).toEqual(expected);
  });

  test("each outcome that was not collected is given, and an approval only once", async ({ old }) => {
    const { hub, ids } = old;
    await old.serve();
    const approvals = { "python3 tools/seed.py && deploy once": ids.once, "terraform apply voted.plan": ids.voted };
    for (const [command, id] of Object.entries(approvals)) {
      expect(await hub.ask(command)).toMatchObject({ status: "allowed", id });
      expect((await hub.ask(command)).status).toBe("pending");
    }
    const denial = { status: "denied", id: ids.denied, reason: "not on a Friday\t\\ 😀" };
    expect(await hub.ask("deploy friday")).toMatchObject(denial);
  });

  test("the cards that were open are pressed, and their answers collected", async ({ old }) => {
    const { hub, room, ids } = old;
    await old.serve();
    const commit = () => hub.ask("git commit -m 'open card'", { session: "open", callId: "call-1" });
    expect(await commit()).toMatchObject({ status: "pending", id: ids.open });
    const card = await room.cardFor(ids.open);
    await room.press(card, "Allow always");
    await room.shows(card, /Allowed/);
    expect(await commit()).toMatchObject({ status: "allowed", id: ids.open });
    expect((await hub.ask("git commit -m next")).status).toBe("allowed");

    const write = { type: "write", path: "todo.md", content: "one\n" };
    for (const [id, command, fields] of [
      [ids.secret, "deploy --token=s3cr3t-v4lue-0123", { agent: "builder" }],
      [ids.edit, undefined, { action: write, agent: "writer", session: "open" }],
    ]) {
      await room.press(await room.cardFor(id), "Allow once");
      expect(await hub.ask(command, fields)).toMatchObject({ status: "allowed", id });
    }
    expect(JSON.stringify([room.messages, await hub.audit()])).not.toContain("s3cr3t");

    const grouped = room.messages.find(({ buttons }) => buttons[0]?.label.startsWith("Allow all"));
    await room.press(grouped, 0);
    const statuses = await Promise.all(ids.burst.map(async (id) => (await hub.request(id)).status));
    expect(statuses).toEqual(["pending", "pending", "pending", "allowed", "allowed"]);
  });

  test("the question that was half answered keeps its first answer", async ({ old }) => {
    const { hub, room, ids } = old;
    await old.serve();
    await room.press(await room.cardFor(ids.question), /large/);
    const questions = [
      { question: "Which region?", options: [{ label: "north" }, { label: "south" }] },
      { question: "Which size?", options: [{ label: "small" }, { label: "large" }] },
    ];
    const answer = await hub.ask(undefined, { action: { type: "question", questions } });
    expect(answer).toMatchObject({ status: "allowed", id: ids.question, answers: [["south"], ["large"]] });
  });

  test("the poll that had one vote is finished by a second person, and not by the owner", async ({ old }) => {
    const { hub, laptop, room, ids, people } = old;
    await old.serve();
    const card = await room.cardFor(ids.poll);
    const halfDone = { status: "pending", votes: [{ person: "ana", counts: true }] };
    expect(await hub.request(ids.poll)).toMatchObject(halfDone);
    for (const person of [people.ana, people.cy]) await room.press(card, "Allow once", person);
    expect(await hub.request(ids.poll)).toMatchObject(halfDone);
    await room.press(card, "Allow once", people.ben);
    expect((await hub.request(ids.poll)).status).toBe("allowed");
    expect(await runOn(laptop, "poll", "terraform apply").done).toMatchObject({ status: 0 });
    const collection = { event: "collection", request: ids.poll, machine: "laptop" };
    expect(await hub.audit("--outcome", "allowed")).toEqual(containing([collection]));
  });

  test("the session that parked on the hub's own machine is resumed", async ({ old }) => {
    const { hub, room, ids } = old;
    await old.serve();
    await room.press(await room.cardFor(ids.parked), "Allow once");
    await waitFor(async () => (await hub.audit("--outcome", "delivered")).length);
    expect(hub.read("claude-resumed")).toContain(`request ${ids.parked} was allowed`);
    expect(hub.read("claude-resumed")).toContain("\n--resume\nparked\n");
    const answer = await hub.ask("deploy parked", { agent: "claude-code", session: "parked" });
    expect(answer).toMatchObject({ status: "allowed", id: ids.parked });
  });

  // The laptop's background process outlives the hub's upgrade, so this makes the calls that the release's would make.
  test("the session that parked on the laptop gets its news, and collects", async ({ old }) => {
    const { hub, laptop, room, ids } = old;
    await old.serve();
    const follow = async (fields = {}) => {
      const call = { resume: "decision", pid: ids.parkedAwayPid, ...fields };
      return (await old.callAs("laptop", "POST", `/v1/requests/${ids.parkedAway}/continuation`, call)).body;
    };
    expect(await follow()).toMatchObject({ status: "waiting" });
    await room.press(await room.cardFor(ids.parkedAway), "Allow once");
    const due = await follow({ wait: 45 });
    // The release's process refuses news of any other form.
    expect(due).toMatchObject({
      status: "due",
      news: { status: "allowed", reason: null, message: expect.stringMatching(/^sayso: .*deploy away/s) },
      command: "deploy away",
      messageId: expect.stringMatching(/^\w+$/),
      allowedMs: expect.any(Number),
    });
    expect(await runOn(laptop, "away", "deploy away").done).toMatchObject({ status: 0 });
    expect(await follow({ report: { event: "delivered", messageId: due.messageId } })).toMatchObject({
      status: "done",
    });
    const events = (await hub.audit("--machine", "laptop")).filter(({ request }) => request === ids.parkedAway);
    expect(events).toEqual(containing([{ event: "collection", outcome: "allowed" }, { outcome: "delivered" }]));
    expect(hub.read("claude-resumed")).toBeUndefined();
  });

  test("each machine's token holds within its limits, and its grants are its own", async ({ old }) => {
    const { hub, laptop } = old;
    await old.serve();
    expect(await runOn(laptop, "new", "backup photos").done).toMatchObject({ status: 0 });
    const grantedOnHub = await printed(laptop, "check", "--agent", "main", "echo more");
    expect(grantedOnHub).toMatchObject({ verdict: "ask" });

    const report = async (machine: string, agent: string) => {
      const body = { agent, session: "job", cwd: "/", event: "started" };
      return (await old.callAs(machine, "POST", "/v1/sessions", body)).status;
    };
    expect(await report("ci", "ci-release")).toBe(200);
    expect(await report("ci", "main")).toBe(403);
    expect(await report("lapsed", "main")).toBe(401);
    expect(await report("lost", "main")).toBe(401);
    expect((await old.callAs("ci", "DELETE", `/v1/requests/${old.ids.poll}`)).status).toBe(404);
    expect((await hub.request(old.ids.poll)).status).toBe("pending");
  });
}
