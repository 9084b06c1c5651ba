// One issuer's public keys, found by OpenID Connect discovery.
import { setTimeout as sleep } from "node:timers/promises";
import { createLocalJWKSet, errors, type JSONWebKeySet, type JWTVerifyGetKey } from "jose";
import * as z from "zod";
import { MINUTE, SECOND } from "../../base/duration.js";
import { messageOf, SaysoError } from "../../base/error.js";
import { clip, visibleLine } from "../../base/visible.js";
import { isSafeUrl } from "../../config/issuers.js";

/** A key that the issuer has withdrawn works for this long at most. */
const KEPT_MS = 10 * MINUTE;
/** Anybody can send a token with an unknown key, and must not make the hub flood the issuer. */
const BETWEEN_FETCHES_MS = 2 * SECOND;
const FETCH_WITHIN_MS = 4 * SECOND;

const discoverySchema = z.object({ issuer: z.string(), jwks_uri: z.string() });

export type Fetcher = (url: string, init: object) => Promise<Response>;

export class IssuerKeys {
  private kept: { find: JWTVerifyGetKey; at: number } | undefined;
  private fetching: Promise<JWTVerifyGetKey> | undefined;
  private triedAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly url: string,
    private readonly send: Fetcher,
  ) {}

  /** A key that is not among those kept may be new, so they are fetched again. */
  readonly find: JWTVerifyGetKey = async (header, token) => {
    try {
      if (this.kept && performance.now() - this.kept.at < KEPT_MS) return await this.kept.find(header, token);
    } catch (error) {
      if (!(error instanceof errors.JWKSNoMatchingKey)) throw error;
    }
    this.fetching ??= this.fetch().finally(() => {
      this.fetching = undefined;
    });
    return (await this.fetching)(header, token);
  };

  async fetch(): Promise<JWTVerifyGetKey> {
    await sleep(Math.max(0, this.triedAt + BETWEEN_FETCHES_MS - performance.now()));
    try {
      const found = discoverySchema.safeParse(
        await this.read(`${this.url.replace(/\/$/, "")}/.well-known/openid-configuration`),
      ).data;
      if (!found) throw new Error("its discovery document does not name an issuer and its keys");
      if (found.issuer !== this.url)
        throw new Error(`it calls itself ${clip(visibleLine(found.issuer), 200)}, which the url must be exactly`);
      if (!isSafeUrl(found.jwks_uri)) throw new Error("its keys are not served over https");
      this.kept = {
        find: createLocalJWKSet((await this.read(found.jwks_uri)) as JSONWebKeySet),
        at: performance.now(),
      };
      return this.kept.find;
    } catch (error) {
      const cause = (error instanceof Error && error.cause) || error;
      throw new SaysoError("unavailable", `the hub cannot get the keys of ${this.url} (${messageOf(cause)})`);
    } finally {
      this.triedAt = performance.now();
    }
  }

  private async read(url: string): Promise<unknown> {
    const response = await this.send(url, { redirect: "error", signal: AbortSignal.timeout(FETCH_WITHIN_MS) });
    const text = await response.text();
    if (!response.ok) throw new Error(`it answered ${response.status}`);
    return JSON.parse(text);
  }
}
