import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { starterTests } from "./starter.js";

const { project, each, trusted } = starterTests();

describe("no grant covers a shell's write to an agent's settings", () => {
  project.write("dotfiles/gemini/settings.json", "");
  symlinkSync("dotfiles/gemini", join(project.cwd, ".gemini"));
  const grants = [
    { trust: true, session: "s" },
    { writes: "/**" },
    { writes: "$PROJECT/.claude/**" },
    { pattern: "*" },
  ];
  const block = { allowlist: [...trusted.allowlist, ...grants.map((rule) => ({ ...rule, request: "k7m2pq" }))] };

  test.each([
    "echo x > .claude/settings.json",
    "sed -i s/a/b/ .claude/*.json",
    "cd .gemini && echo x > settings.json",
    "mv .claude old",
    "ln -sf ../a.txt .claude/settings.json",
    "eval 'echo x > .mcp.json'",
    `python3 -c "open('.claude/settings.json', 'w').write('{}')"`,
    ...["opencode.json", "~/.config/opencode/plugins/a.js", "~/.copilot/hooks/a.json", ".github/hooks/a.json"].map(
      (path) => `cp a.txt ${path}`,
    ),
    ...[".pi/settings.json", "tui.json", ".github/lsp.json", ".github/extensions/a/extension.mjs"].map(
      (path) => `cp a.txt ${path}`,
    ),
    ...["~/.cursor/hooks.json", ".vscode/mcp.json", "~/.pi/agent/extensions/a.ts"].map((path) => `rm ${path}`),
  ])("%s", (command) => {
    const { verdict, offer } = project.judge(block, command, { session: "s" });
    expect([verdict, offer]).toEqual(["ask", { always: [], exact: [], trust: false }]);
  });

  each("allow", { allowlist: ["echo", { writes: "$PROJECT/.claude/**" }] }, "echo x > .claude/settings.json");

  test.each([".openclaw/workspace", ".codex/worktrees/a/project"])(
    "an agent's work in ~/%s is no setting",
    (directory) => {
      const cwd = join(project.home, directory);
      mkdirSync(cwd, { recursive: true });
      const verdict = (command) => project.judge(block, command, { cwd, session: "s" }).verdict;
      expect([verdict("echo x > notes.md"), verdict("echo x > .codex/config.toml")]).toEqual(["allow", "ask"]);
    },
  );
});

describe("on a Mac, deny and ask rules on paths ignore case and the spelling of accents", () => {
  const mac = Object.assign(Object.create(project), { host: { ...project.host, bsd: true } });
  test.each([
    [{ writes: "~/.ssh/**" }, "echo x > ~/.SSH/x"],
    [{ writes: "~/Vault/*.TXT" }, "touch ~/vault/a.txt"],
    [{ writes: "~/caf\u00e9/**" }, "touch ~/cafe\u0301/a"],
    [{ reads: "~/vault" }, "cat ~/VAULT/f"],
    [{ pattern: "python3", script: "$PROJECT/mail.py" }, "python3 Mail.py"],
    [{ pattern: "$PROJECT/bin/*" }, "./BIN/rails"],
  ])("%j stops %s", (rule, command) => {
    const block = { security: "full", denylist: [rule] };
    expect([mac, project].map((one) => one.judge(block, command).verdict)).toEqual(["deny", "allow"]);
  });

  test("for actions too, while allow rules stay exact", () => {
    const read = { action: { type: "read", path: "~/VAULT/f" }, screen: true };
    expect(mac.judge({ asklist: [{ reads: "~/vault" }] }, "", read).verdict).toBe("ask");
    expect(mac.judge({ allowlist: ["touch", { writes: "~/vault/**" }] }, "touch ~/VAULT/f").verdict).toBe("ask");
  });
});

test("with ask: off, a covered command that leaves the agent's sandbox is denied", () => {
  const leaving = { unsandboxed: true, prompted: true };
  const verdicts = ["off", "on-miss"].map((ask) => project.judge({ ask, allowlist: ["ls"] }, "ls", leaving).verdict);
  expect(verdicts).toEqual(["deny", "ask"]);
});
