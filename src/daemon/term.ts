// Wires together all that only the active daemon has. On SQLite a daemon has one term; on PostgreSQL it has a new one
// each time that it is elected. So whatever is started here must end in `stop`.
import { dirname, resolve } from "node:path";
import { loadCourierPrograms } from "../../adapters/agents/agent-list.js";
import { openChannel, type PlatformName } from "../../adapters/chat/platforms.js";
import type { HubParts } from "../api/hub/hub-api.js";
import { Shares } from "../api/hub/shares.js";
import type { OperatorParts } from "../api/operator.js";
import { Approvals } from "../approvals/approvals.js";
import { DAY } from "../base/duration.js";
import { messageOf } from "../base/error.js";
import { localHost } from "../base/local-host.js";
import { Delivery } from "../chat/delivery.js";
import type { LateEdits } from "../chat/late-edits.js";
import { Routing } from "../config/routing.js";
import { HostJudge } from "../judge/judge.js";
import type { AuditBuffer } from "../ledger/audit-buffer.js";
import type { Ledger } from "../ledger/ledger.js";
import { Enrolment } from "../machines/enrolment.js";
import type { Channel } from "../model/channel.js";
import { Courier } from "../sessions/courier/courier.js";
import { localSource } from "../sessions/courier/local-source.js";
import { type CourierSocket, listenAsCourier } from "../sessions/courier/socket.js";
import { DeliveryLoop } from "../sessions/delivery-loop.js";
import { Errands } from "../sessions/errands.js";
import { SessionListing } from "../sessions/listing.js";
import { RemoteContinuations } from "../sessions/remote-continuations.js";
import { Replies } from "../sessions/replies.js";
import { Sessions } from "../sessions/reports.js";
import { LedgerSource } from "../sessions/sources/ledger.js";
import { Steering } from "../sessions/steering.js";
import { commandSetting } from "../sessions/waking/command.js";
import type { PolicyStore } from "../store/store.js";
import { DailyHash } from "./daily-hash.js";
import type { DaemonOptions } from "./options.js";
import { repeat } from "./repeat.js";
import { Roster } from "./roster.js";

export interface Term {
  /** What the APIs need. */
  parts: OperatorParts & Omit<HubParts, "onKnown">;
  /** The listener is told when a request or a rule may have changed. */
  onChange(listener: () => void): void;
  /** Connects the chats in the background, and starts what the passing of time calls for. */
  begin(): Promise<void>;
  stop(): Promise<void>;
}

interface TermStorage {
  ledger: Ledger;
  store: PolicyStore;
  auditBuffer: AuditBuffer;
  lateEdits?: LateEdits;
}

/** Resolves once its parts can answer requests. */
export async function prepareTerm(
  options: DaemonOptions,
  { ledger, store, auditBuffer, lateEdits }: TermStorage,
): Promise<Term> {
  const {
    stateDir,
    configFile,
    config,
    log,
    terminal,
    metrics,
    now = Date.now,
    uptime = () => performance.now(),
  } = options;
  const roster = await Roster.open(options, ledger);
  const routing = new Routing(roster.current(), terminal ? [terminal.route] : [], roster);
  const programs = new Map(Object.entries(config.programs ?? {}));
  const shares = new Shares(() => routing.maxPendingOnMachine());
  const charge = (machine: string, ms: number): void => shares.of(machine).charge(ms);
  const baseFile = store.current().policy.base?.file;
  const keyFile = config.hub?.key && resolve(dirname(configFile), config.hub.key);
  const judge = new HostJudge({ host: localHost, stateDir, configFile, baseFile, keyFile, programs }, charge);
  const retentionMs = config.audit?.retention ?? 90 * DAY;
  const approvals = new Approvals({ ledger, auditBuffer, store, judge, routing, log, now }, { retentionMs, uptime });
  await approvals.start();
  const replies = new Replies({ approvals, ledger, routing, now });
  await replies.start();
  const { holds } = approvals;
  const sessions = new Sessions({ ledger, holds, replies, routing, log, now });
  await sessions.start();
  const listing = new SessionListing({ ledger, holds, replies, activity: sessions.activity, now });
  const errands = new Errands({ approvals, replies, ledger, now });
  const steering = new Steering({ approvals, replies, errands, listing, ledger, routing });
  const enrolment = new Enrolment({ ledger, store, routing, now });

  const channels = new Map<string, Channel>(terminal ? [[terminal.route.channel, terminal]] : []);
  for (const name of Object.keys(config.channels ?? {}) as PlatformName[]) {
    channels.set(name, await openChannel(name, config.channels ?? {}));
  }
  const delivery = new Delivery(
    { approvals, steering, enrolment, ledger, auditBuffer, store, routing, log, now, metrics, lateEdits },
    channels,
  );
  const channelHealth = (): ReturnType<Delivery["health"]> => delivery.health();
  metrics?.watch({ ledger, channelHealth });

  const resumerParts = { approvals, ledger, routing, log, now };
  const [setting, warn] = [commandSetting(config, stateDir), (text: string): void => log.warn(text)];
  const resumer = new DeliveryLoop(new LedgerSource(resumerParts, stateDir), {
    setting,
    warn,
    onError: ({ id }, error) => log.error(`continuation of ${id}: ${messageOf(error)}`),
  });
  const remoteContinuations = new RemoteContinuations(resumerParts);
  const source = localSource({ errands, replies, sessions, resumer, ledger, routing, setting });
  const courier = new Courier({ stateDir, configFile, source, programs: await loadCourierPrograms(), warn });
  let courierSocket: CourierSocket | undefined;
  const dailyHash = new DailyHash({ ledger, routing, now });
  const ticks = [
    () => approvals.tick(),
    () => roster.save(),
    () => dailyHash.tick(),
    () => replies.tick(),
    () => sessions.tick(),
    () => resumer.tick(),
    async () => courier.tick(await errands.listFor(undefined)),
    () => remoteContinuations.tick(),
    async () => delivery.wake(),
    () => delivery.watchForOutages(),
  ];
  const stopping = new AbortController();

  return {
    parts: {
      approvals,
      sessions,
      replies,
      errands,
      steering,
      enrolment,
      remoteContinuations,
      ledger,
      auditBuffer,
      store,
      judge,
      shares,
      log,
      now,
      channelHealth,
      routing,
      roster,
      liveConfig: roster,
    },
    onChange: (listener) => approvals.on("change", listener),
    async begin() {
      courierSocket = await listenAsCourier(stateDir, "courier.sock", courier.mods);
      await delivery.start();
      approvals.on("change", () => delivery.wake());
      for (const tick of ticks) void repeat(tick, log, stopping.signal);
    },
    async stop() {
      stopping.abort();
      metrics?.watch(undefined);
      remoteContinuations.stop();
      errands.stop();
      courierSocket?.close();
      await approvals.stop();
      await delivery.stop();
      // An edit that was saved just before the stop must hold for the daemon that takes over.
      roster.current();
      await roster.save().catch((error: unknown) => log.error(messageOf(error)));
    },
  };
}
