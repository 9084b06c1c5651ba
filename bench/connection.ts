import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { join } from "node:path";
import { range } from "../test/support/range.js";
import type { Sandbox } from "../test/support/sandbox.js";

/** A kept-alive HTTP connection that costs far less than the servers that it measures. */
export async function openConnection(socket: Socket, headers = "") {
  socket.setEncoding("latin1");
  await once(socket, "connect");
  let received = "";
  let answered = (_body: string) => {};
  socket
    .on("error", () => {})
    .on("data", (text) => {
      received += text;
      const start = received.indexOf("\r\n\r\n") + 4;
      if (start < 4 || received.length < start + Number(/content-length: (\d+)/i.exec(received)?.[1])) return;
      const body = received.slice(start);
      received = "";
      answered(body);
    });
  return {
    close: () => socket.destroy(),
    /** Throws unless the answer holds `expected`, so that no failure is timed as a success. */
    async send(method: string, path: string, body: object | undefined, expected: string) {
      const text = body ? JSON.stringify(body) : "";
      socket.write(
        `${method} ${path} HTTP/1.1\r\nhost: sayso\r\n${headers}content-length: ${text.length}\r\n\r\n${text}`,
      );
      const answer = await new Promise<string>((resolve) => {
        answered = resolve;
      });
      if (!answer.includes(expected)) throw new Error(`expected ${expected}, got ${answer}`);
      return answer;
    },
  };
}

export type Connection = Awaited<ReturnType<typeof openConnection>>;

export const connectTo = (box: Sandbox, name: "agent" | "operator") =>
  openConnection(connect(join(box.stateDir, `${name}.sock`)));

/** Makes `count` calls over `width` connections. */
export async function flood(
  socketPath: string,
  width: number,
  count: number,
  call: (over: Connection, n: number) => Promise<unknown>,
) {
  let next = 0;
  await Promise.all(
    range(width).map(async () => {
      const connection = await openConnection(connect(socketPath));
      while (next < count) await call(connection, next++);
      connection.close();
    }),
  );
}
