import { once } from "node:events";
import { chmodSync, existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished } from "vitest";
import { privateFilesIn } from "../../src/confine/files/system.js";
import { waitFor } from "../support/wait.js";
import { type ConfiningBox, confines, test, USERS } from "./stage.js";

const CONNECT = `node -e 'require("net").connect(process.argv[1]).on("connect", function () { console.log("reached"); this.end(); }).on("error", (error) => console.log(error.code))'`;

/** A socket of the host's, which anybody may connect to. */
async function listen(path: string) {
  const server = createServer((socket) => socket.end());
  onTestFinished(() => void server.close());
  await once(server.listen({ path, writableAll: true }), "listening");
}

/** A directory that is neither the project nor home, and is not scratch either. */
function elsewhere(box: ConfiningBox) {
  const directory = join(box.root, "elsewhere");
  mkdirSync(directory);
  return { directory, profile: { scratch: [] } };
}

for (const { user, test, needed } of USERS) {
  describe(`confined, as ${user}`, confines(...needed), () => {
    test("works in its project, as the same user", async ({ box }) => {
      const { status, stdout, stderr } = await box.confined("mkdir a && echo made > a/file && id -u");
      expect({ status, stdout, stderr }).toEqual({ status: 0, stdout: await box.outside("id -u"), stderr: "" });
      expect(box.read("a/file")).toBe("made\n");
    });

    test("reads nothing of the user's outside it, by any way", async ({ box }) => {
      const secrets = [".ssh/id_ed25519", ".aws/credentials", ".netrc", "notes/diary.txt", ".sayso/config.json"];
      for (const name of secrets) box.put(join(box.home, name), "hush");
      symlinkSync(join(box.home, ".netrc"), join(box.project, "link"));
      const reads = `cd; cat ${secrets.join(" ")} ${box.project}/link; grep -rs hush ~; cat /proc/*/root/$HOME/.netrc`;
      const { stdout } = await box.confined(`${reads}; echo done`);
      expect(stdout).toBe("done\n");
    });

    test("writes nowhere else, and every such write fails", async ({ box }) => {
      const { directory, profile } = elsewhere(box);
      const paths = [
        `${box.home}/.bashrc`,
        `${directory}/file`,
        `${box.bin}/ls`,
        `${box.stateDir}/x`,
        "/made",
        "/dev/made",
      ];
      const script = `for path in ${paths.join(" ")}; do echo x > $path && echo wrote $path; done; true`;
      expect((await box.confined(script, { profile })).stdout).toBe("");
      expect(paths.filter((path) => existsSync(path))).toEqual([]);
    });

    test("cannot put anything in the place of a home or a PATH that lies in scratch", async ({ box }) => {
      const moves = [box.root, box.home, box.bin].map((path) => `mv ${path} ${path}.old && echo moved ${path}`);
      const { stdout } = await box.confined(`${moves.join("; ")}; touch ${box.bin}/ls && echo planted; true`);
      expect(stdout).toBe("");
    });

    test("has no rights with which to change its walls or the kernel", async ({ box }) => {
      const script = `grep CapEff /proc/self/status; unshare --user true && echo nested
        test $UID = 0 && grep " /proc " /proc/self/mounts | tail -1 | grep -v " ro,"
        test -e /proc/1/root${box.project} && echo init; true`;
      expect((await box.confined(script)).stdout).toMatch(/^CapEff:\s+0+\n$/);
    });

    test("shares scratch with the host, both ways", async ({ box }) => {
      const given = box.put(join(box.root, "given"), "from outside\n");
      expect((await box.confined(`cat ${given}; echo from inside > ${box.root}/left`)).stdout).toBe("from outside\n");
      expect(readFileSync(join(box.root, "left"), "utf8")).toBe("from inside\n");
    });

    test("cannot read the logins that the system keeps in scratch", async ({ box }) => {
      const scratch = join(box.root, "scratch");
      for (const name of ["krb5cc_1000", "notes"]) box.put(join(scratch, name), `${name}\n`);
      expect((await box.confined(`cat ${scratch}/*`, { profile: { scratch: [scratch] } })).stdout).toBe("notes\n");
    });

    test("reaches no socket of the host's, in scratch or in the project", async ({ box }) => {
      await box.confined("true");
      mkdirSync(join(box.root, "ssh-abc"));
      const sockets = [
        join(box.root, "ssh-abc/agent.1"),
        join(box.project, "db.sock"),
        ...["agent.sock", "courier.sock", "remote.sock"].map((name) => join(box.stateDir, name)),
      ];
      for (const path of sockets) await listen(path);
      const { stdout } = await box.confined(sockets.map((path) => `${CONNECT} ${path}`).join("; "));
      expect(stdout).toBe("EACCES\nEACCES\nENOENT\nENOENT\nENOENT\n");
    });

    test("loses sight of a socket that the host opens while it runs", async ({ box }) => {
      const socket = join(box.root, "late.sock");
      const running = box.wrap(`echo started; until test -f ${socket}; do sleep 0.05; done; ${CONNECT} ${socket}`);
      await running.waitForOutput(/started/);
      await listen(socket);
      expect((await running.done).stdout).toBe("started\nEACCES\n");
    });

    test("goes on working while the host's sockets come and go", async ({ box }) => {
      const churn = `const paths = [...Array(30).keys()].map((number) => "${box.root}/" + number + ".sock");
        const cycle = (path) => { const server = require("net").createServer().listen(path);
          setTimeout(() => server.close(() => setTimeout(cycle, 30, path)), 200 + paths.indexOf(path) * 97); };
        paths.forEach(cycle); console.log("churning");`;
      await box.spawn(process.execPath, ["-e", churn]).waitForOutput(/churning/);
      const { stdout } = await box.confined("sleep 2; wc -l < /proc/self/mountinfo");
      expect(Number(stdout)).toBeLessThan(1000);
      expect(await box.confined("echo still")).toMatchObject({ status: 0, stdout: "still\n" });
    });

    test("reaches a socket that an earlier command of its session listens on", async ({ box }) => {
      const socket = join(box.root, "own.sock");
      await box.confined(`node -e 'require("net").createServer((s) => s.end()).listen("${socket}")' >/dev/null 2>&1 &`);
      await waitFor(() => existsSync(socket));
      expect((await box.confined(`${CONNECT} ${socket}`)).stdout).toBe("reached\n");
      expect((await box.confined(`${CONNECT} ${socket}`, { ticket: { session: "other" } })).stdout).toBe("EACCES\n");
    });

    test("cannot open sayso's files, even where they lie in the project", async ({ box }) => {
      const configFile = box.put("ops/sayso.json", "hush");
      const script = `cat ops/sayso.json ${box.stateDir}/*; ls ${box.stateDir}; mv ops old && echo moved; true`;
      const profile = { projects: [box.project], reads: [`${box.stateDir}/**`] };
      expect((await box.confined(script, { profile, ticket: { configFile } })).stdout).toBe("");
    });

    test("reads and writes what rules open, but no credential there", async ({ box }) => {
      const docs = join(box.home, "docs");
      for (const name of ["a.md", "b.txt", "deep/.env", "deep/id_rsa"]) box.put(join(docs, name), `${name}\n`);
      const read = await box.confined(`cd ${docs}; cat a.md deep/.env deep/id_rsa; touch new`, {
        profile: { reads: [`${docs}/**`] },
      });
      expect(read).toMatchObject({ stdout: "a.md\n", status: 1 });
      const narrow = await box.confined(`cat ${docs}/*`, { profile: { reads: [`${docs}/*.txt`] } });
      expect(narrow.stdout).toBe("b.txt\n");
      const writes = [`${box.home}/out/**`, `${box.home}/gone/**`];
      await box.confined("mkdir -p ~/out; echo out > ~/out/log", { profile: { writes } });
      expect(existsSync(join(box.home, "gone"))).toBe(false);
      expect(readFileSync(join(box.home, "out/log"), "utf8")).toBe("out\n");
    });

    test("keeps home's dotfiles closed under a rule for all of it", async ({ box }) => {
      for (const name of [".bashrc", ".ssh/id_rsa", "notes/todo"]) box.put(join(box.home, name), `${name}\n`);
      const profile = { reads: ["/**"], writes: [`${box.home}/**`] };
      const { stdout } = await box.confined("cd; cat .bashrc .ssh/id_rsa notes/todo; echo x >> .bashrc", { profile });
      expect(stdout).toBe("notes/todo\n");
      expect(readFileSync(join(box.home, ".bashrc"), "utf8")).toBe(".bashrc\n");
    });

    test("changes no other project's repository or agents' settings under a rule for their directory", async ({
      box,
    }) => {
      const code = join(box.home, "code");
      const settings = [
        ".git/config",
        ".claude/settings.json",
        "opencode.json",
        ".github/hooks/a.json",
        ".vscode/mcp.json",
      ];
      const names = [...settings, "a.txt"].map((name) => `group/other/${name}`);
      for (const name of names) box.put(join(code, name));
      const script = `cd ${code}; for name in ${names.join(" ")}; do echo x > $name && echo $name; done`;
      expect((await box.confined(script, { profile: { writes: [`${code}/**`] } })).stdout).toBe("group/other/a.txt\n");
    });

    test("inherits no file that its agent has left open", async ({ box }) => {
      const key = box.put(join(box.home, ".netrc"), "hush");
      const words = box.wrapperWords("cat <&20; echo done");
      const { stdout } = await box.spawn("bash", ["-c", `exec 20<${key}; exec "$@"`, "bash", ...words]).done;
      expect(stdout).toBe("done\n");
    });

    test("inherits none of its wrapper's pipes", async ({ box }) => {
      const { stdout } = await box.confined("readlink /proc/$$/fd/{[3-9],??}; echo done");
      expect(stdout).toMatch(/^((pid|user):.*\n)*done\n$/);
    });

    test("is held to deny rules on paths, though git's own files stay readable", async ({ box }) => {
      for (const name of ["api/.env", "config/tracked.env", "migrations/1.sql"]) box.put(name, `${name}\n`);
      await box.outside("git init -q && git add config");
      const profile = { deniedReads: ["**/.env", "**/*.env"], deniedWrites: [`${box.project}/migrations/**`] };
      const script = `cat api/.env config/tracked.env migrations/1.sql
        echo x > migrations/1.sql || mv migrations old || mv api old || echo refused`;
      expect((await box.confined(script, { profile })).stdout).toBe("config/tracked.env\nmigrations/1.sql\nrefused\n");
    });

    test("changes nothing in a tree that it may only view", async ({ box }) => {
      box.put("file", "seen\n");
      const result = await box.confined("cat file && touch new", { profile: { projects: [], viewed: [box.project] } });
      expect(result).toMatchObject({ stdout: "seen\n", status: 1 });
      expect(box.read("new")).toBeUndefined();
    });

    test("cannot signal a process outside its session", async ({ box }) => {
      const bystander = box.spawn("sleep", ["100"]);
      expect((await box.confined(`kill -0 ${bystander.child.pid}`)).status).toBe(1);
    });
  });
}

test("a directory of the system's keeps back what others may not read", ({ box }) => {
  const root = join(box.root, "etc");
  const modes = { passwords: 0o640, hosts: 0o644, "certs/root.pem": 0o644, "app/.env": 0o644, "keys/site": 0o644 };
  for (const [name, mode] of Object.entries(modes)) box.put(join(root, name), "", mode);
  chmodSync(join(root, "keys"), 0o700);
  expect(privateFilesIn(root, 8).sort()).toEqual(["app/.env", "keys", "passwords"].map((name) => join(root, name)));
});
