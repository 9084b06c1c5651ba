import { isAbsolute } from "node:path";
import { hasCode, SaysoError } from "../../../src/base/error.js";
import type { CommandRequest } from "../../../src/protocol/posts.js";

/** What an agent wrote to its hook. Checked by hand, since loading zod would triple the cost of a hook. */
export class Payload {
  private constructor(private readonly root: unknown) {}

  static parse(json: string): Payload {
    try {
      // Cursor puts a byte order mark first, which trimming removes.
      return new Payload(JSON.parse(json.trimStart()));
    } catch {
      throw badInput(json.trim() ? "is not JSON" : "is empty");
    }
  }

  /** The text at a dotted path, unless it is absent or empty. */
  optional(path: string): string | undefined {
    const found = this.value(path);
    if (found === undefined || found === null || found === "") return undefined;
    if (typeof found !== "string") throw badInput(`has a ${path} that is not text`);
    return found;
  }

  /** Whether a dotted path holds anything but false. An agent may take "true" for true. */
  flag(path: string): boolean {
    return ![undefined, null, false].includes(this.value(path) as undefined);
  }

  value(path: string): unknown {
    return path.split(".").reduce((value, key) => (value as Record<string, unknown> | null)?.[key], this.root);
  }

  required(path: string): string {
    const found = this.optional(path);
    if (found === undefined) throw badInput(`has no ${path}`);
    return found;
  }

  /** Text that must be there, but may be empty. */
  text(path: string): string {
    return this.value(path) === "" ? "" : this.required(path);
  }

  items(path: string): Payload[] {
    const found = this.value(path);
    if (!Array.isArray(found) || found.length === 0) throw badInput(`has no ${path}`);
    return found.map((item) => new Payload(item));
  }

  /** One text or a list of them, or none if it is absent. */
  texts(path: string): string[] {
    const found = this.value(path);
    if (Array.isArray(found)) return found.map((_, index) => this.required(`${path}.${index}`));
    return [this.optional(path) ?? []].flat();
  }

  /** The same input with some fields replaced. */
  with(fields: object): Payload {
    return new Payload({ ...(this.root as object), ...fields });
  }

  event<Name extends string>(...known: Name[]): Name {
    const given = this.required("hook_event_name");
    const event = known.find((name) => name === given);
    if (!event) throw badInput(`is for ${given}, but this hook answers ${known.join(" and ")}`);
    return event;
  }

  cwd(): string {
    const cwd = this.required("cwd");
    if (!isAbsolute(cwd)) throw badInput("has a cwd that is not absolute");
    return cwd;
  }

  /** Where a call comes from, which all the agents tell alike. */
  origin(): Pick<CommandRequest, "cwd" | "session" | "kind"> {
    const kind = this.optional("agent_id") ? "subagent" : undefined;
    return { cwd: this.cwd(), session: this.optional("session_id"), kind };
  }

  /** Undefined for a call of any other tool. */
  shellRequest(toolName: string): CommandRequest | undefined {
    if (this.required("tool_name") !== toolName) return undefined;
    return {
      ...this.origin(),
      command: this.required("tool_input.command"),
      purpose: this.optional("tool_input.description"),
    };
  }

  /** What `read` makes of this input, or undefined if a field is not as it expects. */
  unlessMalformed<T>(read: (payload: Payload) => T): T | undefined {
    try {
      return read(this);
    } catch (error) {
      if (hasCode(error, "bad_input")) return undefined;
      throw error;
    }
  }
}

export function badInput(problem: string): SaysoError {
  return new SaysoError("bad_input", `the hook's input ${problem}`);
}
