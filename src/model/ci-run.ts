// A CI run that an issuer vouches for is a machine of its own, so whatever keeps machines apart keeps runs apart.
// Its name holds all that is known of it: `ci:acme/shop:refs/heads/main:COMMIT:octocat:4711:1`. No token's name has a colon.

/** The parts of the name, in order. */
const PARTS = ["pool", "repository", "ref", "commit", "actor", "id", "attempt"] as const;

/** `pool` is the `machine` of its issuer's entry in the config. */
export type CiRun = Record<(typeof PARTS)[number], string>;

/** A branch's name is the requester's choice, so it must pass neither for another part nor for a glob. */
const escaped = (part: string): string => part.replace(/[:%?\\\s\p{Cc}]/gu, encodeURIComponent).replaceAll("*", "%2A");

export const nameOfRun = (run: CiRun): string => PARTS.map((part) => escaped(run[part])).join(":");

/** Undefined for any other machine. The parts stay escaped. */
export function runNamed(machine: string | undefined): CiRun | undefined {
  const parts = machine?.split(":");
  if (parts?.length !== PARTS.length) return undefined;
  return Object.fromEntries(PARTS.map((part, index) => [part, parts[index]])) as CiRun;
}

/** The name that limits and fair shares go by, so that starting more runs gains nothing. */
export function poolOf<Name extends string | undefined>(machine: Name): Name {
  return machine?.split(":", 1)[0] as Name;
}

/** Where a lasting grant holds. For a run, that is every run of its repository and ref. */
export const grantedOn = (machine: string): string => machine.split(":", 3).join(":");

/** GitHub's token names who started the run, and not who started this attempt. */
export const isRerun = (machine: string | undefined): boolean => (runNamed(machine)?.attempt ?? "1") !== "1";

export const runNumber = ({ id, attempt }: CiRun): string => (attempt === "1" ? id : `${id}, attempt ${attempt}`);
