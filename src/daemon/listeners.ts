// What lasts as long as the process: the sockets, the hub's port and the console. What answers on them can change.

import { dirname } from "node:path";
import type { WebConsole } from "../../adapters/web/console.js";
import { addAgentRoutes } from "../api/agent.js";
import { type Api, newApi } from "../api/http.js";
import type { Issuers } from "../api/hub/issuers.js";
import type { HubListener } from "../api/hub/listener.js";
import { operatorApi } from "../api/operator.js";
import { type Listener, listenOnSocket } from "../api/socket.js";
import { type StandbyParts, standbyApi } from "../api/standby.js";
import { localOperator } from "../approvals/operator.js";
import type { IssuerConfig } from "../config/issuers.js";
import type { HeldFile } from "../files/held-file.js";
import type { DaemonOptions } from "./options.js";
import type { Term } from "./term.js";

export interface Listeners {
  web?: WebConsole;
  /** Starts to listen. Call `serve` or `standBy` first. */
  open(): Promise<HeldFile[]>;
  serve(term: Term): void;
  standBy(parts: StandbyParts): void;
  /** Takes no more connections. */
  close(): void;
  closeAllConnections(): void;
}

type Apis = Partial<Record<"agent" | "operator" | "hub" | "web", Api>>;

async function loadIssuers(entries: IssuerConfig[]): Promise<Issuers> {
  const { send } = await import("../../adapters/chat/network.js");
  return new (await import("../api/hub/issuers.js")).Issuers(entries, send);
}

export async function prepareListeners({ stateDir, configFile, config, log }: DaemonOptions): Promise<Listeners> {
  // What is opt-in is loaded only where the config asks for it.
  const webCode = config.web ? await import("../../adapters/web/console.js") : undefined;
  const hubCode = config.hub && {
    ...(await import("../api/hub/hub-api.js")),
    ...(await import("../api/hub/listener.js")),
    ...(await import("../api/hub/strangers.js")),
  };
  const issuers = config.hub?.issuers?.length ? await loadIssuers(config.hub.issuers) : undefined;
  const strangers = hubCode && new hubCode.Strangers();
  const servers: (Listener | HubListener)[] = [];
  let apis: Apis = {};
  const current = (name: keyof Apis): Pick<Api, "fetch"> => ({
    fetch: (request, env) => apis[name]?.fetch(request, env) ?? new Response(null, { status: 503 }),
  });

  const listeners: Listeners = {
    async open() {
      const port = typeof config.web === "object" ? config.web.port : undefined;
      listeners.web = await webCode?.startConsole(current("web"), log, stateDir, port);
      if (config.hub && hubCode && strangers) {
        const setting = { config: config.hub, directory: dirname(configFile), strangers, log };
        const hub = await hubCode.listenAsHub(current("hub"), setting);
        servers.push(hub);
        log.info(`serving other machines at ${hub.url}`);
      }
      // The agents' socket comes last, so that its health route means that everything answers.
      const sockets = [
        await listenOnSocket(stateDir, "operator.sock", current("operator")),
        await listenOnSocket(stateDir, "agent.sock", current("agent")),
      ];
      servers.push(...sockets);
      return sockets.map(({ socket }) => socket);
    },
    serve({ parts, onChange }) {
      apis = {
        agent: addAgentRoutes(newApi(parts), parts),
        operator: operatorApi(parts, localOperator("operator")),
        hub: hubCode?.hubApi({ ...parts, issuers, onKnown: (socket) => strangers?.remove(socket) }),
        web: webCode?.consoleApi(parts),
      };
      onChange(() => listeners.web?.announceChange());
    },
    standBy(parts) {
      const api = standbyApi(parts);
      apis = { agent: api, operator: api, hub: hubCode?.standbyHubApi({ ...parts, issuers }), web: api };
    },
    close() {
      for (const server of servers) server.close();
    },
    closeAllConnections() {
      listeners.web?.stop();
      for (const server of servers) server.closeAllConnections();
    },
  };
  return listeners;
}
