import { hasCode, messageOf } from "../../src/base/error.js";

const WAY_OUT = " Only they may mend this (sayso doctor says how) or take sayso out (sayso uninstall).";

/** What the model is told when no verdict could be had. It is one line, since some agents show a person no more. */
export function refusalFor(error: unknown, what: "command" | "action" = "command"): string {
  const advice = `Tell the user; do not try to ${what === "command" ? "run" : "do"} it another way.`;
  const isCutOff = hasCode(error, "no_daemon", "connection_lost", "unavailable", "bad_certificate", "unauthorized");
  return `sayso did not allow this ${what}: ${messageOf(error).replace(/\.$/, "")}. ${advice}${isCutOff ? WAY_OUT : ""}`;
}
