import { expect, test } from "vitest";
import { clientAddress } from "../../src/api/hub/forwarded.js";
import { subnets } from "../../src/base/endpoint.js";
import { addressRange } from "../../src/config/address.js";

const isProxy = subnets(...["10.0.0.5", "10.1.0.0/24", "fd00::1"].map((text) => addressRange.parse(text)));

test.each([
  ["192.0.2.1", "192.0.2.7", "192.0.2.1"],
  ["10.0.0.5", undefined, "10.0.0.5"],
  ["10.0.0.5", "192.0.2.7", "192.0.2.7"],
  ["::ffff:10.0.0.5", "192.0.2.7", "192.0.2.7"],
  ["fd00::1", "2001:db8::7", "2001:db8::7"],
  ["10.0.0.5", "192.0.2.66, 192.0.2.7,10.1.0.9", "192.0.2.7"],
  ["10.0.0.5", "192.0.2.7:50123", "192.0.2.7"],
  ["10.0.0.5", "[2001:db8::7]:50123", "2001:db8::7"],
  ["10.0.0.5", "192.0.2.66, =cmd|<b>", "10.0.0.5"],
  ["10.0.0.5", "fe80::1%any-words-at-all", "10.0.0.5"],
])("a call from %s, forwarded for %s, is from %s", (peer, header, client) => {
  expect(clientAddress(peer, header, isProxy)).toBe(client);
});

test.each(["proxy.example.com", "10.0.0.0/33", "10.0.0.0/", "*"])("%s is refused as a proxy's address", (text) => {
  expect(addressRange.safeParse(text).success).toBe(false);
});
