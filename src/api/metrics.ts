// Prometheus metrics. Every label comes from a fixed list, so nothing that a requester wrote is among them.
import { once } from "node:events";
import { createServer } from "node:http";
import type { Logger } from "pino";
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import { SECOND } from "../base/duration.js";
import { messageOf, SaysoError } from "../base/error.js";
import { addressText, type ListenAddress } from "../config/address.js";
import type { AuditEntry } from "../ledger/audit.js";
import type { Ledger } from "../ledger/ledger.js";
import { CHANNEL_FAULTS, type ChannelFault, type ChannelHealth } from "../model/channel.js";
import { STATUSES } from "../model/request.js";

const VERDICTS: Partial<Record<AuditEntry["outcome"], string>> = {
  allowed: "allow",
  asked: "ask",
  observed: "observe",
  denied: "deny",
};
const USUAL_ADDRESS = { host: "127.0.0.1", port: 9298 };
const ANSWER_SECONDS = [5, 15, 30, 60, 120, 300, 600, 1800, 3600, 14_400, 86_400];

/** What only an active daemon has. */
interface Active {
  ledger: Pick<Ledger, "read" | "onAudited">;
  channelHealth(): Record<string, ChannelHealth>;
}

export class Metrics {
  private readonly registry = new Registry();
  private readonly verdicts = this.counter("verdicts_total", "Verdicts of the policy", "verdict");
  private readonly settled = this.counter("requests_settled_total", "Requests that are no longer pending", "status");
  private readonly failures = this.counter("delivery_failures_total", "Failed calls to a chat", "channel", "fault");
  private readonly unresumed = this.counter("resume_failures_total", "Sessions that could not be resumed");
  private readonly refused = this.counter("machine_refusals_total", "Refused tokens, as the audit trail has them");
  private readonly role = this.gauge("role", "1 for the role that this daemon has", "role");
  private readonly pending = this.gauge("pending_requests", "Requests that wait for a decision");
  private readonly connected = this.gauge("channel_connected", "1 while a channel is connected", "channel");
  private readonly answerTime = new Histogram({
    name: "sayso_answer_seconds",
    help: "From a request to a person's decision on it",
    buckets: ANSWER_SECONDS,
    registers: [this.registry],
  });
  private readonly server = createServer(async (request, response) => {
    if (request.url?.split("?")[0] !== "/metrics") return response.writeHead(404).end();
    return response.writeHead(200, { "content-type": this.registry.contentType }).end(await this.read());
  });
  private active: Active | undefined;

  constructor(channels: string[]) {
    collectDefaultMetrics({ register: this.registry });
    // A rate needs its series to exist before the first event.
    for (const verdict of Object.values(VERDICTS)) this.verdicts.inc({ verdict }, 0);
    for (const status of STATUSES) if (status !== "pending") this.settled.inc({ status }, 0);
    for (const channel of channels) for (const fault of CHANNEL_FAULTS) this.failures.inc({ channel, fault }, 0);
  }

  /** Call it when the daemon becomes active, and with undefined when it ceases to be. */
  watch(active: Active | undefined): void {
    this.active = active;
    active?.ledger.onAudited((entry) => this.count(entry, active));
  }

  countFailure(channel: string, fault: ChannelFault): void {
    this.failures.inc({ channel, fault });
  }

  /** Serves `GET /metrics`, and resolves with its URL. */
  async listen(address: ListenAddress): Promise<string> {
    await once(this.server.listen(address), "listening").catch((error: unknown) => {
      throw new SaysoError("config_port", `metrics: ${messageOf(error)}`);
    });
    return `http://${addressText(address.host, this.server)}/metrics`;
  }

  close(): void {
    this.server.close();
  }

  private async read(): Promise<string> {
    const { active } = this;
    // A count that cannot be had is NaN, since 0 would say that nothing waits.
    const pending = await active?.ledger.read.requests.countPending().catch(() => undefined);
    this.pending.set(pending ?? Number.NaN);
    this.role.set({ role: "active" }, active ? 1 : 0);
    this.role.set({ role: "standby" }, active ? 0 : 1);
    this.connected.reset();
    for (const [channel, { state }] of Object.entries(active?.channelHealth() ?? {})) {
      this.connected.set({ channel }, state === "connected" ? 1 : 0);
    }
    return this.registry.metrics();
  }

  private count({ event, outcome, at, request, who }: AuditEntry, { ledger }: Active): void {
    if (event === "verdict") this.verdicts.inc({ verdict: VERDICTS[outcome] });
    if (event === "continuation" && outcome === "failed") this.unresumed.inc();
    if (event === "machine" && outcome === "refused") this.refused.inc();
    if (event !== "decision") return;
    this.settled.inc({ status: outcome });
    if (who === undefined || request === undefined) return;
    ledger.read.requests
      .get(request)
      .then((found) => found && this.answerTime.observe(Math.max(0, at - found.createdAt) / SECOND))
      .catch(() => undefined);
  }

  private counter(name: string, help: string, ...labelNames: string[]): Counter {
    return new Counter({ name: `sayso_${name}`, help, labelNames, registers: [this.registry] });
  }

  private gauge(name: string, help: string, ...labelNames: string[]): Gauge {
    return new Gauge({ name: `sayso_${name}`, help, labelNames, registers: [this.registry] });
  }
}

export async function serveMetrics(
  config: true | { listen: ListenAddress },
  channels: string[],
  log: Logger,
): Promise<Metrics> {
  const metrics = new Metrics(channels);
  log.info(`serving metrics at ${await metrics.listen(config === true ? USUAL_ADDRESS : config.listen)}`);
  return metrics;
}
