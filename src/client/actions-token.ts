// On GitHub Actions, a job gets short-lived tokens from its runner, in place of a stored one.
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { codeOf, SaysoError } from "../base/error.js";
import type { TokenMint } from "./hub-address.js";

const ANSWER_WITHIN_MS = 10_000;

/** Gives the way to a URL, which may lead through a proxy. */
type AgentFinder = (url: string) => Promise<http.Agent>;

export class ActionsTokens {
  private readonly byAudience = new Map<string, { token: Promise<string>; renewAt: number }>();

  constructor(
    private readonly mint: TokenMint,
    private readonly agentFor: AgentFinder,
  ) {}

  /**
   * The audience is the URL that the token is sent to. A hub never gets to choose it, since it could then ask for a token
   * that opens the job's cloud account.
   */
  tokenFor(audience: string): Promise<string> {
    const kept = this.byAudience.get(audience);
    if (kept && Date.now() < kept.renewAt) return kept.token;
    const askedAt = Date.now();
    const fresh = { token: fetchToken(this.mint, audience, this.agentFor), renewAt: Number.POSITIVE_INFINITY };
    this.byAudience.set(audience, fresh);
    fresh.token.then(
      (token) => Object.assign(fresh, { renewAt: askedAt + lifetimeMs(token) / 2 }),
      () => this.forget(audience),
    );
    return fresh.token;
  }

  forget(audience: string): void {
    this.byAudience.delete(audience);
  }
}

/** It goes by the token's own two times, since this machine's clock may be wrong. */
function lifetimeMs(token: string): number {
  try {
    const { iat, exp } = JSON.parse(Buffer.from(token.split(".")[1] ?? "", "base64url").toString());
    return (exp - iat) * 1000 || 0;
  } catch {
    return 0;
  }
}

/** No error repeats the answer, which may hold a token. */
async function fetchToken(mint: TokenMint, audience: string, agentFor: AgentFinder): Promise<string> {
  const problem = "GitHub Actions gave no token for the hub";
  const { status, text } = await ask(mint, audience, await agentFor(new URL(mint.url).origin)).catch(
    (error: unknown) => {
      if (error instanceof SaysoError) throw new SaysoError(error.code, `${problem}: ${error.problem}`, error.remedy);
      throw new SaysoError("unavailable", `${problem} (${codeOf(error) ?? "it cannot be reached"})`);
    },
  );
  if (status >= 500 || status === 429) throw new SaysoError("unavailable", `${problem} (it answered ${status})`);
  const token = status === 200 ? /"value"\s*:\s*"([\w.-]+)"/.exec(text)?.[1] : undefined;
  if (token) return token;
  const remedy = "the job must still be running, with the permission `id-token: write`";
  throw new SaysoError("unauthorized", `${problem} (it answered ${status})`, remedy);
}

async function ask(mint: TokenMint, audience: string, agent: http.Agent): Promise<{ status: number; text: string }> {
  const url = new URL(mint.url);
  url.searchParams.set("audience", audience);
  const request = (url.protocol === "https:" ? https : http).get(url, {
    headers: { authorization: `Bearer ${mint.token}` },
    signal: AbortSignal.timeout(ANSWER_WITHIN_MS),
    agent,
    rejectUnauthorized: true,
  });
  const [response] = await once(
    request.on("error", () => undefined),
    "response",
  );
  return { status: response.statusCode, text: Buffer.concat(await response.toArray()).toString() };
}
