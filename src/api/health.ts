import manifest from "../../package.json" with { type: "json" };
import type { ConfigHealth } from "../config/live-config.js";
import type { Ledger } from "../ledger/ledger.js";
import type { ChannelHealth } from "../model/channel.js";
import type { PolicyStore } from "../store/store.js";

export interface HealthParts {
  /** Default: active. */
  role?: HealthReport["role"];
  ledger: Pick<Ledger, "problem">;
  store: Pick<PolicyStore, "current" | "problem" | "refresh">;
  liveConfig?: { health(): ConfigHealth | undefined };
  channelHealth(): Record<string, ChannelHealth>;
}

/** The answer of `GET /v1/health`. */
export interface HealthReport {
  status: "ok" | "degraded";
  role: "active" | "standby";
  version: string;
  policy: { ok: boolean; error?: string };
  config?: ConfigHealth;
  ledger: { ok: boolean; error?: string; problem?: string; remedy?: string };
  channels: Record<string, ChannelHealth>;
}

export async function healthOf(parts: HealthParts): Promise<HealthReport> {
  const { role = "active", ledger, store, liveConfig, channelHealth } = parts;
  const ledgerProblem = await ledger.problem();
  // This reads the file if it has changed, which brings `store.problem` up to date.
  store.current();
  const channels = channelHealth();
  const config = liveConfig?.health();
  const connected = Object.values(channels).every(
    (each) => each.state === "connected" && !each.unreachable && !each.conflict,
  );
  return {
    status: connected && !store.problem && !ledgerProblem && !config?.error ? "ok" : "degraded",
    role,
    version: manifest.version,
    policy: { ok: !store.problem, error: store.problem?.message },
    config,
    ledger: {
      ok: !ledgerProblem,
      error: ledgerProblem?.message,
      problem: ledgerProblem?.problem,
      remedy: ledgerProblem?.remedy,
    },
    channels,
  };
}
