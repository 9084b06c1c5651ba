import { existsSync, mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Sandbox } from "../support/sandbox.js";
import { waitFor } from "../support/wait.js";

const PROGRAM = "/usr/sbin/nginx";
export const NGINX = { what: "nginx", isMet: existsSync(PROGRAM) };

/** Runs nginx as one process, which ends with the sandbox. `settings` go in its `http` block. */
export async function startNginx(box: Sandbox, settings: string) {
  const folder = mkdtempSync(join(box.root, "nginx-"));
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${kind};`);
  const http = `access_log off; ${temporary.join(" ")}\n${settings}`;
  writeFileSync(join(folder, "nginx.conf"), `daemon off; master_process off; pid pid; events {} http { ${http} }`);
  const nginx = box.spawn(PROGRAM, ["-p", folder, "-c", "nginx.conf", "-e", "stderr"]);
  // It writes this file once it listens.
  await waitFor(() => {
    if (nginx.output.includes("[emerg]")) throw new Error(nginx.output);
    return existsSync(join(folder, "pid"));
  });
}
