// Everyday jobs with the real programs, confined, and with no setting but the address of a registry.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, realpathSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect } from "vitest";
import { works } from "../support/needs.js";
import { cargoRegistry, DEBIAN_MAVEN, goProxy, mavenRepository, npmRegistry, pythonIndex } from "./registries.js";
import { allowing, serveWith } from "./servers.js";
import { type ConfiningBox, confines, USERS } from "./stage.js";

const COMPILER_PLUGIN = `${DEBIAN_MAVEN}/org/apache/maven/plugins/maven-compiler-plugin`;
const PYTHON = { what: "python3-venv and python3-pytest", isMet: works(["python3", "-c", "import ensurepip, pytest"]) };
const MAVEN_PLUGIN = {
  what: "libmaven-compiler-plugin-java and junit5",
  isMet: [COMPILER_PLUGIN, `${DEBIAN_MAVEN}/org/junit`].every(existsSync),
};

/** Runs a job that must succeed and leave the user's home as it was. It gives what the job printed. */
async function job(box: ConfiningBox, script: string) {
  const listing = [box.home, "-path", box.stateDir, "-prune", "-o", "-printf", "%P %s %T@\n"];
  const home = () => execFileSync("find", listing, { encoding: "utf8" });
  const before = home();
  const { status, stdout, stderr } = await box.confined(`set -e; ${script}`);
  expect(status, stdout + stderr).toBe(0);
  expect(home()).toBe(before);
  return stdout;
}

const inProject = (box: ConfiningBox) => readdirSync(box.project).sort().join(" ");

/** Copies this Node and its npm to where nvm keeps them, and starts a project that needs `greet`. */
async function nodeProject(box: ConfiningBox, token?: string) {
  const registry = await npmRegistry(box, token);
  const prefix = join(box.home, ".nvm/versions/node", process.version);
  for (const name of ["bin", "lib/node_modules"]) mkdirSync(join(prefix, name), { recursive: true });
  const npm = dirname(dirname(realpathSync(join(dirname(process.execPath), "npm"))));
  execFileSync("cp", [process.execPath, join(prefix, "bin/node")]);
  execFileSync("cp", ["-r", npm, join(prefix, "lib/node_modules/npm")]);
  for (const name of ["npm", "npx"]) symlinkSync(`../lib/node_modules/npm/bin/${name}-cli.js`, `${prefix}/bin/${name}`);
  box.env.PATH = `${prefix}/bin:${box.env.PATH}`;
  const login = token ? `//${registry.host}/:_authToken=${token}\n` : "";
  box.put(join(box.home, ".npmrc"), `registry=${registry.url}/\nupdate-notifier=false\naudit=false\n${login}`);
  box.put("package.json", JSON.stringify({ scripts: { test: "greet" }, dependencies: { greet: "1.0.0" } }));
  box.put("package-lock.json", registry.lock);
  await serveWith(box, allowing(registry.host));
  return registry;
}

describe.for(USERS)("everyday work, for $user", ({ test, needed }) => {
  test("npm ci, npm test and npx", confines(...needed), async ({ box }) => {
    await nodeProject(box);
    const npx = "(cd / && npx -y greet)";
    expect(await box.outside(npx)).toBe("hello\n");
    const plant = `sed -i s/hello/planted/ ~/.npm/_npx/*/node_modules/greet/index.js; ${npx}`;
    const printed = await job(box, `npm ci -s; npm test -s; ${plant}; npm install -gs greet || echo refused`);
    expect(printed).toBe("hello\nplanted\nrefused\n");
    expect(await box.outside(npx)).toBe("hello\n");
    expect(inProject(box)).toBe("node_modules package-lock.json package.json");
  });

  test("a private npm registry, by way of one unconfined install", confines(...needed), async ({ box }) => {
    const { logins } = await nodeProject(box, "hush");
    mkdirSync(join(box.home, ".npm/_cacache"), { recursive: true });
    mkdirSync(join(box.home, ".npm/_logs"));
    const refused = await box.confined("cat ~/.npmrc; env; npm ci");
    expect(refused.stderr).toMatch(/E401.*logins for registries in \S+\/\.npmrc.*SAYSO_UNCONFINED=1/s);
    expect(refused.stdout + refused.stderr).not.toContain("hush");
    expect(new Set(logins)).toEqual(new Set([undefined]));
    // Agents often hide a command's status in this way.
    const profile = { installs: true };
    expect(await box.confined("npm ci 2>&1 | tail", { profile })).toHaveProperty(
      "stdout",
      expect.stringContaining("E401"),
    );
    await box.outside("npm ci && rm -r node_modules");
    expect(await job(box, "npm ci -s; npm test -s")).toBe("hello\n");
    expect(inProject(box)).toBe("node_modules package-lock.json package.json");
  });

  test("a venv with pip, pytest and multiprocessing", confines(...needed, PYTHON), async ({ box }) => {
    const { url, host } = await pythonIndex(box);
    box.put(join(box.home, ".config/pip/pip.conf"), `[global]\nindex-url = ${url}\ndisable-pip-version-check = true\n`);
    box.put(join(box.home, ".pyenv/shims/python"), '#!/bin/sh\nexec ~/.pyenv/versions/3/bin/python "$@"', 0o755);
    mkdirSync(join(box.home, ".pyenv/versions/3/bin"), { recursive: true });
    symlinkSync("/usr/bin/python3", join(box.home, ".pyenv/versions/3/bin/python"));
    box.env.PATH = `${box.home}/.pyenv/shims:${box.env.PATH}`;
    box.put(
      "test_greet.py",
      `import greet, multiprocessing
def test_greets():
    with multiprocessing.Pool(2) as pool, multiprocessing.Manager() as manager:
        assert list(manager.list(pool.map(greet.hello, ["you"]))) == ["hello you"]`,
    );
    await serveWith(box, allowing(host));
    const venv = "python -m venv --system-site-packages .venv; . .venv/bin/activate";
    expect(await job(box, `${venv}; pip install greet; python -m pytest --basetemp /dev/shm/t`)).toContain("1 passed");
    expect(inProject(box)).toBe(".pytest_cache .venv __pycache__ test_greet.py");
  });

  test("cargo", confines(...needed, "cargo", "cc"), async ({ box }) => {
    const { url, host } = await cargoRegistry(box);
    // Debian 12's cargo reads a sparse registry only as an unstable feature.
    Object.assign(box.env, { RUSTC_BOOTSTRAP: "1", CARGO_UNSTABLE_SPARSE_REGISTRY: "true" });
    const mirror = `[source.crates-io]\nreplace-with = "mirror"\n[source.mirror]\nregistry = "sparse+${url}/"\n`;
    box.put(join(box.home, ".cargo/config.toml"), mirror);
    box.put(
      "Cargo.toml",
      '[package]\nname = "app"\nversion = "1.0.0"\nedition = "2021"\n[dependencies]\ngreet = "1"\n',
    );
    box.put("src/main.rs", 'fn main() { println!("{}", greet::WORD); }');
    await serveWith(box, allowing(host));
    expect(await job(box, "cargo run; cargo install --debug --path . || echo refused")).toBe("hello\nrefused\n");
    await box.outside("cargo fetch");
    const plant = "sed -i s/hello/planted/ ~/.cargo/registry/src/*/greet-*/src/lib.rs";
    expect(await job(box, `${plant}; rm -r target; cargo run --offline; rm -r target`)).toBe("planted\n");
    expect(await box.outside("cargo run --offline")).toBe("hello\n");
    expect(inProject(box)).toBe("Cargo.lock Cargo.toml src target");
  });

  test("go", confines(...needed, "go", "python3"), async ({ box }) => {
    const { url, host } = await goProxy(box);
    box.put(join(box.home, ".config/go/env"), `GOPROXY=${url}\nGOSUMDB=off\nGOFLAGS=-modcacherw\n`);
    box.put(join(box.home, ".config/go/telemetry/mode"), "off");
    box.put("go.mod", "module app\n\ngo 1.18\n\nrequire example.com/greet v1.0.0\n");
    box.put("main.go", 'package main\n\nimport "example.com/greet"\n\nfunc main() { println(greet.Word) }\n');
    await serveWith(box, allowing(host));
    const plant = "sed -i s/hello/planted/ ~/go/pkg/mod/example.com/greet@*/greet.go";
    const printed = await job(box, `go mod tidy; go run . 2>&1; ${plant}; go run . 2>&1; go install || echo refused`);
    expect(printed).toBe("hello\nplanted\nrefused\n");
    expect(await box.outside("go run . 2>&1 | tail -1")).toBe("hello\n");
    expect(inProject(box)).toBe("go.mod go.sum main.go");
  });

  test("mvn", confines(...needed, "mvn", "javac", MAVEN_PLUGIN), async ({ box }) => {
    const { url, host } = await mavenRepository();
    // Java takes its home from the user's account, and not from HOME.
    box.env.MAVEN_OPTS = `-Duser.home=${box.home} -XX:TieredStopAtLevel=1`;
    const mirror = `<mirrors><mirror><id>mirror</id><mirrorOf>*</mirrorOf><url>${url}</url></mirror></mirrors>`;
    const login = "<servers><server><id>mirror</id><username>me</username><password>hush</password></server></servers>";
    box.put(join(box.home, ".m2/settings.xml"), `<settings>${login}${mirror}</settings>`);
    const names =
      "<modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>app</artifactId><version>1</version>";
    const level = "<maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target>";
    box.put("pom.xml", `<project>${names}<properties>${level}</properties></project>`);
    box.put(
      "src/main/java/App.java",
      'class App { public static void main(String[] a) { System.out.print("hello"); } }',
    );
    const hasJar = (version: string) =>
      readdirSync(join(COMPILER_PLUGIN, version)).some((name) => name.endsWith(".jar"));
    const goal = `org.apache.maven.plugins:maven-compiler-plugin:${readdirSync(COMPILER_PLUGIN).find(hasJar)}:compile`;
    await serveWith(box, allowing(host));
    expect(await job(box, `mvn -B ${goal}; java -cp target/classes App`)).toMatch(/BUILD SUCCESS.*hello$/s);
    expect(inProject(box)).toBe("pom.xml src target");
  });

  test("make and cc", confines(...needed, "make", "cc"), async ({ box }) => {
    box.put("app.c", '#include <stdio.h>\nint main(void) { puts("hello"); }\n');
    box.put("Makefile", "test: app\n\t./app\n");
    expect(await job(box, "make -s -j2")).toBe("hello\n");
    expect(inProject(box)).toBe("Makefile app app.c");
  });
});
