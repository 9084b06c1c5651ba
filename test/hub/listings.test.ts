import { afterAll, beforeAll, expect, test } from "vitest";
import { HubSandbox } from "../support/hub.js";
import { waitFor } from "../support/wait.js";

const hub = new HubSandbox();
const get = async (path) => (await hub.call("operator", "GET", path)).body;
const printed = async (...args) => (await hub.cli(args)).stdout;

beforeAll(async () => {
  await hub.writePolicy({ agents: { "*": { denylist: ["date"] } } }).serveHub();
  for (const [name, owner] of [
    ["laptop", "ana"],
    ["ci-1", "ben"],
  ]) {
    (await hub.machine(name, "--owner", owner)).start(["run", "-c", "uname"]);
  }
  await hub.ask("uname");
  await waitFor(async () => (await hub.pending()).length === 3);
});
afterAll(() => hub.close());

test("pending requests name their machine and owner, and are filtered by them", async () => {
  const listed = async (query) => (await get(`/v1/requests?status=pending&limit=1&${query}`)).requests;
  expect(await listed("owner=ana")).toMatchObject([{ host: "laptop", machine: "laptop", owner: "ana" }]);
  expect(await listed("machine=ci-1")).toMatchObject([{ owner: "ben" }]);
  expect((await listed("machine=local")).map(({ machine }) => machine)).toEqual([undefined]);
  for (const none of ["owner=ANA", "owner=%25", "owner=ana&machine=ci-1"]) expect(await listed(none)).toEqual([]);
  const text = await printed("pending", "--owner", "ben");
  expect(text.match(/main.* in /g)).toEqual(["main on ci-1 (ben) in "]);
});

test("rules and their changes name their machine and owner, and are filtered by them", async () => {
  const [{ id }] = (await get("/v1/requests?machine=laptop")).requests;
  const [grant] = (await hub.decide(id, "allow-always")).body.grants;
  expect(await printed("rules", "add", "id", "--machine", "ci-*")).toContain("on machine ci-*");
  const machines = async (query) => (await get(`/v1/rules?${query}`)).rules.map(({ machine }) => machine);
  expect(await machines("machine=ci-7")).toEqual([undefined, "ci-*"]);
  expect(await machines("owner=ana")).toEqual([undefined, "laptop"]);
  expect(await machines("owner=nobody")).toEqual([]);
  expect((await printed("rules", "list", "--owner", "ana")).match(/only on [^;]+/g)).toEqual(["only on laptop (ana)"]);

  await hub.call("operator", "DELETE", `/v1/rules/${grant}`);
  const changes = (await hub.audit("--owner", "ana")).filter(({ event }) => event === "rule");
  expect(changes).toMatchObject([
    { outcome: "added", machine: "laptop" },
    { outcome: "removed", machine: "laptop" },
  ]);
  const ruleMachines = async (...filter) =>
    (await get(`/v1/audit?${filter.join("&")}`)).entries.flatMap(({ event, machine }) =>
      event === "rule" ? [machine] : [],
    );
  for (const filter of [["machine=ci-1"], ["machine=ci-7"], ["owner=ben"], ["machine=ci-1", "owner=ben"]])
    expect(await ruleMachines(...filter), filter.join()).toEqual(["ci-*"]);
  expect(await ruleMachines("machine=ci-1", "owner=ana")).toEqual([]);
  expect(await ruleMachines("machine=local")).not.toContain("ci-*");
  expect(await printed("audit", "--machine", "ci-1")).toContain("main on ci-1 (ben)");
});

test("a cell of the CSV that starts like a formula stays text, in every column", async () => {
  await hub.ask('=HYPERLINK("a,b")\nx', { agent: "@agent", session: "\t-1" });
  await hub.ask(" +1", { agent: "@agent" });
  const [header, first, second] = (await printed("audit", "--csv", "--agent", "@agent")).split("\r\n");
  expect(header).toBe(
    "at,event,outcome,machine,owner,agent,session,request,action,command,cwd,who,why,seq,confined,purpose",
  );
  expect(first).toMatch(/^"20[^"]+","verdict","asked",,,"'@agent","'\t-1","\w+",,"'=HYPERLINK\(""a,b""\)\nx",/);
  expect(second).toContain(`,"' +1",`);
  expect(await printed("audit", "--csv", "--agent", "nobody")).toBe(`${header}\r\n`);
});
