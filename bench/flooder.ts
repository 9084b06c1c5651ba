// Floods a hub from a process of its own, until it is ended. Its one argument is a FloodPlan, as JSON.
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { connect, createSecureContext } from "node:tls";
import { range } from "../test/support/range.js";
import { openConnection } from "./connection.js";
import type { FloodPlan } from "./floods.js";

const { port, ca, width, token, path, body, expected }: FloodPlan = JSON.parse(process.argv[2]);
const secureContext = createSecureContext({ ca: readFileSync(ca) });
const unique = (text: string) => text.replaceAll("UNIQUE", randomUUID());

const open = () =>
  openConnection(
    connect({ host: "127.0.0.1", port, secureContext }).on("close", () => {
      throw new Error("the hub closed a connection");
    }),
    token && `authorization: Bearer ${unique(token)}\r\n`,
  );

const connections = await Promise.all(range(width).map(open));
const call = (over: (typeof connections)[number]) =>
  over.send(body ? "POST" : "GET", path, body && JSON.parse(unique(JSON.stringify(body))), expected);
// A connection's first answer for a route that needs no work shows that its handshake is over.
await Promise.all(connections.map((over) => over.send("GET", "/v1/health", undefined, "{")));
console.log("flooding");
await Promise.all(
  connections.map(async (over) => {
    for (;;) await call(over);
  }),
);
