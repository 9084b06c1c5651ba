// The two ways in which agents write their hooks down.
import type { JSONPath } from "jsonc-parser";
import * as z from "zod";
import type { FileDraft } from "./draft.js";

export interface WantedHook {
  line: string;
  /** Without one, it runs for every tool. */
  matcher?: string;
  /** In the agent's own unit. */
  timeout?: number;
  fields?: object;
}

/** Anybody's hook in an agent's settings. */
export interface WrittenHook extends Omit<WantedHook, "fields"> {
  path: JSONPath;
  /** What to remove to be rid of it: its whole group, if it is alone there. */
  extent: JSONPath;
}

export interface HookFormat {
  /** Throws, with the place, if the event's hooks are not as the agent takes them. */
  entries(settings: FileDraft, event: string): WrittenHook[];
  add(settings: FileDraft, event: string, hook: WantedHook): void;
  /** Whether `replace` would leave its neighbours as they are. */
  canReplace(entry: WrittenHook, hook: WantedHook): boolean;
  replace(settings: FileDraft, entry: WrittenHook, hook: WantedHook): void;
}

function listOf<T>(settings: FileDraft, event: string, item: z.ZodType<T>): T[] {
  const hooks = z.looseObject({ [event]: z.array(item).optional() });
  return settings.parse(z.looseObject({ hooks: hooks.optional() })).hooks?.[event] ?? [];
}

const group = z.looseObject({
  matcher: z.string().optional(),
  hooks: z.array(z.looseObject({ command: z.string().optional(), timeout: z.number().optional() })).optional(),
});

const nested = ({ line, timeout, fields }: WantedHook): object => ({
  type: "command",
  command: line,
  timeout,
  ...fields,
});

/** `hooks.EVENT[group].hooks[entry]`, where a group has the matcher. */
export const nestedHooks: HookFormat = {
  entries: (settings, event) =>
    listOf(settings, event, group).flatMap(({ matcher, hooks = [] }, at) =>
      hooks.map(({ command: line = "", timeout }, index) => {
        const path = ["hooks", event, at, "hooks", index];
        return { line, matcher, timeout, path, extent: hooks.length === 1 ? path.slice(0, 3) : path };
      }),
    ),

  add(settings, event, hook) {
    settings.include(["hooks", event], [{ ...(hook.matcher && { matcher: hook.matcher }), hooks: [nested(hook)] }]);
  },

  // A group that holds nothing else can take the new matcher.
  canReplace: (entry, { matcher }) =>
    entry.matcher === matcher || (matcher !== undefined && entry.extent.length < entry.path.length),

  replace(settings, { path }, hook) {
    settings.set([...path.slice(0, 3), "matcher"], hook.matcher);
    settings.set(path, nested(hook));
  },
};

/** `hooks.EVENT[entry]`, where each entry has its own matcher. */
export function flatHooks({ lineKey, timeoutKey }: { lineKey: string; timeoutKey: string }): HookFormat {
  const entry = z.looseObject({ [lineKey]: z.string().optional(), [timeoutKey]: z.number().optional() });
  const flat = ({ line, matcher, timeout, fields }: WantedHook): object => ({
    type: "command",
    // A matcher is a regular expression here, which a lone star is not.
    ...(matcher && matcher !== "*" && { matcher }),
    [lineKey]: line,
    [timeoutKey]: timeout,
    ...fields,
  });
  return {
    entries: (settings, event) =>
      listOf(settings, event, entry).map((found, index) => {
        const [path, timeout, matcher] = [["hooks", event, index], found[timeoutKey], found.matcher];
        return {
          line: String(found[lineKey] ?? ""),
          matcher: typeof matcher === "string" ? matcher : undefined,
          timeout: typeof timeout === "number" ? timeout : undefined,
          path,
          extent: path,
        };
      }),
    add: (settings, event, hook) => settings.include(["hooks", event], [flat(hook)]),
    canReplace: () => true,
    replace: (settings, { path }, hook) => settings.set(path, flat(hook)),
  };
}
