// The config's `hub.issuers`: whose OpenID Connect tokens a hub takes, and from which CI runs.
import * as z from "zod";
import { complain } from "../files/issues.js";
import { machineNamed } from "../model/machine.js";

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** The claims that say whose run it is. Anybody can start a run with any `ref` or `environment`. */
const WHOSE = /^(sub|workflow_ref|(repository(_owner)?|enterprise)(_id)?|(job_)?(project|namespace)_(path|id))$/;
/** The owner comes before the first slash. `acme*` would also let in `acme-fans`, which anybody can register. */
const SPELLS_OUT_OWNER = /^[^*?/]+(\/|$)/;

export function isSafeUrl(text: string): boolean {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  return url?.protocol === "https:" || (url?.protocol === "http:" && LOOPBACK.test(url.hostname));
}

const text = z.string().min(1);

const issuer = z.strictObject({
  url: z
    .string()
    .refine(isSafeUrl, "must be an https URL, such as https://token.actions.githubusercontent.com")
    .describe("The issuer, as its tokens name it"),
  audience: z.union([text, z.array(text).min(1)]).describe("This hub's URL as jobs have it in SAYSO_URL, or a list"),
  match: z
    .record(z.string(), text)
    .refine(
      (match) => Object.entries(match).some(([claim, glob]) => WHOSE.test(claim) && SPELLS_OUT_OWNER.test(glob)),
      'would let in anybody\'s runs; spell out an owner, as in {"repository": "acme/*"} or {"project_path": "acme/*"}',
    )
    .describe("Globs that a token's claims must all match"),
  machine: z
    .string()
    .regex(/^[A-Za-z0-9][\w.-]{0,62}$/, "must be up to 63 letters, digits, dots, dashes and underscores")
    .refine((name) => machineNamed(name) !== undefined, "is the name of the hub's own machine")
    .describe("What rules, limits and cards call these runs"),
  agents: z.array(text).min(1).optional().describe("Globs on the agents that these runs may ask as. Default: any"),
});

export type IssuerConfig = z.infer<typeof issuer>;

export const issuersSchema = z.array(issuer).superRefine((issuers, context) => {
  for (const [index, { url, machine }] of issuers.entries()) {
    // Two services can each have a repository of one name, and a run of one number.
    if (issuers.slice(0, index).some((other) => other.machine === machine && other.url !== url))
      complain(context, [index, "machine"], "is also another issuer's; give each issuer its own");
  }
});
