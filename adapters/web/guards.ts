import type { MiddlewareHandler } from "hono";
import { bearerAuth } from "hono/bearer-auth";
import { secureHeaders } from "hono/secure-headers";

const [NONE, SELF] = [["'none'"], ["'self'"]];

export const securityHeaders: MiddlewareHandler = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: NONE,
    scriptSrc: SELF,
    styleSrc: SELF,
    imgSrc: SELF,
    connectSrc: SELF,
    baseUri: NONE,
    formAction: NONE,
    frameAncestors: NONE,
    requireTrustedTypesFor: ["'script'"],
    trustedTypes: NONE,
  },
  xFrameOptions: "DENY",
  // With no-referrer, some browsers send the page's own posts as `Origin: null`.
  referrerPolicy: "same-origin",
  // The console speaks plain HTTP, and must not bind other programs on localhost to HTTPS.
  strictTransportSecurity: false,
});

export const neverCached: MiddlewareHandler = async (c, next) => {
  await next();
  c.header("cache-control", "no-store");
};

// Any port, since an SSH tunnel may end on another.
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?$/i;

/** Stops a site whose name was pointed at loopback, and a page of any other origin, other local ports included. */
export const ownPageOnly: MiddlewareHandler = async (c, next) => {
  const { host = "", origin } = c.req.header();
  const refuse = (code: string, message: string): Response => c.json({ error: { code, message } }, 403);
  if (!LOOPBACK_HOST.test(host)) return refuse("bad_host", "the console answers only as 127.0.0.1 or localhost");
  if (origin !== undefined && origin !== `http://${host.toLowerCase()}`)
    return refuse("bad_origin", "the console answers only its own page");
  return next();
};

export function secretOnly(token: string): MiddlewareHandler {
  const error = { code: "unauthorized", message: "open the whole link that `sayso serve` printed" };
  // The page acts on a 401, so a header with no token in it gets one too, and not the usual 400.
  const refusal = { message: () => Response.json({ error }, { status: 401 }) };
  return bearerAuth({
    token,
    noAuthenticationHeader: refusal,
    invalidAuthenticationHeader: refusal,
    invalidToken: refusal,
  });
}
