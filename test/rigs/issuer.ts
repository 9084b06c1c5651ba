// An OpenID Connect issuer on loopback, with the endpoint from which a GitHub Actions job gets its tokens.
import { generateKeyPairSync, randomUUID, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

const encoded = (value: object) => Buffer.from(JSON.stringify(value)).toString("base64url");
const newKey = () => ({ kid: randomUUID(), ...generateKeyPairSync("rsa", { modulusLength: 2048 }) });

export const RUN = {
  repository: "acme/shop",
  ref: "refs/heads/main",
  sha: "9fceb02d0ae598e95dc970b74767f19372d61af8",
  actor: "Ana-GH",
  run_id: "4711",
  run_attempt: "1",
};

export class Issuer {
  url = "";
  isDown = false;
  lifetimeSeconds = 300;
  /** The paths that it was asked for. */
  readonly asked: string[] = [];
  /** The tokens that jobs have fetched. */
  readonly minted: { token: string; exp: number }[] = [];
  private key = newKey();
  private readonly jobs = new Map<string, object>();
  private readonly server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url, this.url);
    this.asked.push(pathname);
    const answer = (body: object, status = 200) => response.writeHead(status).end(JSON.stringify(body));
    if (this.isDown) return answer({}, 503);
    if (pathname === "/.well-known/openid-configuration")
      return answer({ issuer: this.url, jwks_uri: `${this.url}/keys` });
    if (pathname === "/keys")
      return answer({ keys: [{ ...this.key.publicKey.export({ format: "jwk" }), kid: this.key.kid }] });
    const claims = this.jobs.get(request.headers.authorization);
    if (!claims || !searchParams.has("api-version")) return answer({}, 401);
    const exp = Math.ceil(Date.now() / 1000) + this.lifetimeSeconds;
    const token = this.token({ ...claims, exp, aud: searchParams.get("audience") });
    this.minted.push({ token, exp });
    answer({ value: token });
  });

  async start() {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
    return this;
  }

  token(claims: object, header: object = {}) {
    const iat = Math.floor(Date.now() / 1000);
    const text = `${encoded({ alg: "RS256", kid: this.key.kid, ...header })}.${encoded({ iss: this.url, iat, exp: iat + 300, ...claims })}`;
    return `${text}.${sign("sha256", Buffer.from(text), this.key.privateKey).toString("base64url")}`;
  }

  /** The variables of a job with the permission `id-token: write`. */
  job(claims: object) {
    const secret = randomUUID();
    this.jobs.set(`Bearer ${secret}`, claims);
    return { ACTIONS_ID_TOKEN_REQUEST_URL: `${this.url}/mint?api-version=2.0`, ACTIONS_ID_TOKEN_REQUEST_TOKEN: secret };
  }

  rotate() {
    this.key = newKey();
  }

  close() {
    this.server.close().closeAllConnections();
  }
}
