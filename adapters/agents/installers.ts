import { claudeCode } from "./claude-code/install.js";
import { codex } from "./codex/install.js";
import { gemini } from "./gemini/install.js";
import type { Installer } from "./install/installer.js";
import { openclaw } from "./openclaw/install.js";

export type { Finding, Installer, InstallOptions, Outcome, Target } from "./install/installer.js";

export const INSTALLERS: readonly Installer[] = [claudeCode, codex, gemini, openclaw];
