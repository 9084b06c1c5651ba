import type { Impact } from "./impact.js";

export const LISTS = ["allowlist", "asklist", "denylist"] as const;

export type ListName = (typeof LISTS)[number];

/** A rule's fields as the policy file spells them. docs/reference/policy.md says what each means. */
export interface Rule {
  pattern?: string;
  name?: string;
  args?: string[];
  exact?: boolean;
  argPattern?: string;
  script?: string;
  within?: string;
  impact?: Impact;
  target?: string;
  env?: Record<string, string>;
  requires?: string;
  options?: string[];
  with?: string[];
  command?: string;
  cwd?: string;
  preview?: string;
  writes?: string;
  reads?: string;
  host?: string;
  tool?: string;
  trust?: true;
  confined?: boolean;
  session?: string;
  job?: string;
  machine?: string;
  expiresAt?: string;
  reason?: string;
  approvals?: number;
  approvers?: string[];
  notOwner?: boolean;
  grantedBy?: string;
  grantedAt?: string;
  request?: string;
  source?: string | null;
}

/** A rule as the file holds it. A string is short for a program and its first words. */
export type Entry = string | Rule;
