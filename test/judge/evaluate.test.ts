import { execFileSync } from "node:child_process";
import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { explain, explainJson } from "../../src/judge/explain.js";
import { fingerprint } from "../../src/judge/fingerprint.js";
import { phraseText } from "../../src/model/phrase.js";
import { ruleId } from "../../src/policy/rule.js";
import { everyday, scrambled } from "../shell/commands.js";
import { seeded } from "../support/generated.js";
import { NOW, Project } from "./project.js";

const project = new Project();
afterAll(() => project.remove());

const at = (minutes: number) => new Date(NOW + minutes * 60_000).toISOString();
const NO_OFFER = { always: [], exact: [], trust: false };

describe("settings", () => {
  test("come from the agent, then *, then defaults", () => {
    const document = {
      defaults: { security: "full", ask: "always" },
      agents: { "*": { ask: "off" }, a: { security: "deny" } },
    };
    const verdicts = ["a", "b", "constructor"].map((agent) => project.judgeDocument(document, "ls", { agent }).verdict);
    expect(verdicts).toEqual(["deny", "allow", "allow"]);
  });

  test("the lists of *, main and default add up", () => {
    const agents = {
      "*": { allowlist: ["ls"] },
      default: { allowlist: ["date"], ask: "always" },
      main: { allowlist: ["cat"], ask: "off" },
    };
    expect(project.judgeDocument({ agents }, "ls; date; cat").verdict).toBe("allow");
    expect(project.judgeDocument({ agents }, "date", { agent: "other" }).verdict).toBe("ask");
  });

  test("with ask off, an ask rule denies", () => {
    expect(project.judge({ security: "full", ask: "off", asklist: ["ls"] }, "ls").verdict).toBe("deny");
  });

  test("it is said when the autonomous block applied", () => {
    const block = { ask: "always", autonomous: { ask: "on-miss" } };
    expect(project.judge(block, "ls", { kind: "cron" }).autonomous).toBe(true);
    expect(project.judge(block, "ls").autonomous).toBe(false);
  });

  test.each([
    [{ ask: "always" }, "ls"],
    [{ asklist: ["ls"] }, "ls"],
    [{ denylist: ["mailer purge"] }, "mailer $X"],
    [{}, "ls $STATE"],
  ])("no grant can answer %j on %s", (block, command) => {
    const judgement = project.judge({ security: "full", askFallback: "full", ...block }, command, { session: "s" });
    expect(judgement).toMatchObject({ verdict: "ask", offer: NO_OFFER, needs: [] });
  });
});

describe("rules", () => {
  test("hold for their session and until they lapse", () => {
    const verdict = (expiresAt: string, session?: string) =>
      project.judge({ allowlist: [{ pattern: "ls", session: "s", expiresAt }] }, "ls", { session }).verdict;
    expect([verdict(at(1), "s"), verdict(at(0), "s"), verdict(at(1), "t"), verdict(at(1))]).toEqual([
      "allow",
      "ask",
      "ask",
      "ask",
    ]);
  });

  test("trust is security: full for one session, and deny rules still hold", () => {
    const block = { allowlist: [{ trust: true as const, session: "s", expiresAt: at(5) }], denylist: ["mailer"] };
    const verdict = (command: string, session: string) => project.judge(block, command, { session }).verdict;
    expect([verdict("echo $(date)", "s"), verdict("mailer", "s"), verdict("date", "t")]).toEqual([
      "allow",
      "deny",
      "ask",
    ]);
  });

  test("a rule for one name of a program with many does not cover the others", () => {
    project.write("multi/busybox", "", 0o755);
    for (const name of ["ls", "reboot"]) symlinkSync("busybox", join(project.cwd, "multi", name));
    const verdict = (command: string) =>
      project.judge({ allowlist: ["$PROJECT/multi/ls"] }, command, { path: join(project.cwd, "multi") }).verdict;
    expect([verdict("ls"), verdict("reboot"), verdict("busybox reboot")]).toEqual(["allow", "ask", "ask"]);
  });

  test("the judgement names the rules that decided", () => {
    expect(project.judge({ allowlist: ["date", "ls"] }, "ls; ls").usedRules).toEqual([
      ruleId("main", "allowlist", "ls"),
    ]);
    const denied = project.judge(
      { denylist: [{ pattern: "git", args: ["push"], reason: "open a pull request" }] },
      "git push",
    );
    expect(phraseText(denied.why)).toBe("a deny rule matches `git push`: `open a pull request`");
  });
});

describe("limits", () => {
  const nest = (open: string, close: string, levels: number) => `${open.repeat(levels)}true${close.repeat(levels)}`;

  test.each([
    ["echo $(", ")"],
    ["( ", " )"],
    ["{ ", "; }"],
    ["env ", ""],
    ["if true; then ", "; fi"],
    ["echo ${x:-", "}"],
  ])("%s nests 64 deep and no deeper", (open, close) => {
    const judge = (levels: number) => project.judge({ security: "full" }, nest(open, close, levels));
    expect(judge(64).verdict).toBe("allow");
    for (const levels of [65, 5000])
      expect(judge(levels)).toMatchObject({ verdict: "deny", limit: "64 levels of nesting" });
  });

  test("brackets in data are no nesting", () => {
    const data = "$( ( { ".repeat(200);
    expect(project.judge({ allowlist: ["cat"] }, `cat '${data}' <<'EOF'\n${data}\nEOF`).verdict).toBe("allow");
  });

  test("a heredoc as long as a command may be is allowed", () => {
    const script = "echo $(date) && cat <<X it's\n".repeat(4400);
    expect(project.judge({ allowlist: ["cat"], denylist: ["date"] }, `cat <<'EOF'\n${script}EOF`).verdict).toBe(
      "allow",
    );
  });

  test("padding does not carry a command past a deny rule", () => {
    const padding = Array.from({ length: 10_000 }, (_, n) => `cd x${n};`).join("");
    const judgement = project.judge({ security: "full", denylist: ["mailer"] }, `${padding} mailer`, { session: "s" });
    expect(judgement).toMatchObject({ verdict: "ask", offer: NO_OFFER });
  });

  test("a variable that doubles thousands of times is not followed for ever", () => {
    const command = `a=xx; ${"a=$a$a;".repeat(10_000)} touch $a`;
    expect(project.judge({ allowlist: ["touch", { writes: "$PROJECT/**" }] }, command).verdict).toBe("ask");
  });

  test("patterns that stall a backtracking matcher get an answer", () => {
    const allowlist = [{ pattern: "touch", argPattern: "^(a+)+$" }, { writes: `$PROJECT/${"*a".repeat(30)}b` }];
    expect(project.judge({ allowlist }, `touch ${"a".repeat(200)}c`).verdict).toBe("ask");
  });

  test("any text gets a verdict for a stated cause, and always then allows it", () => {
    const property = fc.property(fc.oneof(everyday, scrambled, fc.string({ unit: "binary" })), (command) => {
      const { verdict, why, offer } = project.judge({}, command);
      expect(phraseText(why)).not.toContain("too involved");
      if (verdict === "ask" && offer.always.length > 0) {
        expect(project.judge({ allowlist: offer.always }, command).verdict).toBe("allow");
      }
    });
    fc.assert(property, seeded(2000));
  });
});

describe("a fingerprint", () => {
  const changes = (command: string, change: () => void) => {
    const before = fingerprint(project.subject(command), project.host);
    change();
    return fingerprint(project.subject(command), project.host) !== before;
  };
  let edits = 0;
  const edit = (file: string) => () => project.write(file, `edit ${edits++}`, 0o755);

  test.each([
    ["python3 mail.py", "mail.py"],
    ["cd site && python3 mail.py $X", "site/mail.py"],
    ["python3 -m other", "other.py"],
    ["python3 < other.py", "other.py"],
    ["./bin/jq", "bin/jq"],
    ["for x in a; do source setup.sh; done", "setup.sh"],
    ["deploy staging", join(project.bin, "deploy")],
    ["uname", join(project.bin, "uname")],
  ])("of %s changes with %s", (command, file) => expect(changes(command, edit(file))).toBe(true));

  test("changes when a link sends a write elsewhere", () => {
    expect(changes("echo x > new/b.txt", () => symlinkSync("site", join(project.cwd, "new")))).toBe(true);
  });

  test("ignores other files, and those that are to be written", () => {
    expect(changes("python3 mail.py a.txt > log.txt", edit("a.txt"))).toBe(false);
    expect(changes("python3 mail.py > log.txt", edit("log.txt"))).toBe(false);
    expect(changes("make && cp a.txt copy.txt", edit("copy.txt"))).toBe(false);
    expect(changes("rm -rf log.txt", () => rmSync(join(project.cwd, "log.txt")))).toBe(false);
  });

  test("does not wait on a FIFO", () => {
    execFileSync("mkfifo", [join(project.cwd, "pipe.py")]);
    expect(changes("python3 pipe.py", () => {})).toBe(false);
  });
});

describe("sayso check", () => {
  test("shows each effect, its rule, and what always would grant", () => {
    const text = explain(project.judge({ allowlist: ["mailer list *"] }, "mailer list --all > b.txt"));
    expect(text.replaceAll(project.cwd, "/p").split("\n")).toEqual([
      "ask: no rule covers a write to `/p/b.txt`",
      "",
      "It can reach outside the project: runs `mailer`, which sayso does not know; writes `b.txt`",
      "",
      "Effects:",
      "  work     writes `b.txt`",
      "           no rule covers it",
      "  outward  `mailer list --all` runs `mailer`, which sayso does not know",
      `           covered by rule ${ruleId("main", "allowlist", "mailer list *")} (main, allowlist): \`mailer list\` with any arguments, in any directory`,
      "",
      '"Always" would grant:',
      "  writes under `/p`, deleting too",
      "",
      '"Trust this project" would grant:',
      "  all work in the project `/p`: running its code, and writing and deleting its files",
    ]);
  });

  test("shows neither secrets nor control characters", () => {
    const judgement = project.judge({}, "deploy --token hunter2hunter2 '\u001b[2J'");
    expect(explain(judgement) + JSON.stringify(explainJson(judgement))).not.toContain("hunter2");
    expect(explain(judgement)).not.toContain("\u001b");
  });
});
