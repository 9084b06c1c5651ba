// Which CI run an OpenID Connect token stands for. It is loaded only by a hub that has issuers.
import { decodeJwt, errors, type JWTPayload, jwtVerify } from "jose";
import { SECOND } from "../../base/duration.js";
import { SaysoError } from "../../base/error.js";
import { clip, visibleLine } from "../../base/visible.js";
import { type IssuerConfig, starterOf } from "../../config/issuers.js";
import type { CiService, People } from "../../config/people.js";
import { type CiRun, nameOfRun } from "../../model/ci-run.js";
import type { Machine } from "../../model/machine.js";
import { matchAcrossSlashes } from "../../paths/glob.js";
import { type Fetcher, IssuerKeys } from "./issuer-keys.js";

const ALGORITHMS = "RS256 RS384 RS512 PS256 PS384 PS512 ES256 ES384 ES512 EdDSA Ed25519".split(" ");
/** How far an issuer's clock may be ahead of the hub's. An expiry gets no such grace. */
const CLOCK_AHEAD_SECONDS = 60;
/** The name is part of the database's keys, whose size is limited. */
const NAME_MAX_BYTES = 600;

/** GitLab's other claims of a project name the fork, even if its job runs in a stranger's project. */
const JOB_PROJECT = /^job_(project|namespace)_(path|id)$/;

const SEE_CONFIG = "compare the job with hub.issuers in the hub's config";
const expired = (): SaysoError =>
  new SaysoError("unauthorized", "the CI token has expired", "give the job one that lasts as long as it may wait");
const refused = (fault: string, remedy = SEE_CONFIG): SaysoError =>
  new SaysoError("unauthorized", `the CI token ${fault}`, remedy);

/** Only claims whose signature has been checked are shown. */
const shown = (claim: unknown): string => clip(visibleLine(JSON.stringify(claim) ?? "missing"), 200);
const asUrl = (text: string): string => (URL.canParse(text) ? new URL(text).href : text).replace(/\/+$/, "");

export class Issuers {
  private readonly keys: Map<string | undefined, IssuerKeys>;

  constructor(
    private readonly entries: readonly IssuerConfig[],
    send: Fetcher,
  ) {
    this.keys = new Map(entries.map(({ url }) => [url, new IssuerKeys(url, send)]));
  }

  /** The run as a machine, by the first entry that takes the token. */
  async holderOf(token: string, now: () => number, people: () => People | undefined): Promise<Machine> {
    const claims = await this.verified(token, now);
    const { machine: pool, agents, match } = this.entryFor(claims);
    if (forkOf(claims) && !Object.keys(match).some((claim) => JOB_PROJECT.test(claim)))
      throw refused(
        `is of a fork's merge request that runs in ${shown(claims.job_project_path)}`,
        "to take these, an entry in hub.issuers must match job_project_path",
      );
    const { service, run } = runOf(claims, pool);
    const name = nameOfRun(run);
    if (Buffer.byteLength(name) > NAME_MAX_BYTES)
      throw refused(`names its run in over ${NAME_MAX_BYTES} bytes`, "use a shorter name for the branch");
    const person = starterOf(run, this.entries, people(), [service]);
    // No person's name has a colon, and an owner whom `people` lacks could be anybody.
    return { name, owner: person?.name ?? `${service}:${run.actor}`, agents, createdAt: now() };
  }

  private async verified(token: string, now: () => number): Promise<JWTPayload> {
    try {
      // The token only picks among the config's issuers. Nothing that it names is fetched.
      const keys = this.keys.get(decodeJwt(token).iss);
      if (!keys) throw refused("is from an issuer that the hub does not know");
      const { payload } = await jwtVerify(token, keys.find, {
        algorithms: ALGORITHMS,
        requiredClaims: ["exp"],
        currentDate: new Date(now()),
        clockTolerance: CLOCK_AHEAD_SECONDS,
      });
      if ((payload.exp ?? 0) * SECOND <= now()) throw expired();
      return payload;
    } catch (error) {
      if (error instanceof SaysoError) throw error;
      if (error instanceof errors.JWTExpired) throw expired();
      if (error instanceof errors.JWTClaimValidationFailed) throw refused(`has no valid ${error.claim} claim`);
      throw refused("is not signed with a key of its issuer");
    }
  }

  private entryFor(claims: JWTPayload): IssuerConfig {
    const audiences = [claims.aud].flat().flatMap((each) => (typeof each === "string" ? asUrl(each) : []));
    const entries = this.entries.filter(
      ({ url, audience }) => url === claims.iss && [audience].flat().some((each) => audiences.includes(asUrl(each))),
    );
    if (entries.length === 0)
      throw refused(
        `is for another audience, ${shown(claims.aud)}`,
        "hub.issuers needs the job's SAYSO_URL as audience",
      );
    const misfits = ({ match }: IssuerConfig): string[] =>
      Object.keys(match).filter((name) => {
        const claim = claims[name];
        return typeof claim !== "string" || !matchAcrossSlashes(match[name] ?? "", claim);
      });
    const entry = entries.find((each) => misfits(each).length === 0);
    if (entry) return entry;
    const faults = [...new Set(entries.flatMap(misfits))].map((name) => `its ${name} is ${shown(claims[name])}`);
    throw refused(`is outside the hub's match: ${faults.join(", ")}`);
  }
}

/** On GitLab, the project that a job's branch is from, if the job runs in another. */
function forkOf({ job_project_path: runsIn, source_project_path, project_path }: JWTPayload): string | undefined {
  const source = source_project_path ?? project_path;
  return runsIn !== undefined && typeof source === "string" && source !== runsIn ? source : undefined;
}

function runOf(claims: JWTPayload, pool: string): { service: CiService; run: CiRun } {
  const text = (...names: string[]): string =>
    names.map((name) => claims[name]).find((claim) => typeof claim === "string") ?? "";
  const service = "run_id" in claims ? "github" : "gitlab";
  const fork = forkOf(claims);
  const run = {
    pool,
    repository: text("repository", "job_project_path", "project_path"),
    // GitLab's `ref` is the same for a branch and a tag of one name. A fork's `main` must not pass for the project's.
    ref: (fork ? `fork/${fork}/` : "") + text("ref_path", "ref"),
    commit: text("sha"),
    actor: text(service === "github" ? "actor" : "user_login"),
    id: text(service === "github" ? "run_id" : "job_id"),
    attempt: String(claims.run_attempt ?? 1),
  };
  if (!run.repository || !run.id)
    throw refused("names no run", "it needs repository and run_id, or project_path and job_id");
  return { service, run };
}
