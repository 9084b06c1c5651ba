// Joining a hub by a code. The machine makes its own token, and sends it with each call as it will once it has joined.
import { hash, randomBytes } from "node:crypto";

export const TOKEN_FORM = /^sayso_[\w-]{43}$/;
export const newToken = (): string => `sayso_${randomBytes(32).toString("base64url")}`;

/** What a machine would like to be called. It has no dot, since the hub puts its owner's name and a dot before it. */
export const LABEL_FORM = /^[a-z0-9][a-z0-9_-]{0,23}$/;

/** The hub's answer to `POST /v1/join`, which the machine sends back to `POST /v1/join/poll`. */
export interface JoiningTicket {
  label: string;
  code: string;
  expiresAt: number;
}

export type JoiningState = { status: "waiting" | "joined" };

/** One token in 65,536 is rare. An address that has used up its codes gets more only for such a token. */
export const isRareToken = (token: string, label: string): boolean =>
  hash("sha256", `${label} ${token}`).startsWith("0000");
