import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { analyse } from "../../src/shell/analyse.js";
import { Budget } from "../../src/shell/budget.js";
import { Disk } from "../../src/shell/disk.js";
import { localHost } from "../../src/shell/local-host.js";

/** They record their arguments and do nothing; `f` fails. */
const STAND_INS = ["a", "b", "c", "f"];
/** They record their name and then are the real thing. */
const WRITERS = "cat tee touch mkdir rm cp mv sed sort chmod xargs find".split(" ");
const SEEN_THROUGH = "env nice timeout bash sh head uniq".split(" ");

function which(name: string) {
  const found = ["/usr/bin", "/bin"].map((directory) => join(directory, name)).find(fs.existsSync);
  return found ?? "/usr/bin/false";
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

/** Runs commands under real bash in a scratch tree, and compares what happened with their analysis. */
export class RealBash {
  private readonly root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "sayso-bash-")));
  private readonly bin = join(this.root, "bin");
  private readonly log = join(this.root, "log");
  private readonly world = join(this.root, "world");
  // Deep enough that no generated run of `..` leaves the scratch tree.
  private readonly home = join(this.world, ..."123456789abcdef");
  private readonly cwd = join(this.home, "project");
  private dirty = true;
  /** How many commands were not opaque, and so were run. */
  compared = 0;

  constructor() {
    fs.mkdirSync(this.bin);
    for (const name of [...STAND_INS, ...WRITERS, ...SEEN_THROUGH]) {
      const standIn = STAND_INS.includes(name);
      const record = `printf '%s\\0' ${name} ${standIn ? '"$@"' : ""} > ${this.log}/$$-${name}`;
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
    fs.symlinkSync("../away/deep", join(this.cwd, "l"));
    fs.symlinkSync("../away/t", join(this.cwd, "m"));
    fs.symlinkSync("../away/none", join(this.cwd, "n"));
  }

  /** What bash ran or wrote that the analysis had not listed. An opaque command is not run. */
  unlisted(command: string): string[] {
    if (this.dirty) this.reset();
    this.dirty = false;
    const disk = new Disk({ ...localHost, home: this.home }, new Budget());
    const { effects } = analyse({ command, cwd: this.cwd, path: this.bin }, disk);
    const runs = effects.filter((effect) => effect.kind === "run");
    const writes = effects.filter((effect) => effect.kind === "write").map((effect) => effect.path);
    if (effects.some((effect) => effect.kind === "opaque")) return [];
    if (writes.some((path) => !path.startsWith(this.world))) return [];

    this.compared++;
    fs.rmSync(this.log, { recursive: true, force: true });
    fs.mkdirSync(this.log);
    const before = snapshot(this.world);
    const env = { PATH: this.bin, HOME: this.home };
    // Reading its output to the end waits for whatever it left in the background too.
    spawnSync(which("bash"), ["--norc", "-c", "--", command], {
      cwd: this.cwd,
      env,
      stdio: ["ignore", "pipe", "pipe"],
      timeout: 5000,
    });
    const after = snapshot(this.world);

    const changed = [...new Set([...before.keys(), ...after.keys()])].filter(
      (path) => before.get(path) !== after.get(path),
    );
    this.dirty = changed.length > 0;
    const isParent = (path: string) =>
      after.get(path) === "directory" && writes.some((one) => one.startsWith(`${path}/`));
    const calls = fs
      .readdirSync(this.log)
      .map((file) => fs.readFileSync(join(this.log, file), "utf8").split("\0").slice(0, -1));
    const isListed = ([name = "", ...args]: string[]) =>
      runs.some((run) => {
        const sameArgs = JSON.stringify(run.args.map((arg) => arg.text)) === JSON.stringify(args);
        return run.name === name && (sameArgs || WRITERS.includes(name) || run.args.some((arg) => arg.unknown));
      });
    return [
      ...calls
        .filter((call) => call.length > 0 && !SEEN_THROUGH.includes(call[0] ?? "") && !isListed(call))
        .map((call) => `ran ${JSON.stringify(call)}`),
      ...changed.filter((path) => !writes.includes(path) && !isParent(path)).map((path) => `wrote ${path}`),
    ];
  }

  remove() {
    fs.rmSync(this.root, { recursive: true });
  }
}
