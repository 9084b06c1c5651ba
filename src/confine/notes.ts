// What a confined command's caller reads on standard error. The caller is most often a model.
import { visibleLine } from "../base/visible.js";
import type { Profile } from "../protocol/confinement.js";

/** From here on, a status means that a signal ended the command. */
const FIRST_SIGNAL_STATUS = 129;
const WAY_OUT = "run it again with SAYSO_UNCONFINED=1 at the very start of the command, which asks a person.";
export const NO_VERDICT =
  "It was confined because sayso had judged no command with this text: another hook may have rewritten it, or hooks are off. If so, only the user can run it unconfined.";

const asNote = (lines: string[]): string => lines.map((line) => `sayso: ${visibleLine(line)}`).join("\n");

/**
 * `refusals` are whole sentences on what is known to have been refused or taken out. `onNetwork` are the same on hosts
 * and ports. They have remedies of their own, and are no reason to run unconfined.
 */
export function noteAfter(
  status: number,
  profile: Profile,
  refusals: readonly string[],
  onNetwork: readonly string[],
): string {
  if (onNetwork.length > 0 && refusals.length === 0) return asNote(["This command ran confined.", ...onNetwork]);
  const hasFailed = status !== 0 && status < FIRST_SIGNAL_STATUS;
  if (!hasFailed && refusals.length === 0) return "";
  const places = [...profile.projects, "/tmp"].join(" and ");
  const walls = `It could write only in ${places}, and saw no credentials, secret variables or other files of the user's. Only programs that use HTTPS_PROXY reach other hosts.`;
  const lines = [
    hasFailed ? `This command ran confined. ${walls}` : "This command ran confined.",
    ...new Set(refusals),
    `${hasFailed ? "If that is why it failed" : "If that was needed"}, ${WAY_OUT}`,
  ];
  return asNote([...lines, ...onNetwork]);
}
