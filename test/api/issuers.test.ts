import { createHmac } from "node:crypto";
import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { Issuers } from "../../src/api/hub/issuers.js";
import { Shares } from "../../src/api/hub/shares.js";
import { issuersSchema } from "../../src/config/issuers.js";
import { People } from "../../src/config/people.js";
import { withoutSecrets } from "../../src/confine/tools/variables.js";
import { namesMachine } from "../../src/paths/glob.js";
import { Issuer, RUN } from "../rigs/issuer.js";

const issuer = new Issuer();
const aud = "https://hub.example.com";
const ENTRY = { url: "https://ci.example.com", audience: `${aud}/`, match: { repository: "acme/*" }, machine: "ci" };
const people = new People({ ana: { github: "ANA-gh" }, ben: { gitlab: "ana-gh" } });

beforeAll(() => issuer.start());
afterAll(() => issuer.close());
afterEach(() => {
  vi.restoreAllMocks();
  issuer.isDown = false;
});

function hubWith(fields = {}, ...others) {
  const issuers = new Issuers([{ ...ENTRY, url: issuer.url, ...fields }, ...others], fetch);
  return (token: string) => issuers.holderOf(token, Date.now, () => people);
}
const tokenOf = (claims = {}, header = {}) => issuer.token({ ...RUN, aud, ...claims }, header);

function skipMinutes(minutes: number) {
  const later = performance.now() + minutes * 60_000;
  vi.spyOn(performance, "now").mockReturnValue(later);
}

test("keys are kept, follow a rotation, and lapse while the issuer is away", async () => {
  const holderOf = hubWith();
  const old = tokenOf();
  issuer.asked.length = 0;
  await Promise.all([holderOf(old), holderOf(old)]);
  await holderOf(old);
  expect(issuer.asked).toEqual(["/.well-known/openid-configuration", "/keys"]);

  issuer.rotate();
  skipMinutes(1);
  expect((await holderOf(tokenOf())).owner).toBe("ana");
  skipMinutes(1);
  await expect(holderOf(old)).rejects.toMatchObject({ code: "unauthorized" });

  issuer.isDown = true;
  skipMinutes(11);
  await expect(holderOf(tokenOf())).rejects.toMatchObject({ code: "unavailable" });
});

test("an unknown issuer or a shared-secret algorithm is refused without a fetch", async () => {
  const holderOf = hubWith();
  issuer.asked.length = 0;
  const text = tokenOf({}, { alg: "HS256" }).replace(/\.[^.]+$/, "");
  const symmetric = `${text}.${createHmac("sha256", "key").update(text).digest("base64url")}`;
  for (const token of [tokenOf({ iss: `${issuer.url}/other` }), symmetric, "a.b.c"])
    await expect(holderOf(token)).rejects.toMatchObject({ code: "unauthorized" });
  expect(issuer.asked).toEqual([]);
});

test.each([
  { exp: undefined },
  { nbf: 4e9 },
  { aud: undefined },
  { environment: undefined },
  { environment: 1 },
  { environment: ["prod"] },
  { run_id: undefined },
  { ref: "x".repeat(600) },
])("a token with %o is refused", async (claims) => {
  const holderOf = hubWith({ match: { repository: "acme/*", environment: "*" } });
  await holderOf(tokenOf({ environment: "prod" }));
  await expect(holderOf(tokenOf({ environment: "prod", ...claims }))).rejects.toMatchObject({ code: "unauthorized" });
});

test("a login belongs to one service and one server", async () => {
  const job = { aud, project_path: "acme/a/b", ref: "v1", ref_path: "refs/tags/v1", sha: "abc", job_id: "7" };
  const onGitlab = await hubWith({ match: { project_path: "acme/*" } })(issuer.token({ ...job, user_login: "ana-gh" }));
  expect(onGitlab).toMatchObject({ name: "ci:acme/a/b:refs/tags/v1:abc:ana-gh:7:1", owner: "ben" });
  const besidePublic = hubWith({}, { ...ENTRY, url: "https://token.actions.githubusercontent.com", machine: "public" });
  expect((await besidePublic(tokenOf())).owner).toBe("github:Ana-GH");
});

test("a fork's job on GitLab passes neither for the fork's own nor for the project's branch", async () => {
  const job = (project_path, job_project_path) =>
    issuer.token({ aud, project_path, job_project_path, ref_path: "refs/heads/main", sha: "abc", job_id: "7" });
  const byProject = hubWith({ match: { project_path: "acme/*" } });
  expect((await byProject(job("acme/shop", "acme/shop"))).name).toBe("ci:acme/shop:refs/heads/main:abc::7:1");
  await expect(byProject(job("acme/lib", "stranger/lib"))).rejects.toMatchObject({ code: "unauthorized" });
  const byJob = hubWith({ match: { job_project_path: "acme/*" } });
  expect((await byJob(job("eve/shop", "acme/shop"))).name).toBe("ci:acme/shop:fork/eve/shop/refs/heads/main:abc::7:1");
});

test("the config refuses what would let in strangers", () => {
  const isValid = (...entries) => issuersSchema.safeParse(entries.map((each) => ({ ...ENTRY, ...each }))).success;
  const open = [
    undefined,
    {},
    { ref: "refs/heads/main" },
    { repository: "*" },
    { repository: "acme*" },
    { sub: "repo:*" },
    { sub: "environment:prod" },
    { sub: "job_workflow_ref:acme/shared/*" },
  ];
  expect(open.filter((match) => isValid({ match }))).toEqual([]);
  expect([{ url: "http://ci.example.com" }, { machine: "local" }].filter((each) => isValid(each))).toEqual([]);
  expect(isValid({}, { url: "https://other.example.com" })).toBe(false);
  expect(isValid({}, { match: { sub: "repo:acme/*" } })).toBe(true);
});

test("a rule names runs part by part", () => {
  const names = (glob) => namesMachine(glob, "ci:acme/shop:refs/heads/x-prod:abc:ana:1:1");
  expect(["ci", "*", "ci:acme/*", "ci:*:refs/heads/*"].every(names)).toBe(true);
  expect(["*-prod*", "ci:acme", "ci:*:refs/heads/main", "other:*"].some(names)).toBe(false);
});

test("runs have one share between them", () => {
  const shares = new Shares(() => 1);
  expect(shares.of("ci:acme/a:main:abc:ana:1:1")).toBe(shares.of("ci:acme/b:main:abc:ana:2:1"));
});

test("a confined command cannot get tokens", () => {
  expect(withoutSecrets({ ...issuer.job(RUN), GITHUB_SHA: "abc" })).toEqual({ GITHUB_SHA: "abc" });
});
