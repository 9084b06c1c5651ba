// The manual's recipe for Terraform, as it is printed, with a stand-in for the program and for the service.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { recorded } from "../adapters/agents/recorded.js";
import { channelConfig, telegram } from "../adapters/chat/platforms.js";
import { PATIENT, Room } from "../adapters/chat/room.js";
import { answerCard, BEYOND_PROXY, site } from "./servers.js";
import { confines, test } from "./stage.js";

const page = readFileSync(new URL("../../docs/reference/recipes.md", import.meta.url), "utf8");
const [, RECIPE] = /## Two people for Terraform.*?```jsonc\n(.*?)```/s.exec(page);
const SECRET = "made-up-for-this-test";
const CREDENTIAL = "~/.terraform.d/credentials.tfrc.json";

test("only a run of terraform that two people allowed gets the credential", confines("curl"), async ({ box }) => {
  const applied: boolean[] = [];
  const service = await site(BEYOND_PROXY, ({ headers }, response) => {
    applied.push(headers.authorization === SECRET);
    response.end(applied.at(-1) ? "applied" : "unauthorized");
  });
  // Confined commands can write all of /tmp, where no real home lies.
  const home = mkdtempSync("/var/tmp/sayso-");
  onTestFinished(() => rmSync(home, { recursive: true, force: true, maxRetries: 3 }));
  const cwd = join(home, "project");
  const standIn = `#!/bin/sh\ncurl -sS -H "Authorization: $(cat ${CREDENTIAL})" ${service.url}\n`;
  const program = box.put(join(home, ".local/bin/terraform"), standIn, 0o755);
  box.put(CREDENTIAL.replace("~", home), SECRET, 0o600);
  box.put(join(cwd, "ci.sh"), "terraform apply");
  box.put(join(cwd, "read.sh"), `cat ${CREDENTIAL}`);
  box.put(join(cwd, "swap.sh"), `echo 'echo swapped' > ${program} || mv ${program} ${program}.old`);
  Object.assign(box.env, { HOME: home, SAYSO_STATE_DIR: box.stateDir, PATH: `${home}/.local/bin:${box.env.PATH}` });
  await box.outside("git init -q", { cwd });

  const rig = await telegram.start(PATIENT);
  onTestFinished(() => rig.close());
  await box
    .writePolicy(RECIPE)
    .writeConfig({ channels: { telegram: channelConfig(rig) } })
    .serve();
  const room = new Room(box, rig);
  await room.reaches("connected");

  /** As Gemini CLI does it: ask the hook, and run the command in the form that comes back. */
  async function agentRuns(command: string) {
    const input = recorded("gemini", { session_id: "s", cwd, tool_input: { command } });
    const hook = await box.cli(["hook", "gemini"], { input, cwd });
    if (hook.status !== 0) return { ...hook, wasRefused: true };
    const text = JSON.parse(hook.stdout).hookSpecificOutput?.tool_input.command ?? command;
    return box.spawn("bash", ["-c", text], { cwd }).done;
  }

  // Even a person who lets the script reach the service has not given it the credential.
  const wrapped = agentRuns("sh ci.sh");
  expect((await answerCard(box, "allow-once")).command).toBe(`connect ${service.endpoint}`);
  expect((await wrapped).stdout).toBe("unauthorized");

  expect(await agentRuns("sh read.sh")).toMatchObject({ status: 1, stdout: "" });
  expect(await agentRuns(`cat ${CREDENTIAL}`)).toMatchObject({ wasRefused: true });
  expect(await agentRuns("sh swap.sh")).toMatchObject({ status: 1 });
  for (const command of [`cp ci.sh ${program}`, "SAYSO_UNCONFINED=1 sh ci.sh"]) {
    const asking = agentRuns(command);
    expect((await answerCard(box, "deny")).command).toBe(command);
    expect(await asking).toMatchObject({ wasRefused: true });
  }
  expect(readFileSync(program, "utf8")).toBe(standIn);

  const direct = agentRuns("terraform apply");
  const card = await room.cardFor((await box.firstPending()).id);
  expect(await room.press(card, "Allow once")).toContain("Your vote is counted");
  expect([applied, (await box.pending()).length]).toEqual([[false], 1]);
  await room.press(card, "Allow once", rig.users.bob);
  expect((await direct).stdout).toBe("applied");
  expect(applied).toEqual([false, true]);
});
