import type { PlatformName } from "../../../adapters/chat/platforms.js";
import type { Locations } from "../../config/state.js";
import type { FirstPolicyChoice } from "../../store/first-policy.js";
import type { Dialog } from "./dialog.js";

export interface InitOptions extends FirstPolicyChoice {
  platform?: PlatformName | "none";
  token?: string;
  appToken?: string;
  apiUrl?: string;
  approver?: string[];
  chat?: string[];
  timeout: string;
  starterRules?: boolean;
  importRules?: boolean;
  service?: boolean;
  agents?: string[] | false;
  yes?: boolean;
  force?: boolean;
}

/** What each step of `sayso init` works with. */
export interface Setup {
  locations: Locations;
  options: InitOptions;
  dialog: Dialog;
}
