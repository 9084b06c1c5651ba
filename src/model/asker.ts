import { machineText } from "./machine.js";
import { brief, literal, type Span } from "./message.js";
import type { Request } from "./request.js";

/** The hub's machine that asks, and its owner. Nothing for the daemon's own. */
export function machineSpans({ machine, owner }: Pick<Request, "machine" | "owner">): (Span | string)[] {
  const name = machineText({ machine });
  return name ? [" on ", literal(name), ...(owner ? [" (owner ", literal(owner), ")"] : [])] : [];
}

/** Who asks, for one line of a list. */
export function askerSpans(asker: Pick<Request, "agent" | "machine" | "owner">): (Span | string)[] {
  return [brief(asker.agent, 30), ...machineSpans(asker)];
}
