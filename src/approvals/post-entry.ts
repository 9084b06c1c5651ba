import type { AuditEntry } from "../ledger/audit.js";
import type { Assessment, Subject } from "../model/assessment.js";
import { maskVariables } from "../model/variables.js";
import { verdictEntry } from "./answers.js";

/** The audit trail's record of a post's verdict, with the variables that its command inherits. */
export function entryForPost(subject: Subject, assessment: Assessment, at: number): AuditEntry {
  return { ...verdictEntry(subject, assessment, at), env: maskVariables(subject.env) };
}
