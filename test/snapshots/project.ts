import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { onTestFinished } from "vitest";
import { allSteps } from "../../src/snapshots/prune.js";
import { beginStep, noteSteps, type StepStart } from "../../src/snapshots/recorder.js";
import { openSteps } from "../../src/snapshots/standing.js";
import { ProjectStore } from "../../src/snapshots/store.js";
import { Undoing } from "../../src/snapshots/undoing.js";
import { Sandbox } from "../support/sandbox.js";

const AUTHOR = {
  GIT_AUTHOR_NAME: "a",
  GIT_AUTHOR_EMAIL: "a@example.com",
  GIT_COMMITTER_NAME: "a",
  GIT_COMMITTER_EMAIL: "a@example.com",
};

/** Every path with its type, mode and content, read without the code under test. */
export function picture(root: string, path = ""): Record<string, string> {
  const file = Buffer.concat([Buffer.from(root), Buffer.from(path, "latin1")]);
  const stats = lstatSync(file);
  const content = stats.isFile()
    ? hash("sha1", readFileSync(file))
    : stats.isSymbolicLink()
      ? readlinkSync(file, "latin1")
      : "";
  const names = stats.isDirectory() ? readdirSync(file, "latin1") : [];
  return Object.assign(
    { [path]: `${stats.mode.toString(8)} ${content}` },
    ...names.map((name) => picture(root, `${path}/${name}`)),
  );
}

/** A sandbox in which the test plays the requester, so that no daemon is needed. */
export class SnapshotBox extends Sandbox {
  private calls = 0;

  constructor() {
    super();
    mkdirSync(this.stateDir, { mode: 0o700 });
  }

  sh(script: string, cwd = this.project) {
    return execFileSync("bash", ["-ec", script], {
      cwd,
      env: { ...this.env, ...AUTHOR },
      encoding: "utf8",
      stdio: "pipe",
    });
  }

  async begin(label: string, start: Partial<StepStart> = {}) {
    const owner = { agent: "main", session: start.session, call: `call-${this.calls++}` };
    const taken = await beginStep(this.stateDir, { ...owner, label, changes: { projects: [this.project] }, ...start });
    return { ...taken, end: () => noteSteps(this.stateDir, openSteps(this.stateDir, owner), "ended") };
  }

  /** Runs an agent's command between two snapshots. */
  async command(script: string, root = this.project) {
    const step = await this.begin(script, { changes: { projects: [root] } });
    this.sh(script, root);
    await step.end();
    return step;
  }

  steps(root = this.project) {
    return [...allSteps(this.stateDir).values()].flat().filter((step) => step.root === root);
  }

  get store() {
    return new ProjectStore(this.stateDir, this.project);
  }

  /** What `sayso undo ID` does, without its process. */
  async undo(id?: string, { root = this.project, ...choices }: { root?: string; force?: boolean; all?: boolean } = {}) {
    const steps = this.steps(root);
    const step = steps.findLast((one) => id === undefined || one.id === id);
    if (!step) throw new Error(`there is no step ${id}`);
    const undoing = new Undoing(this.stateDir, root, steps);
    const plan = await undoing.plan(step, { paths: [""], ...choices });
    const done = await undoing.apply(step, plan.changes);
    return { id: done.id, left: Object.fromEntries([...plan.left, ...done.failures]) };
  }
}

export function snapshotBox(setUp = "") {
  const box = new SnapshotBox();
  onTestFinished(() => box.close());
  if (setUp) box.sh(setUp);
  return box;
}
