// Where a connection goes: a host in one spelling, and a port.
import { BlockList, isIP } from "node:net";

export interface Endpoint {
  host: string;
  port: number;
}

/** The name of this machine's loopback, however a program spelled it. */
export const LOCALHOST = "localhost";
export const LOCALHOST_SPELLINGS = [LOCALHOST, "127.0.0.1", "[::1]", "0.0.0.0", "[::]"];

const MAX_HOST_CHARS = 253;

/** Tests an address, which may be in brackets, against subnets such as `10.0.0.0/8`. A name is in none. */
export function subnets(...ranges: string[]): (host: string) => boolean {
  const familyOf = (address: string): "ipv4" | "ipv6" => (isIP(address) === 4 ? "ipv4" : "ipv6");
  const list = new BlockList();
  for (const [address = "", bits] of ranges.map((range) => range.split("/"))) {
    list.addSubnet(address, Number(bits), familyOf(address));
  }
  return (host) => isIP(withoutBrackets(host)) !== 0 && list.check(withoutBrackets(host), familyOf(host));
}

export const withoutBrackets = (host: string): string => host.replace(/^\[(.*)\]$/, "$1");

const isReservedV4 = subnets(
  ...["0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12"],
  ...["192.0.0.0/24", "192.168.0.0/16", "198.18.0.0/15", "224.0.0.0/3"],
);
const isGlobalV6 = subnets("2000::/3");
const isLoopbackAddress = subnets("127.0.0.0/8");
/** NAT64 and 6to4 carry an IPv4 address in an IPv6 one. */
const CARRIED_V4 = [/^\[64:ff9b::(\w+):(\w+)\]$/, /^\[2002:(\w+):(\w*)/];

function dotted(high = "", low = ""): string {
  return [high, low].flatMap((half) => [Number(`0x0${half}`) >> 8, Number(`0x0${half}`) & 255]).join(".");
}

/** The one spelling of a host's name or address, as a URL has it. Undefined if the text is neither. */
export function endpointHost(text: string): string | undefined {
  const url = `http://${isIP(text) === 6 ? `[${text}]` : text}`;
  if (!/^([^\s/\\:@?#%]+|\[?[\da-f:.]+\]?)$/i.test(text) || !URL.canParse(`${url}:1`)) return undefined;
  const name = new URL(url).hostname.replace(/\.$/, "");
  const mapped = /^\[::ffff:(\w+):(\w+)\]$/.exec(name);
  const host = mapped ? dotted(mapped[1], mapped[2]) : name;
  if (host.length > MAX_HOST_CHARS || !/^([\w-]+(\.[\w-]+)*|\[.+\])$/.test(host)) return undefined;
  return LOCALHOST_SPELLINGS.includes(host) ? LOCALHOST : host;
}

/** This and the next take a host as `endpointHost` spells it. */
export function isLoopback(host: string): boolean {
  return host === LOCALHOST || host.endsWith(`.${LOCALHOST}`) || isLoopbackAddress(host);
}

/** Whether it is known, without a lookup, to be this machine or out of the internet's reach. */
export function isPrivate(host: string): boolean {
  if (!host.startsWith("[")) return isLoopback(host) || isReservedV4(host);
  const carried = CARRIED_V4.map((form) => form.exec(host)).find(Boolean);
  return carried ? isReservedV4(dotted(carried[1], carried[2])) : !isGlobalV6(host);
}

/** A grant for a host that names no port holds for these. */
export function isOnWebPort({ host, port }: Endpoint): boolean {
  return (port === 80 || port === 443) && !isLoopback(host);
}

export const endpointText = ({ host, port }: Endpoint): string => `${host}:${port}`;
