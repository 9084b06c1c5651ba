// Node reads certificates but makes none, and a machine may have no openssl. The layout is that of RFC 5280, in DER.
import { generateKeyPairSync, randomBytes, sign, X509Certificate } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

const DAY_MS = 86_400_000;

/** A tag, a length and the content. */
function value(tag: number, ...parts: (Uint8Array | string)[]) {
  const content = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const size = content.length;
  const length = size < 0x80 ? [size] : size < 0x100 ? [0x81, size] : [0x82, size >> 8, size & 0xff];
  return Buffer.concat([Buffer.from([tag, ...length]), content]);
}

const sequence = (...parts: Buffer[]) => value(0x30, ...parts);
const integer = (...bytes: number[]) => value(0x02, Buffer.from(bytes));
const identifier = (hex: string) => value(0x06, Buffer.from(hex, "hex"));
const time = (ms: number) => value(0x17, `${new Date(ms).toISOString().replace(/\D/g, "").slice(2, 14)}Z`);
const extension = (id: Buffer, content: Buffer) => sequence(id, value(0x04, content));

const ECDSA_WITH_SHA256 = sequence(identifier("2a8648ce3d040302"));
const COMMON_NAME = identifier("550403");
const SUBJECT_ALT_NAME = identifier("551d11");
const BASIC_CONSTRAINTS = identifier("551d13");
const TRUE = value(0x01, Buffer.from([0xff]));

/** `IP:127.0.0.1` or `DNS:localhost`. */
function hostName(host: string) {
  const [kind, name] = host.split(":");
  return kind === "IP" ? value(0x87, Buffer.from(name.split(".").map(Number))) : value(0x82, name);
}

/** Makes `NAME.crt` and `NAME.key` in a directory, signed by itself, and gives their paths. */
export function makeCertificate(directory: string, name = "hub", hosts = "IP:127.0.0.1,DNS:localhost") {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "prime256v1" });
  const owner = sequence(value(0x31, sequence(COMMON_NAME, value(0x0c, "hub"))));
  const extensions = sequence(
    extension(SUBJECT_ALT_NAME, sequence(...hosts.split(",").map(hostName))),
    extension(BASIC_CONSTRAINTS, sequence(TRUE)), // It is its own authority.
  );
  const content = sequence(
    value(0xa0, integer(2)), // version 3
    integer(1, ...randomBytes(8)), // the serial number
    ECDSA_WITH_SHA256,
    owner,
    sequence(time(Date.now() - 60_000), time(Date.now() + 2 * DAY_MS)),
    owner,
    publicKey.export({ type: "spki", format: "der" }),
    value(0xa3, extensions),
  );
  const signature = value(0x03, Buffer.from([0]), sign("sha256", content, privateKey));

  const [cert, key] = [join(directory, `${name}.crt`), join(directory, `${name}.key`)];
  writeFileSync(cert, new X509Certificate(sequence(content, ECDSA_WITH_SHA256, signature)).toString());
  writeFileSync(key, privateKey.export({ type: "pkcs8", format: "pem" }), { mode: 0o600 });
  return { cert, key };
}
