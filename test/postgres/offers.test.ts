import { expect } from "vitest";
import { waitFor } from "../support/wait.js";
import { test } from "./pair.js";

test("an offer follows the policy in the database, and written words leave it", async ({ cluster, database, hubs }) => {
  const [hub] = hubs;
  await hub.serveHub({ database, agents: { brief: { timeout: "5s" } } });
  const { id } = await hub.ask("date");
  await hub.cli(["rules", "add", "date", "--ask"]);
  expect((await hub.decide(id, "allow-always")).status).toBe(422);
  await waitFor(async () => (await hub.request(id)).always.length === 0);

  const asked = { agent: "brief", action: { type: "question", questions: [{ question: "Token?", options: [] }] } };
  const answers = [["token=abc123def456"]];
  await hub.decide((await hub.ask(undefined, asked)).id, "answer", { answers });
  expect((await hub.ask(undefined, asked)).answers).toEqual(answers);
  const holding = "select from sayso.requests where outcome like '%abc123%'";
  await waitFor(async () => (await cluster.query(holding, database)).length === 0);
});
