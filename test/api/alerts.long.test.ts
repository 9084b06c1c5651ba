import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { test } from "../support/fixtures.js";
import { needs } from "../support/needs.js";

const ACTIVE = 'sayso_role{role="active"}';
const EXPIRED = 'sayso_requests_settled_total{status="expired"}';
const CONNECTED = 'sayso_channel_connected{channel="slack"}';

/** An alert, a series, its values on each daemon minute by minute, and the labels of the alerts after ten minutes. */
const CASES: [string, string, string[], object[]][] = [
  ["SaysoNotOneActiveDaemon", ACTIVE, ["1x10", "0x10"], []],
  ["SaysoNotOneActiveDaemon", ACTIVE, ["0x10", "0x10"], [{}]],
  ["SaysoNotOneActiveDaemon", ACTIVE, ["1x10", "1x10"], [{}]],
  ["SaysoNotOneActiveDaemon", ACTIVE, ["1x5 stale", "0x5 stale"], [{}]],
  ["SaysoChatDisconnected", CONNECTED, ["1x10"], []],
  ["SaysoChatDisconnected", CONNECTED, ["1x5 0x5"], [{ channel: "slack", instance: "0" }]],
  ["SaysoRequestsExpired", EXPIRED, ["0x10"], []],
  ["SaysoRequestsExpired", EXPIRED, ["0x5 1x5", "0x10"], [{}]],
];

test("the documented alerts fire when they should, also with every daemon down", needs("promtool"), async ({ box }) => {
  const [, rules] = /```yaml\n(.*?)```/s.exec(readFileSync("docs/reference/metrics.md", "utf8"));
  const tests = CASES.map(([alertname, series, daemons, firing]) => ({
    interval: "1m",
    input_series: daemons.map((values, n) => ({ series: series.replace("}", `,instance="${n}"}`), values })),
    alert_rule_test: [{ eval_time: "10m", alertname, exp_alerts: firing.map((exp_labels) => ({ exp_labels })) }],
  }));
  writeFileSync(join(box.project, "rules.yml"), rules);
  writeFileSync(join(box.project, "cases.yml"), JSON.stringify({ rule_files: ["rules.yml"], tests }));
  const { status, stdout, stderr } = await box.spawn("promtool", ["test", "rules", "cases.yml"]).done;
  expect(status, stdout + stderr).toBe(0);
});
