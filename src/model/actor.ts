/** Who made a decision or cast a vote. */
export interface Actor {
  name: string;
  /** The channel, or `cli` or `web`. */
  via: string;
  id?: string;
}

/** How a person is named in the policy file and the audit trail. */
export function signature(actor: Actor): string {
  return `${actor.name} (${actor.via}${actor.id ? `:${actor.id}` : ""})`;
}

export function fromSignature(text = ""): Actor {
  const [, name = text || "somebody", via = "the policy file", id] =
    /^(.*) \(([^:()]+)(?::([^()]+))?\)$/.exec(text) ?? [];
  return { name, via, id };
}
