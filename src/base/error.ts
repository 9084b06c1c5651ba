/** A failure that the user can act on: the message names the place and the remedy, and never a secret. */
export class SaysoError extends Error {
  override readonly name: string = "SaysoError";

  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error or a SaysoError. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}
