import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { beginStep } from "../src/snapshots/recorder.js";
import { range } from "../test/support/range.js";
import type { Sandbox } from "../test/support/sandbox.js";
import { type Figure, inSandbox, inTurns, timeMs } from "./figure.js";

const git = (box: Sandbox, ...args: string[]) => execFileSync("git", args, { cwd: box.project, env: box.env });
const fileAt = (box: Sandbox, index: number) =>
  join(box.project, `src/part-${Math.floor(index / 500)}/module-${Math.floor(index / 10) % 50}/file-${index}.ts`);

/** A committed project with ten files of 4 KB to a directory, an ignored `.env` and some packages. */
async function makeProject(box: Sandbox, files: number) {
  for (const index of range(files)) {
    mkdirSync(join(fileAt(box, index), ".."), { recursive: true });
    writeFileSync(
      fileAt(box, index),
      range(160)
        .map((line) => `export const v${line} = ${index};\n`)
        .join(""),
    );
  }
  mkdirSync(join(box.project, "node_modules/left-pad"), { recursive: true });
  writeFileSync(join(box.project, ".gitignore"), "node_modules\n.env\n");
  writeFileSync(join(box.project, ".env"), "PORT=3000\n");
  git(box, "init", "-q");
  git(box, "add", "-A");
  git(box, "-c", "user.name=a", "-c", "user.email=a@example.com", "-c", "gc.auto=0", "commit", "-qm", "first");
  // Git reads a file again for as long as it is no older than the index, to the second.
  await sleep(1100);
  git(box, "status");
}

const measure = (files: number) =>
  inSandbox(async (box): Promise<Figure[]> => {
    await makeProject(box, files);
    const snapshot = () =>
      timeMs(async () => {
        const { id, notice } = await beginStep(box.stateDir, {
          label: "npm test",
          changes: { projects: [box.project] },
        });
        if (!id) throw new Error(notice);
      });
    const status = () => timeMs(() => git(box, "status"));
    const first = await snapshot();
    const [unchanged, plain] = await inTurns(21, snapshot, status);
    const afterChange = (round: number) => {
      for (const index of range(10)) writeFileSync(fileAt(box, index * 100), `// ${round}\n`);
      return snapshot();
    };
    const [changed, plainChanged] = await inTurns(11, afterChange, status);
    const size = `${files.toLocaleString("en")} files`;
    const beside = (value: number) => ({ unit: "ms", baseline: { name: "git status", value } });
    return [
      { name: `a snapshot of ${size}, unchanged`, value: unchanged, ...beside(plain), target: { atMost: 3 } },
      { name: `a snapshot of ${size}, 10 changed`, value: changed, ...beside(plainChanged) },
      { name: `the first snapshot of ${size}`, value: first, ...beside(plain) },
    ];
  });

export const snapshots = async () => [...(await measure(5000)), ...(await measure(50_000))];
