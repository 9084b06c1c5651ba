import { afterAll, beforeAll, expect, test } from "vitest";
import { Sandbox } from "../../support/sandbox.js";
import { serveConsole } from "./served.js";

const box = new Sandbox();
let web: Awaited<ReturnType<typeof serveConsole>>;
let id: string;

beforeAll(async () => {
  web = await serveConsole(box);
  ({ id } = await box.ask("date"));
});
afterAll(() => box.close());

const allow = (headers: object, query = "") =>
  web.call("POST", `/v1/requests/${id}/decision${query}`, headers, { decision: "allow-always" });

async function expectRefused(answer: ReturnType<typeof allow>, status: number, code: string) {
  expect(await answer).toMatchObject({ status, body: { error: { code } } });
  expect((await box.request(id)).status).toBe("pending");
}

test.each([
  ["GET", "/v1/requests"],
  ["GET", "/v1/rules"],
  ["GET", "/v1/audit"],
  ["GET", "/v1/health"],
  ["GET", "/v1/changes"],
  ["POST", "/v1/cards"],
  ["DELETE", "/v1/rules/abc"],
  ["GET", "/main.js/../v1/requests"],
  ["GET", "/%761/requests"],
  ["POST", "/"],
])("%s %s needs the secret", (method, path) =>
  expectRefused(web.call(method, path, { authorization: undefined }), 401, "unauthorized"),
);

test("only the whole secret, as a bearer token, opens it", async () => {
  const { secret } = web;
  for (const authorization of ["", "Bearer", `Bearer ${secret.slice(0, -1)}`, `Bearer ${secret}0`, secret])
    await expectRefused(allow({ authorization }), 401, "unauthorized");
  const elsewhere = allow({ authorization: undefined, cookie: `token=${secret}` }, `?token=${secret}`);
  await expectRefused(elsewhere, 401, "unauthorized");
});

test.each(["rebound.example", "localhost.example:80", "127.0.0.1.example"])(
  "Host %s gets neither the page nor the API",
  async (host) => {
    await expectRefused(allow({ host, origin: `http://${host}` }), 403, "bad_host");
    await expectRefused(web.call("GET", "/", { host }), 403, "bad_host");
  },
);

test("a Host that is no host at all reaches no route", async () => {
  const host = "example@localhost";
  expect(await allow({ host, origin: `http://${host}` })).toMatchObject({ status: 400, body: "" });
  expect(await web.call("GET", "/", { host })).toMatchObject({ status: 400, body: "" });
  expect((await box.request(id)).status).toBe("pending");
});

test.each(["https://site.example", "null", "http://127.0.0.1:1", "http://127.0.0.1"])(
  "Origin %s is refused, even with the secret",
  async (origin) => {
    await expectRefused(allow({ origin }), 403, "bad_origin");
    const preflight = await web.call("OPTIONS", "/v1/cards", { origin, "access-control-request-method": "POST" });
    expect(preflight.status).toBe(403);
    expect(preflight.headers).not.toHaveProperty("access-control-allow-origin");
  },
);

test.each(["localhost:9000", "127.0.0.1:9000", "[::1]:9000"])("a tunnel that ends on %s works", async (host) => {
  const answer = await web.call("GET", "/v1/requests?status=pending", { host, origin: `http://${host}` });
  expect(answer.body.requests).toMatchObject([{ id }]);
});

test("every kind of answer has the security headers, and no cookie", async () => {
  const stream = await web.open("GET", "/v1/changes");
  const answers = [
    stream,
    ...(await Promise.all(["/", "/main.js", "/v1/rules", "/nothing"].map((path) => web.call("GET", path)))),
    await allow({ authorization: undefined }),
  ];
  stream.destroy();
  for (const { headers } of answers) {
    expect(headers).toMatchObject({ "cache-control": "no-store", "x-content-type-options": "nosniff" });
    expect(headers).not.toHaveProperty("set-cookie");
    const policy = String(headers["content-security-policy"]);
    expect(policy.split("; ")).toEqual(
      expect.arrayContaining(["default-src 'none'", "frame-ancestors 'none'", "require-trusted-types-for 'script'"]),
    );
    expect(policy).not.toContain("unsafe");
  }
});

test("the page's files need no secret, and neither they nor the log hold it", async () => {
  for (const path of ["/", "/main.js", "/style.css", "/icon.svg"]) {
    const { status, body } = await web.call("GET", path, { authorization: undefined });
    expect(status).toBe(200);
    expect(body).not.toContain(web.secret);
  }
  expect(box.daemon?.stderr).not.toContain(web.secret);
});

test("bad input gets a clear error", async () => {
  await expectRefused(web.call("POST", "/v1/cards", {}, { limit: 1e6, filter: "", known: {} }), 400, "bad_request");
  await expectRefused(web.call("POST", `/v1/requests/${id}/decision`, {}, "yes"), 400, "bad_request");
  await expectRefused(web.call("POST", `/v1/requests/${id}/undo`), 409, "conflict");
});
