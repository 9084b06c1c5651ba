// Every speed and memory figure, each beside its baseline. Usage: overhead [NAME...]
import { cpus, totalmem } from "node:os";
import { throughput } from "./allowed.js";
import { confine } from "./confine.js";
import { batching, grants, latency, scale } from "./decisions.js";
import { verify } from "./evidence.js";
import type { Figure } from "./figure.js";
import { fleet } from "./fleet.js";
import { floods } from "./floods.js";
import { memory } from "./memory.js";
import { postgres, takeover } from "./postgres.js";
import { hook, start } from "./processes.js";
import { snapshots } from "./snapshots.js";
import { verdicts } from "./verdicts.js";

const BENCHMARKS: Record<string, () => Promise<Figure[]>> = {
  hook,
  confine,
  snapshots,
  throughput,
  verdicts,
  batching,
  latency,
  scale,
  grants,
  start,
  memory,
  fleet,
  floods,
  takeover,
  postgres,
  verify,
};

const round = (value: number) => Number(value.toPrecision(3)).toLocaleString("en", { maximumFractionDigits: 3 });

function row({ name, unit, value, baseline, target }: Figure) {
  const score = baseline ? value / baseline.value : value;
  const goal = target ? `≤ ${target.atMost}${score <= target.atMost ? "" : ", **missed**"}` : "";
  const compared = baseline ? [`${round(baseline.value)} (${baseline.name})`, round(score)] : ["", ""];
  return `| ${[name, `${round(value)} ${unit}`, ...compared, goal].join(" | ")} |`;
}

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS);
if (!chosen.every((name) => name in BENCHMARKS)) {
  console.error(`The benchmarks are: ${Object.keys(BENCHMARKS).join(", ")}`);
  process.exit(64);
}
console.log(
  `${cpus().length} x ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}\n`,
);
console.log("| figure | measured | baseline | ratio | target |\n| --- | --- | --- | --- | --- |");
for (const name of chosen) for (const figure of await BENCHMARKS[name]()) console.log(row(figure));
