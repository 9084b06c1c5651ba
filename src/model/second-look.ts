// What the policy says today of a request from the past.
import { hash } from "node:crypto";
import type { Assessment } from "./assessment.js";
import type { Phrase } from "./phrase.js";
import type { Rule } from "./rule.js";

export interface SecondLook extends Pick<Assessment, "why"> {
  /** For the same request from a new session. With `unknown`, `why` says what keeps it from being judged. */
  verdict: "allow" | "ask" | "deny" | "unknown";
  /** The rules that allow it. With `unknown`, what its card offered and the policy has. */
  covering: Rule[];
  /** What "always" would grant. With `unknown`, what its card offered and the policy lacks. */
  suggested: Rule[];
  impact?: Assessment["impact"];
  does?: Phrase;
}

/** Names what a person was shown, so that their press grants nothing else. */
export const digestOf = ({ suggested }: SecondLook): string => hash("sha256", JSON.stringify(suggested), "base64url");
