import { localOperator } from "../../approvals/operator.js";
import { auditOwnRuleChanges } from "../../approvals/rule-changes.js";
import { messageOf, SaysoError } from "../../base/error.js";
import { findSecrets } from "../../base/secrets.js";
import type { Locations } from "../../config/state.js";
import { isNoteKey } from "../../files/jsonc.js";
import type { Records } from "../../ledger/ledger.js";
import { signature } from "../../model/actor.js";
import type { Rule } from "../../model/rule.js";
import { isPadded } from "../../policy/schema.js";
import type { Edit, Edited } from "../../store/edit.js";
import type { FirstPolicyChoice } from "../../store/first-policy.js";
import type { PolicyStore } from "../../store/store.js";
import type { Storage } from "../storage/storage.js";
import { withStorage } from "../storage/with-storage.js";

/** People share the policy file and keep it in version control. */
export function refuseSecret(what: string, text = ""): void {
  if (findSecrets(text).length === 0) return;
  throw new SaysoError("usage", `${what} seems to hold a secret, which the policy must not`);
}

export function checkAgentName(agent: string): void {
  if (agent === "" || isNoteKey(agent) || isPadded(agent)) {
    throw new SaysoError("usage", "--agent: that cannot be an agent's name");
  }
  refuseSecret("--agent", agent);
}

/** Who adds a rule from the command line, and when. */
export function stamp(): Pick<Rule, "grantedBy" | "grantedAt"> {
  return { grantedBy: signature(localOperator("cli")), grantedAt: new Date().toISOString() };
}

/** Changes the policy, beside a running daemon or without one, and audits the change. */
export function editRules(locations: Locations, edit: Edit, origin: FirstPolicyChoice = {}): Promise<Edited> {
  return withStorage(locations, async (storage) => {
    await storage.ensurePolicy(origin);
    const store = await storage.openStore();
    const { remove = [] } = edit;
    const by = signature(localOperator("cli"));
    if (remove.length > 0) await auditRules(storage, store, ({ rules }) => rules.nameRemover(remove, by));
    try {
      return await store.change(edit);
    } finally {
      await auditRules(storage, store, ({ rules }) => rules.nameRemover(remove, null));
    }
  });
}

/** The daemon audits any change that it finds, so a ledger that cannot be written need not stop this one. */
export function auditRules(
  storage: Storage,
  store: PolicyStore,
  work?: (records: Records) => Promise<void>,
): Promise<void> {
  const record = async (records: Records): Promise<void> => {
    await store.refresh?.();
    await auditOwnRuleChanges(records, store.current(), Date.now());
    await work?.(records);
  };
  return storage
    .withLedger((ledger) => ledger.write(record))
    .catch((error: unknown) => console.error(`sayso: not yet in the audit trail: ${messageOf(error)}`));
}
