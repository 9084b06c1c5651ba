// The time and memory of `sayso audit verify`, as a trail grows.
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { withStorage } from "../src/cli/storage/with-storage.js";
import type { AuditEntry } from "../src/ledger/audit.js";
import { range } from "../test/support/range.js";
import { SAYSO, type Sandbox } from "../test/support/sandbox.js";
import { type Figure, inSandbox } from "./figure.js";
import { withCluster } from "./postgres.js";

const LARGEST = Number(process.env.SAYSO_BENCH_ENTRIES ?? 1_000_000);
const SIZES = [LARGEST / 100, LARGEST / 10, LARGEST].map(Math.ceil);
const PER_TRANSACTION = 10_000;

const entry = (n: number): AuditEntry => ({
  at: Date.now(),
  event: "verdict",
  outcome: "allowed",
  agent: "claude-code",
  command: `git log -n ${n}`,
  cwd: "/home/dev/project",
  purpose: "Look at the recent commits",
  why: "the rule git log * allows it",
});

function grow({ stateDir }: Sandbox, from: number, to: number) {
  return withStorage({ stateDir, configFile: join(stateDir, "config.json") }, ({ withLedger }) =>
    withLedger(async (ledger) => {
      for (let done = from; done < to; done += PER_TRANSACTION) {
        const entries = range(Math.min(PER_TRANSACTION, to - done)).map((n) => entry(done + n));
        await ledger.write(({ audit }) => audit.add(entries));
      }
    }),
  );
}

function timeVerify(box: Sandbox, size: number) {
  const reporter = join(box.root, "peak.cjs");
  writeFileSync(reporter, 'process.on("exit", () => console.error(process.resourceUsage().maxRSS))');
  // A process inherits the peak of the one that forked it, so a small shell does the forking.
  const args = ["-c", '"$@"; exit $?', "sh", process.execPath, "-r", reporter, SAYSO, "audit", "verify"];
  const start = performance.now();
  const { status, stdout, stderr } = spawnSync("sh", args, { env: box.env, encoding: "utf8" });
  const ms = performance.now() - start;
  if (status !== 0 || !stdout.includes(`: ${size.toLocaleString("en")} entries`)) throw new Error(stdout + stderr);
  return { size, ms, mb: (Number(stderr) * 1024) / 1e6 };
}

async function figuresOf(box: Sandbox, database: string): Promise<Figure[]> {
  const runs: ReturnType<typeof timeVerify>[] = [];
  for (const size of SIZES) {
    await grow(box, runs.at(-1)?.size ?? 0, size);
    runs.push(timeVerify(box, size));
  }
  const name = (size: number) => `verifying ${size.toLocaleString("en")} entries on ${database}`;
  const [, smaller, largest] = runs.map(({ size, ms }) => ({ size, value: (ms * 1000) / size }));
  return [
    ...runs.flatMap(({ size, ms, mb }) => [
      { name: name(size), unit: "s", value: ms / 1000 },
      { name: `${name(size)}: peak memory`, unit: "MB", value: mb },
    ]),
    {
      name: `${name(largest.size)}: each entry`,
      unit: "µs",
      value: largest.value,
      baseline: { name: `of ${smaller.size.toLocaleString("en")}`, value: smaller.value },
      target: { atMost: 1.5 },
    },
  ];
}

export const verify = async () => [
  ...(await inSandbox((box) => figuresOf(box.writePolicy({}), "SQLite"))),
  ...(await withCluster((cluster) =>
    inSandbox(async (box) => {
      const database = await cluster.createDatabase();
      const moved = await box.writePolicy({}).cli(["migrate", "--to", database]);
      if (moved.status !== 0) throw new Error(moved.stderr);
      return figuresOf(box.writeConfig({ database }), "PostgreSQL");
    }),
  )),
];
