import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { Ajv } from "ajv";
import { expect } from "vitest";
import { test } from "../support/fixtures.js";
import { run } from "./npm.js";

const SOURCES = {
  "npm pack": (box) => {
    run(".", "npm", "pack", "--pack-destination", box.root);
    return join(box.root, `sayso-${JSON.parse(readFileSync("package.json", "utf8")).version}.tgz`);
  },
  "a git URL": () => `git+${pathToFileURL(resolve("."))}#${run(".", "git", "rev-parse", "HEAD").trim()}`,
};

const AGENT = `import { type Answer, SaysoClient } from "sayso";
const answer: Answer = await new SaysoClient().ask({ command: "true", cwd: "/" });
// @ts-expect-error
answer.status === "maybe";
console.log(answer.status);
`;

test.for(Object.entries(SOURCES))(
  "installed from %s, the demo runs and the client imports",
  { timeout: 900_000 },
  async ([, source], { box }) => {
    const app = join(box.root, "app");
    mkdirSync(app);
    writeFileSync(join(app, "package.json"), '{ "type": "module" }');
    run(app, "npm", "install", "--prefer-offline", source(box));

    const sayso = join(app, "node_modules/.bin/sayso");
    expect(await box.spawn(sayso, ["demo"]).done).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/Allowed always.*Denied/s),
    });

    writeFileSync(join(app, "agent.ts"), AGENT);
    run(app, resolve("node_modules/.bin/tsc"), "--strict", "--module", "nodenext", "--target", "es2022", "agent.ts");
    await box.spawn(sayso, ["serve"]).waitForOutput(/ready/);
    expect((await box.spawn(process.execPath, [join(app, "agent.js")]).done).stdout).toBe("allowed\n");

    const read = (name) => JSON.parse(readFileSync(join(app, "node_modules/sayso", name), "utf8"));
    const accepts = (name, value) =>
      new Ajv({ strict: false, validateFormats: false }).validate(read(`dist/schemas/${name}.schema.json`), value);
    await box.decide((await box.ask("date > out.txt")).id, "allow-for", { duration: "1h" });
    expect([
      accepts("config", { ...read("config.example.json"), $schema: "x" }),
      accepts("exec-approvals", box.policy()),
    ]).toEqual([true, true]);
    expect([accepts("config", { channel: {} }), accepts("exec-approvals", { agents: { a: { ask: "no" } } })]).toEqual([
      false,
      false,
    ]);
  },
);
