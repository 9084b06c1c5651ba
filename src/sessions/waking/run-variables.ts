// The variables that hold for one run of an agent, and for the runs that resume it.

export const RUN_VARIABLES = ["SAYSO_PARK_AFTER", "SAYSO_PARK_FILE", "SAYSO_KIND", "SAYSO_JOB"] as const;

type RunVariable = (typeof RUN_VARIABLES)[number];

/** Gemini CLI can hide any variable from its hooks but those that begin like this, so `sayso gemini` makes such copies. */
export const unhiddenName = (name: RunVariable): string => `GEMINI_CLI_${name}`;

export const isRunVariable = (name: string): boolean =>
  RUN_VARIABLES.some((own) => name === own || name === unhiddenName(own));

/** Undefined if it is blank. */
export function runVariable(name: RunVariable, env = process.env): string | undefined {
  return (env[name] ?? env[unhiddenName(name)])?.trim() || undefined;
}

/** For a process that serves many sessions, and that one job may have happened to start. */
export function withoutRunVariables(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !isRunVariable(name)));
}
