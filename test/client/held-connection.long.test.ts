import { expect } from "vitest";
import { serveWith, site } from "../confine/servers.js";
import { confines, test } from "../confine/stage.js";

test(
  "a connection that nobody answers is refused, and its card stays for a retry",
  confines("curl"),
  async ({ box }) => {
    const [made] = await Promise.all([site(), serveWith(box)]);
    const { stdout, stderr } = await box.confined(`curl -s ${made.url}`);
    const { id } = await box.firstPending();
    for (const output of [stdout, stderr]) expect(output).toContain(`request ${id} is waiting for a person's decision`);
    expect(made.connections).toBe(0);
    await box.decide(id, "allow-once");
    expect((await box.confined(`curl -sS ${made.url}`)).stdout).toBe("hello\n");
  },
);
