import type { AddressInfo, Server } from "node:net";
import * as z from "zod";

const error = 'must be a host and a port, such as "0.0.0.0:7298" or "[::1]:7298"';

/** Where a server listens. Port 0 is any free one. */
export const listenAddress = z
  .string({ error })
  .regex(/^(\[[\da-fA-F:.]+\]|[\w.-]+):\d{1,5}$/, error)
  .transform((text) => {
    const colon = text.lastIndexOf(":");
    return { host: text.slice(0, colon).replace(/^\[|\]$/g, ""), port: Number(text.slice(colon + 1)) };
  })
  .refine(({ port }) => port <= 65535, error);

export type ListenAddress = z.infer<typeof listenAddress>;

/** An address or a subnet, read as a subnet. */
export const addressRange = z
  .union(
    [z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6()],
    'must be an address or a subnet, such as "10.0.0.5" or "10.1.0.0/24"',
  )
  .transform((text) => (text.includes("/") ? text : `${text}/${text.includes(":") ? 128 : 32}`));

/** The host and the port of a server that is listening, as a URL has them. */
export function addressText(host: string, server: Server): string {
  return `${host.includes(":") ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
}
