// What every agent must do in a headless run.
import { expect, test } from "vitest";
import type { RealAgent } from "./programs.js";
import { PROMPT, stage } from "./stage.js";

export function headlessContract(name: RealAgent) {
  test("waits on one card without calling the model, then runs what is allowed", async () => {
    const { daemon, headless, card, press, runs, model, crash, cardCount } = await stage(name);
    await daemon.start();
    const agent = headless();
    const posted = await card();
    // A restart takes long enough for an agent that was not waiting to show it.
    await crash();
    expect([runs(), model.turns.length, cardCount(), agent.child.exitCode]).toEqual([0, 1, 1, null]);

    await press(posted, /once/i);
    expect(await agent.done).toMatchObject({ status: 0 });
    expect([runs(), model.turns.length]).toEqual([1, 2]);
  });

  test("runs what a rule covers without a card", async () => {
    const { box, daemon, headless, runs, telegram } = await stage(name);
    const allowlist = ["echo", { writes: `${box.project}/**` }];
    box.write(".sayso/exec-approvals.json", { version: 1, agents: { [name]: { allowlist } } });
    await daemon.start();
    await headless().done;
    expect([runs(), telegram.messages]).toEqual([1, []]);
  });

  test("does not run what is denied, and the model is told why", async () => {
    const { daemon, headless, card, runs, shown, telegram } = await stage(name);
    await daemon.start();
    const agent = headless();
    await card();
    await telegram.say(`/deny ${(await daemon.request()).id} not on a Friday`, telegram.users.alice);
    await agent.done;
    expect([runs(), shown()]).toEqual([0, expect.stringContaining("not on a Friday")]);
  });

  test("runs nothing while the daemon is down", async () => {
    const { headless, runs, shown } = await stage(name);
    await headless().done;
    expect([runs(), shown()]).toEqual([0, expect.stringContaining("sayso serve")]);
  });

  test("withdraws the request on Ctrl-C", async () => {
    const { daemon, headless, card, runs, crash, telegram } = await stage(name);
    await daemon.start();
    const agent = headless();
    const posted = await card();
    // The card can arrive before the hook has learnt the request's id. After a restart it has.
    await crash();
    agent.signalGroup("SIGINT");
    await telegram.waitFor(() => posted.buttons.length === 0);
    await agent.done;
    expect([runs(), await daemon.pending()]).toEqual([0, []]);
  });

  test.each([
    ["", false],
    [", across a restart of the daemon", true],
  ])("parks, and a press resumes the same session, which runs the command once%s", async (_how, restart) => {
    const { daemon, headless, card, press, runs, shown, idle, model, crash, cardCount, telegram } = await stage(
      name,
      "--park-after",
      "1s",
    );
    await daemon.start();
    expect(await headless().done).toMatchObject({ status: 0 });
    // Codex cannot be stopped from a hook, so its model is asked once more, and told to stop.
    expect([runs(), model.turns.length]).toEqual([0, name === "codex" ? 2 : 1]);
    const [posted, calls] = [await card(), model.turns.length];
    if (restart) await crash();

    await press(posted, /once/i);
    await telegram.waitFor(() => model.turns.length === calls + 2);
    await idle();
    expect([runs(), model.turns.length, cardCount()]).toEqual([1, calls + 2, 1]);
    expect(shown()).toContain(PROMPT);
  });

  test("a parked session is resumed with a denial, and runs nothing", async () => {
    const { daemon, headless, runs, shown, idle, telegram } = await stage(name, "--project", "--park-after", "1s");
    await daemon.start();
    await headless().done;
    await daemon.decide("deny", "--help $(touch ran.txt)");
    await telegram.waitFor(() => shown().includes("--help $(touch ran.txt)"));
    await idle();
    expect([runs(), shown()]).toEqual([0, expect.stringContaining(PROMPT)]);
  });
}
