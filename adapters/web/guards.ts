import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";

export interface Refusal {
  status: number;
  code: string;
  message: string;
}

const CONTENT_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
];

export const SECURITY_HEADERS = new Map([
  ["content-security-policy", CONTENT_POLICY.join("; ")],
  ["x-content-type-options", "nosniff"],
  ["x-frame-options", "DENY"],
  ["cache-control", "no-store"],
  // With no-referrer, some browsers send the page's own posts as `Origin: null`.
  ["referrer-policy", "same-origin"],
  ["cross-origin-opener-policy", "same-origin"],
  ["cross-origin-resource-policy", "same-origin"],
]);

// Any port, since an SSH tunnel may end on another.
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?$/i;

/** Stops a site whose name was pointed at loopback, and a page of any other origin, other local ports included. */
export function refuseForeign({ host = "", origin }: IncomingHttpHeaders): Refusal | undefined {
  if (!LOOPBACK_HOST.test(host))
    return { status: 403, code: "bad_host", message: "the console answers only as 127.0.0.1 or localhost" };
  if (origin !== undefined && origin !== `http://${host.toLowerCase()}`)
    return { status: 403, code: "bad_origin", message: "the console answers only its own page" };
  return undefined;
}

const digest = (text: string): Buffer => createHash("sha256").update(text).digest();

export function refuseStranger({ authorization = "" }: IncomingHttpHeaders, secret: string): Refusal | undefined {
  const [, given = ""] = /^Bearer (.+)$/i.exec(authorization) ?? [];
  if (timingSafeEqual(digest(given), digest(secret))) return undefined;
  return { status: 401, code: "unauthorized", message: "open the whole link that `sayso serve` printed" };
}
