import { decision } from "../copilot/answers.js";
import { wasAnswered } from "../copilot/chain.js";
import { mayDeny, permissionsOf } from "../copilot/permissions.js";
import { deedOf } from "../copilot/tools.js";
import { SILENCE } from "../hook/dialect.js";
import type { Guest } from "./guest.js";

export const copilot: Guest = {
  title: "Copilot CLI",

  tidy: (payload) =>
    payload.optional("hookName") === "permissionRequest"
      ? payload.with({ hook_event_name: "PermissionRequest" })
      : payload,

  deedOf,
  hasOwnHook: wasAnswered,

  // An allow skips its own deny rules too, so where it may have any, its own approvals follow sayso's.
  allow: (_answer, pid) => (mayDeny(permissionsOf(pid)) ? SILENCE : decision("allow", "allowed by sayso")),
  deny: (message) => decision("deny", message),
  pass: SILENCE,
};
