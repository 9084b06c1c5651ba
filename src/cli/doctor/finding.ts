import type { Finding } from "../../../adapters/agents/install/installer.js";

export type { Finding };

export const ok = (message: string): Finding => ({ level: "ok", message });
/** It works, but perhaps not as meant. */
export const warning = (message: string, remedy: string): Finding => ({ level: "warning", message, remedy });
/** Something is broken. */
export const problem = (message: string, remedy: string): Finding => ({ level: "problem", message, remedy });
