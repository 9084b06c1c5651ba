/** The one option of /approve and /deny. */
export const OPTION_NAME = "words";

/** Discord drops pasted text that does not name the optional option that it is for. */
export const PASTED_APPROVE = `/approve ${OPTION_NAME}:`;

const NAMED_OPTION = new RegExp(`^([\\s\`]*/(?:approve|deny))\\s+${OPTION_NAME}:\\s*`, "i");

/** A client that does not take pasted text for a slash command sends the option's name along. */
export function withoutOptionName(text: string): string {
  return text.replace(NAMED_OPTION, "$1 ").trim();
}
