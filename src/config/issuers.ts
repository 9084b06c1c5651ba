// The config's `hub.issuers`: whose OpenID Connect tokens a hub takes, and from which CI runs.
import * as z from "zod";
import { complain } from "../files/issues.js";
import type { CiRun } from "../model/ci-run.js";
import { machineNamed } from "../model/machine.js";
import type { Person } from "../model/votes.js";
import type { CiService, People } from "./people.js";

const PUBLIC_HOSTS: Record<CiService, string> = { github: "token.actions.githubusercontent.com", gitlab: "gitlab.com" };
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** The claims that say whose run it is. Anybody can start a run with any `ref` or `environment`. */
const WHOSE = /^(sub|workflow_ref|(repository(_owner)?|enterprise)(_id)?|(job_)?(project|namespace)_(path|id))$/;
/** The owner comes before the first slash. `acme*` would also let in `acme-fans`, which anybody can register. */
const SPELLS_OUT_OWNER = /^[^*?/]+(\/|$)/;

/** Any repository can choose what its `sub` begins with, such as `environment:prod`. */
const SUB_OF_OWNER = /^(repo|repository(_owner)?(_id)?|(job_)?project_(path|id)):/;

const namesOwner = ([claim, glob]: [string, string]): boolean =>
  WHOSE.test(claim) && SPELLS_OUT_OWNER.test(glob) && (claim !== "sub" || SUB_OF_OWNER.test(glob));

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
      (match) => Object.entries(match).some(namesOwner),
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

/** The person who started a run. Its token says which service it is on, but its name alone does not. */
export function starterOf(
  { pool, actor }: CiRun,
  issuers: readonly IssuerConfig[],
  people: People | undefined,
  services: readonly CiService[] = ["github", "gitlab"],
): Person | undefined {
  const url = issuers.find(({ machine }) => machine === pool)?.url;
  if (url === undefined) return undefined;
  const { host } = new URL(url);
  return services.flatMap((service) => {
    const logins = [`${actor}@${host}`, ...(plainHostOf(service, issuers) === host ? [actor] : [])];
    return logins.flatMap((login) => people?.holderOf(service, login) ?? []);
  })[0];
}

/** The one server that a login with no `@host` is on. The same login on another can be somebody else's. */
function plainHostOf(service: CiService, issuers: readonly IssuerConfig[]): string | undefined {
  const hosts = new Set(issuers.map(({ url }) => new URL(url).host));
  if (hosts.has(PUBLIC_HOSTS[service])) return PUBLIC_HOSTS[service];
  const own = [...hosts].filter((host) => !Object.values(PUBLIC_HOSTS).includes(host));
  return own.length === 1 ? own[0] : undefined;
}
