import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { localHost } from "../../src/base/local-host.js";
import { evaluate } from "../../src/judge/evaluate.js";
import type { Rule } from "../../src/model/rule.js";
import { Budget } from "../../src/paths/budget.js";
import { Disk, isWithin } from "../../src/paths/disk.js";
import { escapeGlob } from "../../src/paths/glob.js";
import { Policy } from "../../src/policy/policy.js";
import { analyse } from "../../src/shell/analyse.js";
import type { Effect } from "../../src/shell/effect.js";

/** They record their arguments and do nothing; `f` fails. */
const STAND_INS = ["a", "b", "c", "f"];
/** They record their name and then are the real thing. */
const WRITERS = "tee touch mkdir rm cp mv sed sort chmod xargs find ln".split(" ");
/** zsh runs `cat` for a redirect that has no command. */
const SEEN_THROUGH = "cat env nice timeout bash sh zsh head uniq".split(" ");

/** It only ends a hung command. */
const HUNG_MS = 30_000;
/** Only a loop that never ends prints this much, as when zsh has lost its PATH and complains in every round. */
const ENDLESS_OUTPUT_BYTES = 16 * 1024;

function which(name: string) {
  return ["/usr/bin", "/bin"].map((directory) => join(directory, name)).find(fs.existsSync) ?? "/usr/bin/false";
}

function snapshot(directory: string, files = new Map<string, string>()) {
  for (const name of fs.readdirSync(directory)) {
    const path = join(directory, name);
    const stats = fs.lstatSync(path);
    files.set(path, stats.isDirectory() ? "directory" : `${stats.ino} ${stats.mode} ${stats.mtimeMs} ${stats.size}`);
    if (stats.isDirectory()) snapshot(path, files);
  }
  return files;
}

function isListed([name = "", place, variable, ...args]: string[], effects: Effect[]) {
  return effects.some((run) => {
    if (run.kind !== "run" || run.name !== name || (place === "venv" && !run.path?.includes("/venv/"))) return false;
    const listed = run.env.get("V");
    if (variable !== "unset" && !listed?.unknown && listed?.text !== variable) return false;
    const sameArgs = JSON.stringify(run.args.map((arg) => arg.text)) === JSON.stringify(args);
    return sameArgs || WRITERS.includes(name) || run.args.some((arg) => arg.unknown);
  });
}

/** Runs commands under a real shell in a scratch tree, and compares what happened with their analysis. */
export class RealShell {
  private readonly root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "sayso-bash-")));
  private readonly bin = join(this.root, "bin");
  private readonly log = join(this.root, "log");
  private readonly world = join(this.root, "world");
  // Deep enough that no generated run of `..` leaves the scratch tree.
  private readonly home = join(this.world, ..."0123456789abcdefghijklmnopqrstuv");
  private readonly cwd = join(this.home, "project");
  private dirty = true;
  /** How many commands had no opaque part. */
  understood = 0;

  constructor(private readonly shell: "bash" | "zsh") {
    fs.mkdirSync(this.bin);
    for (const name of [...STAND_INS, ...WRITERS, ...SEEN_THROUGH]) {
      const standIn = STAND_INS.includes(name);
      const record = `printf '%s\\0' ${name} path "\${V-unset}" ${standIn ? '"$@"' : ""} > ${this.log}/$$-${name}`;
      const then = standIn ? `exit ${name === "f" ? 1 : 0}` : `exec ${which(name)} "$@"`;
      fs.writeFileSync(join(this.bin, name), `#!/bin/sh\n${record}\n${then}\n`, { mode: 0o755 });
    }
  }

  private reset() {
    fs.rmSync(this.world, { recursive: true, force: true });
    for (const file of ["x", "y", "d/x", "d/e/x", ".h", "-i", "../away/deep/x", "../away/t"]) {
      fs.mkdirSync(dirname(join(this.cwd, file)), { recursive: true });
      fs.writeFileSync(join(this.cwd, file), "b\n");
      fs.utimesSync(join(this.cwd, file), 1, 1);
    }
    // The environment has an `a` of its own.
    const venv = join(this.cwd, "venv/bin");
    fs.mkdirSync(venv, { recursive: true });
    fs.writeFileSync(join(venv, "activate"), `PATH=${venv}:$PATH\n`);
    fs.writeFileSync(join(venv, "a"), fs.readFileSync(join(this.bin, "a"), "utf8").replace(" path ", " venv "), {
      mode: 0o755,
    });
    fs.symlinkSync("../away/deep", join(this.cwd, "l"));
    fs.symlinkSync("../away/t", join(this.cwd, "m"));
    fs.symlinkSync("../away/none", join(this.cwd, "n"));
  }

  /** What the shell ran or wrote that the analysis had neither listed nor marked as unknown. */
  unlisted(command: string): string[] {
    if (this.dirty) this.reset();
    const host = { ...localHost, home: this.home, scratch: [] };
    const subject = { command, cwd: this.cwd, path: this.bin, agent: "main", kind: "interactive" as const };
    const { effects } = analyse(subject, new Disk(host, new Budget(Number.POSITIVE_INFINITY)));
    const writes = effects.filter((effect) => effect.kind === "write");
    if (writes.some(({ path }) => !path.startsWith(this.world))) return [];

    const { calls, changed, made } = this.run(command);
    const written = changed.filter(
      (path) => !made.includes(path) || !changed.some((one) => one.startsWith(`${path}/`)),
    );
    if (!effects.some((effect) => effect.kind === "opaque")) {
      this.understood++;
      const unlisted = [
        ...calls.filter((call) => !isListed(call, effects)).map((call) => `ran ${JSON.stringify(call)}`),
        ...written
          .filter((path) => !writes.some((write) => (write.spread ? isWithin(path, write.path) : path === write.path)))
          .map((path) => `wrote ${path}`),
      ];
      if (unlisted.length > 0) return unlisted;
    }
    // Of an opaque command, less is known. But for any command, a deny rule on anything that it did must have stopped it.
    if (this.dirty) this.reset();
    const slipsPast = (rule: Rule) => {
      const policy = new Policy({ agents: { main: { security: "full", denylist: [rule] } } });
      return evaluate(policy, subject, { host, stateDir: join(this.root, "state"), now: 0 }).verdict === "allow";
    };
    return [
      ...calls.filter(([pattern]) => slipsPast({ pattern })).map((call) => `ran ${JSON.stringify(call)} unseen`),
      ...written
        .filter((path) => slipsPast({ writes: escapeGlob(path), request: "real" }))
        .map((path) => `wrote ${path} unseen`),
    ];
  }

  private run(command: string) {
    fs.rmSync(this.log, { recursive: true, force: true });
    fs.mkdirSync(this.log);
    const before = snapshot(this.world);
    // Reading its output to the end waits for whatever it left in the background too.
    const { error } = spawnSync(which(this.shell), [this.shell === "bash" ? "--norc" : "-f", "-c", "--", command], {
      cwd: this.cwd,
      env: { PATH: this.bin, HOME: this.home, TMPPREFIX: join(this.root, "zsh"), UP: "..", OPTION: "-i" },
      stdio: ["ignore", "pipe", "pipe"],
      timeout: HUNG_MS,
      maxBuffer: ENDLESS_OUTPUT_BYTES,
    });
    // A command that was cut short has not shown all that it does, unless it was only going round a loop.
    if (error && error.code !== "ENOBUFS")
      throw new Error(`${this.shell} did not finish ${JSON.stringify(command)}`, { cause: error });
    const after = snapshot(this.world);
    const changed = [...new Set([...before.keys(), ...after.keys()])].filter(
      (path) => before.get(path) !== after.get(path),
    );
    this.dirty = changed.length > 0;
    const calls = fs
      .readdirSync(this.log)
      .map((file) => fs.readFileSync(join(this.log, file), "utf8").split("\0").slice(0, -1))
      .filter(([name]) => name !== undefined && !SEEN_THROUGH.includes(name));
    return { calls, changed, made: changed.filter((path) => after.get(path) === "directory") };
  }

  remove() {
    fs.rmSync(this.root, { recursive: true });
  }
}
