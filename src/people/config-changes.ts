// What a config says about people and routing, as sentences, so that any change to it can be audited.

import { formatDuration } from "../base/duration.js";
import { maskText } from "../base/secrets.js";
import { type ConfigInForce, Routing, type RoutingScope } from "../config/routing.js";
import { routeName } from "../config/schema.js";
import type { ConfigStatement, Right } from "../model/rights.js";

/** Only what is named here is read, so a token or a webhook's secret cannot reach the trail. */
export function statementsOf(config: ConfigInForce): ConfigStatement[] {
  const routing = new Routing(config);
  const usual = routingTexts(routing);
  const hashes = routing.hashAddresses().map(({ channel, target }) => `the daily hash goes to ${channel} ${target.id}`);
  const ofAgents = routing.agentNames().flatMap((agent) => {
    const own = routingTexts(routing, agent);
    const inherited = agent === "*" ? usual : routingTexts(routing, "*");
    if (own.join() === inherited.join() && !config.agents?.[agent]?.channels) return [];
    const texts = own.length > 0 ? own : ["cards go to no chat"];
    return texts.map((why): ConfigStatement => ({ event: "routing", agent, why }));
  });
  return [
    ...peopleTexts(config, routing).map((why): ConfigStatement => ({ event: "people", why })),
    ...[...usual, ...machineRouteTexts(routing), ...hashes].map((why): ConfigStatement => ({ event: "routing", why })),
    ...ofAgents,
  ].map((statement) => ({ ...statement, why: maskText(statement.why) }));
}

function peopleTexts({ owner, hub }: ConfigInForce, routing: Routing): string[] {
  const texts = routing.people.rights.map(rightText);
  if (owner) texts.push(`${owner} owns the daemon's own machine`);
  if (hub?.keyboard) texts.push("whoever is at an agent's keyboard may decide");
  for (const { name } of routing.enrollers()) texts.push(`${name} may take on a machine by its code`);
  for (const { url, machine, audience, match, agents } of hub?.issuers ?? []) {
    const { origin, pathname } = new URL(url);
    const terms = JSON.stringify({ audience, match, agents });
    texts.push(`CI runs of ${origin}${pathname.replace(/\/$/, "")} may ask as the machine ${machine}, with ${terms}`);
  }
  return texts;
}

function machineRouteTexts(routing: Routing): string[] {
  const routes = routing.machineRoutes();
  const texts = routes.flatMap((route) =>
    routingTexts(routing, route).map((text) => `for ${routeName(route)}, ${text}`),
  );
  // The first that fits wins, so a new order alone can change who decides.
  return routes.length > 0 ? [...texts, `the routes are, in order: ${routes.map(routeName).join(", ")}`] : [];
}

function rightText(right: Right): string {
  if (right[0] === "person") return `the person ${right[1]}`;
  return right[0] === "member"
    ? `${right[1]} is in the group ${right[2]}`
    : `${right[1]} has the ${right[2]} account ${right[3]}`;
}

function routingTexts(routing: Routing, scope?: RoutingScope): string[] {
  const texts = routing.routes(scope).flatMap(({ channel, approvers, targets }) => {
    const named = (id: string): string => {
      const person = routing.people.holderOf(channel, id);
      return person ? `${person.name} (${channel} ${id})` : `${channel} ${id}`;
    };
    return [
      ...approvers.map((id) => `${named(id)} may decide`),
      ...targets.map(({ kind, id }) => `cards go to ${kind === "chat" ? `the ${channel} chat ${id}` : named(id)}`),
    ];
  });
  const { after = 0, to = [] } = routing.escalation(scope) ?? {};
  return [...texts, ...to.map((name) => `after ${formatDuration(after)}, requests go on to ${name}`)];
}

const keyOf = ({ event, agent, why }: ConfigStatement): string => JSON.stringify([event, agent, why]);

type ConfigChange = ConfigStatement & { outcome: "added" | "removed" };

/** The changes that lead from one config's statements to another's. */
export function changesBetween(before: readonly ConfigStatement[], after: readonly ConfigStatement[]): ConfigChange[] {
  const onlyIn = (some: readonly ConfigStatement[], others: readonly ConfigStatement[]): ConfigStatement[] => {
    const known = new Set(others.map(keyOf));
    return some.filter((statement) => !known.has(keyOf(statement)));
  };
  return [
    ...onlyIn(before, after).map((statement): ConfigChange => ({ ...statement, outcome: "removed" })),
    ...onlyIn(after, before).map((statement): ConfigChange => ({ ...statement, outcome: "added" })),
  ];
}
