import type { Ledger } from "../../ledger/ledger.js";
import type { FirstPolicyChoice } from "../../store/first-policy.js";
import type { PolicyStore } from "../../store/store.js";

/** The policy and the ledger, wherever they are kept. */
export interface Storage {
  /** What messages call the policy. */
  policyName: string;
  /** The text that a daemon would use, valid or not. Writes no policy. */
  policyText(origin?: FirstPolicyChoice): Promise<string>;
  /** Makes the policy if there is none, unless a new one could be weaker than the one that was meant. */
  ensurePolicy(origin: FirstPolicyChoice): Promise<void>;
  /** `change` gets the text as it is, and may be called several times. */
  rewritePolicy(change: (text?: string) => string): Promise<void>;
  openStore(): Promise<PolicyStore>;
  withLedger<T>(work: (ledger: Ledger) => Promise<T>): Promise<T>;
  /** Undefined where there is no ledger yet. */
  readLedger<T>(work: (ledger: Ledger) => Promise<T>): Promise<T | undefined>;
}
