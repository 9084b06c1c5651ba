import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { localHost } from "../../src/base/local-host.js";
import { evaluate } from "../../src/judge/evaluate.js";
import type { Subject } from "../../src/model/assessment.js";
import { phraseText } from "../../src/model/phrase.js";
import type { Entry } from "../../src/model/rule.js";
import { describeGrant } from "../../src/policy/describe.js";
import { Policy } from "../../src/policy/policy.js";
import { policySchema } from "../../src/policy/schema.js";

const FILES = `a.txt mail.py other.py report.js wipe.js site/mail.py dist/app.js package.json .env .git/config .venv/bin/activate`;
const EXECUTABLES = "bin/jq build.sh deploy.sh .venv/bin/pytest .venv/bin/python node_modules/.bin/tsc";
const STAND_INS = `awk aws az bundle cargo curl deploy diff docker fd gcloud gh git glab go helm jq kubectl mailer make mvn nm node npm npx
  perl pip pnpm psql pytest python3 rg sayso ssh sudo systemctl tar terraform unzip uv watch wget yarn yq zsh`;
/** What a project that is deployed has besides, and a home that has been lived in. */
const MORE_FILES = "manage.py .dev.vars config/master.key db.sqlite3 data/dev.db terraform.tfstate";
const MORE_IN_HOME = ".zshrc code/other/.env code/other/a.txt";
const MORE_EXECUTABLES = `bin/rails vendor/bin/sail node_modules/.bin/vercel node_modules/.bin/wrangler node_modules/.bin/drizzle-kit
  node_modules/.bin/supabase`;

export const NOW = Date.parse("2030-01-01T00:00:00Z");

export type Block = { allowlist?: Entry[] } & Record<string, unknown>;

/** A scratch home with a state directory and a project, and harmless stand-ins on PATH. Nothing in it is ever run. */
export class Project {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), "sayso-policy-")));
  readonly home = join(this.root, "home");
  readonly cwd: string;
  readonly stateDir: string;
  readonly bin = join(this.root, "stand-ins");
  readonly path = `${this.bin}:/usr/bin:/bin`;
  /** What the tests call /tmp. The real one holds all of this, and would make every path scratch. */
  readonly scratch = join(this.root, "tmp");
  readonly host = { ...localHost, home: this.home, bsd: false, scratch: [this.scratch] };

  /** The places are relative to the scratch directory. */
  constructor({ project = "home/project", state = "home/.sayso" } = {}) {
    this.cwd = join(this.root, project);
    this.stateDir = join(this.root, state);
    for (const file of ["vault/f", ".ssh/id_ed25519", ".aws/credentials"]) this.write(join(this.home, file), "");
    for (const file of FILES.split(" ")) this.write(file, "");
    for (const name of STAND_INS.split(/\s+/)) this.write(join(this.bin, name), "#!/bin/sh\n", 0o755);
    for (const file of EXECUTABLES.split(" ")) this.write(file, "#!/bin/sh\n", 0o755);
    this.write(join(this.stateDir, "exec-approvals.json"), "{}");
    mkdirSync(join(this.root, "outside"));
    symlinkSync(join(this.root, "outside"), join(this.cwd, "out"));
  }

  /** Adds credentials, databases and tools for deploying, and checks out the branch main. */
  furnished() {
    for (const file of MORE_FILES.split(" ")) this.write(file, "");
    for (const file of MORE_IN_HOME.split(" ")) this.write(join(this.home, file), "");
    for (const file of MORE_EXECUTABLES.split(/\s+/)) this.write(file, "#!/bin/sh\n", 0o755);
    this.checkOut("main");
    return this;
  }

  checkOut(branch: string) {
    this.write(".git/HEAD", `ref: refs/heads/${branch}\n`);
  }

  write(file: string, text: string, mode = 0o644) {
    const path = file.startsWith("/") ? file : join(this.cwd, file);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { mode });
  }

  fill(text: string) {
    return text
      .replace(/(?<![\w.])\/tmp(?=[/\s]|$)(?!\/sayso-)/g, this.scratch)
      .replaceAll("$PROJECT", this.cwd)
      .replaceAll("$STATE", this.stateDir)
      .replaceAll("$BIN", this.bin);
  }

  subject(command: string, more: Partial<Subject> = {}): Subject {
    return { command: this.fill(command), cwd: this.cwd, path: this.path, agent: "main", kind: "interactive", ...more };
  }

  judgeDocument(document: unknown, command: string, more: Partial<Subject> = {}) {
    const policy = new Policy(policySchema.parse(JSON.parse(this.fill(JSON.stringify(document)))));
    return evaluate(policy, this.subject(command, more), { host: this.host, stateDir: this.stateDir, now: NOW });
  }

  judge(block: Block, command: string, more: Partial<Subject> = {}) {
    return this.judgeDocument({ agents: { main: block } }, command, more);
  }

  /** The block after "always", or "Trust this project", was pressed for each command. */
  afterAlways(block: Block, commands: string[], button: "always" | "project" = "always"): Block {
    const allowlist = [...(block.allowlist ?? [])];
    for (const command of commands) {
      const granted = [this.judge({ ...block, allowlist }, command).offer[button] ?? []].flat();
      allowlist.push(...granted.map((rule) => ({ ...rule, request: "k7m2pq" })));
    }
    return { ...block, allowlist };
  }

  /** What "always" would grant under an empty policy, in short. */
  granted(command: string, more: Partial<Subject> = {}) {
    const { always } = this.judge({}, command, more).offer;
    const text = always.map((rule) => phraseText(describeGrant(rule))).join("; ") || "nothing";
    return text
      .replace(/ \(`[^`]*`\)|, in any directory/g, "")
      .replaceAll(`${this.bin}/`, "")
      .replaceAll(this.home, "~");
  }

  remove() {
    rmSync(this.root, { recursive: true });
  }
}
