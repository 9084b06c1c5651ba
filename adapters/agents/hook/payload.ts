import { isAbsolute } from "node:path";
import { SaysoError } from "../../../src/base/error.js";
import type { HookCall } from "./dialect.js";

/** What an agent wrote to its hook. Checked by hand, since loading zod would triple the cost of a hook. */
export class Payload {
  private constructor(private readonly value: unknown) {}

  static parse(json: string): Payload {
    try {
      return new Payload(JSON.parse(json));
    } catch {
      throw badInput(json.trim() ? "is not JSON" : "is empty");
    }
  }

  /** The text at a dotted path, unless it is absent or empty. */
  optional(path: string): string | undefined {
    const found = this.at(path);
    if (found === undefined || found === null || found === "") return undefined;
    if (typeof found !== "string") throw badInput(`has a ${path} that is not text`);
    return found;
  }

  /** Whether a dotted path holds anything but false. An agent may take "true" for true. */
  flag(path: string): boolean {
    return ![undefined, null, false].includes(this.at(path) as undefined);
  }

  private at(path: string): unknown {
    return path.split(".").reduce((value, key) => (value as Record<string, unknown> | null)?.[key], this.value);
  }

  required(path: string): string {
    const found = this.optional(path);
    if (found === undefined) throw badInput(`has no ${path}`);
    return found;
  }

  event<Name extends string>(...known: Name[]): Name {
    const given = this.required("hook_event_name");
    const event = known.find((name) => name === given);
    if (!event) throw badInput(`is for ${given}, but this hook answers ${known.join(" and ")}`);
    return event;
  }

  /** The fields that all the agents name alike. Undefined for a call of any other tool. */
  shellRequest(toolName: string): HookCall["request"] | undefined {
    if (this.required("tool_name") !== toolName) return undefined;
    const cwd = this.required("cwd");
    if (!isAbsolute(cwd)) throw badInput("has a cwd that is not absolute");
    return {
      command: this.required("tool_input.command"),
      cwd,
      session: this.optional("session_id"),
      kind: this.optional("agent_id") ? "subagent" : undefined,
      purpose: this.optional("tool_input.description"),
    };
  }
}

function badInput(problem: string): SaysoError {
  return new SaysoError("bad_input", `the hook's input ${problem}`);
}
