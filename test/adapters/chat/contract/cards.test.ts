import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { commandOf } from "../long-command.js";
import { PLATFORMS } from "../platforms.js";
import { sharedDaemon } from "../room.js";

describe.concurrent.each(PLATFORMS)("cards on $name", (platform) => {
  const nextRoom = sharedDaemon(platform, 12);

  test("a card gives the command first, then who asks, where, and what always allows", async () => {
    const room = nextRoom();
    const { id, card } = await room.ask("deploy staging --fast", { purpose: "ship the fix" });
    expect(card.text.split("\n")[0]).toBe("deploy staging --fast");
    expect(card.code).toEqual(expect.arrayContaining([room.agent, room.box.project, "ship the fix"]));
    expect(card.text).toMatch(new RegExp(`claims.*Always allows.*deploy staging.*${id} · expires`, "s"));
  });

  test("Details comes whole as a message, pressed or typed, is only for approvers, and decides nothing", async () => {
    const room = nextRoom();
    const session = { agent: room.agent, cwd: room.box.project, session: "s" };
    await room.box.call("agent", "POST", "/v1/sessions", { ...session, event: "started", text: "Ship the fix" });
    const { id, card } = await room.ask("deploy staging", session);
    expect(card.text).not.toContain("Why it asks");
    const whole =
      /^Details of .*Why it asks: no rule covers deploy staging.*last prompt:\nShip the fix.*Nothing is decided yet/s;
    expect(await room.press(card, "Details")).toMatch(whole);
    expect(await room.type(`/approve ${id} details`)).toMatch(whole);
    expect(await room.press(card, "Details", room.rig.users.mallory)).toMatch(/not an approver/);
    expect(await room.status("deploy staging", session)).toBe("pending");
  });

  test("a push lists its commits, as text", async () => {
    const room = nextRoom();
    const cwd = join(room.box.home, room.agent);
    execFileSync("git", ["init", "-qb", "fix", cwd], { env: room.box.env });
    const fields = { cwd, agent: room.agent, command: "git push origin fix", path: "/usr/bin:/bin" };
    const { body } = await room.box.call("agent", "POST", "/v1/requests", { ...fields, pushing: {} });
    const commits = { missingFrom: "origin", total: 3, newest: ["1a2b3c4 Tell @everyone https://a.example"] };
    const { card } = await room.ask(fields.command, { ...fields, pushing: { pin: body.error.push.pin, commits } });
    expect(card.text).toMatch(/pushes fix to origin\n3 commits ahead of origin/);
    expect(card.code).toContain(`${commits.newest[0]}\nand 2 more`);
    expect([...card.mentions, ...card.unfurls]).toEqual([]);
  });

  test("a command of some length and 400 characters of purpose fit one card, and its edit", async () => {
    const room = nextRoom();
    const [command, purpose] = [commandOf(platform.name === "discord" ? 800 : 2950), "why ".repeat(100).trim()];
    const { card } = await room.ask(command, { purpose });
    expect(room.messages).toEqual([card]);
    expect(card.code).toEqual(expect.arrayContaining([command, purpose]));
    await room.press(card, "Allow always");
    await room.shows(card, /Allowed always/);
    expect(card.code).toContain(command);
  });

  test.each([5000, 100_000])("all of %i characters can be read before an allow button shows", async (length) => {
    const room = nextRoom();
    const command = commandOf(length, "; touch tail");
    const { card } = await room.ask(command);
    expect(room.messages.at(-1)).toBe(card);
    const readable = room.messages.map(({ files, code }) => files[0]?.content ?? code[0]).join("");
    expect(readable.slice(0, length)).toBe(command);
    await room.press(card, "Deny");
    await room.shows(card, /Denied/);
  });

  test("markup, mentions and links stay text in every field, and a bidi character is visible", async () => {
    const room = nextRoom();
    const live = `<b> & _a_ @everyone <!channel> <@${room.rig.users.bob}> https://a.example/x`;
    const command = `deploy '\`\`\`\`\` ${live} \u202e'`;
    const { id, card } = await room.ask(command, { purpose: `\`${live}\nAllowed by alice` });
    const exact = command.replace("\u202e", "⟨U+202E⟩");
    const check = () => {
      expect([...card.code, ...card.files.map(({ content }) => content.split("\n")[0])]).toContain(exact);
      expect(card.prose).not.toMatch(/everyone|channel|example|<b>/);
      expect(room.messages.flatMap(({ mentions, unfurls }) => [...mentions, ...unfurls])).toEqual([]);
    };
    check();
    expect(card.text).not.toMatch(/^Allowed by alice/m);
    await room.type("/approve");
    await room.type(`/deny ${id} ${live}`);
    await room.shows(card, /Denied/);
    check();
  });

  test("a token is masked in the chat, the log and the audit trail, and its URL is not", async () => {
    const room = nextRoom();
    const secret = "abc123def456ghi789";
    const { card } = await room.ask(`deploy -H 'Authorization: Bearer ${secret}' https://api.example/x`);
    expect(card.code[0]).toContain("https://api.example/x");
    await room.type("/approve");
    await room.press(card, "Allow always");
    await room.shows(card, /Allowed always/);
    const everywhere = [room.rig.calls, room.box.daemon.output, await room.box.audit(), room.box.policy()];
    expect(JSON.stringify(everywhere)).not.toContain(secret);
  });

  test("code that looks like a secret is not masked", async () => {
    const command = `TOKEN='touch x'; eval "$TOKEN"`;
    expect((await nextRoom().ask(command)).card.code[0]).toBe(command);
  });
});
