// Package registries on the host's loopback, each with a small package that is made on the spot.
import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { mkdirSync, mkdtempSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { site } from "./servers.js";
import type { ConfiningBox } from "./stage.js";

type Files = Record<string, string | Buffer>;

const ZIP = ["python3", "-m", "zipfile", "-c"];
const TAR = ["tar", "-czf"];

function archive(box: ConfiningBox, [program, ...options]: string[], files: Files) {
  const directory = mkdtempSync(join(box.root, "archive-"));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), content);
  }
  const tops = new Set(Object.keys(files).map((name) => name.split("/")[0]));
  execFileSync(program, [...options, "archive", ...tops], { cwd: directory, env: { PATH: "/usr/bin:/bin" } });
  return readFileSync(join(directory, "archive"));
}

/** With a token, it refuses whoever does not send that. */
async function registry(fileAt: (path: string, url: string) => string | Buffer | undefined, token?: string) {
  /** The Authorization header of each request. */
  const logins: (string | undefined)[] = [];
  const { port } = await site("127.0.0.1", ({ url: path = "", headers }, response) => {
    logins.push(headers.authorization);
    if (token && headers.authorization !== `Bearer ${token}`) return response.writeHead(401).end();
    const file = fileAt(decodeURIComponent(path), url);
    response.writeHead(file ? 200 : 404, { "content-type": path.endsWith("/") ? "text/html" : "application/json" });
    response.end(file);
  });
  const url = `http://localhost:${port}`;
  return { url, host: `localhost:${port}`, logins };
}

/** It has `greet`, a module and a program. */
export async function npmRegistry(box: ConfiningBox, token?: string) {
  const manifest = { name: "greet", version: "1.0.0", bin: { greet: "index.js" } };
  const tarball = archive(box, TAR, {
    "package/package.json": JSON.stringify(manifest),
    "package/index.js": '#!/usr/bin/env node\nconsole.log("hello");\n',
  });
  const integrity = `sha512-${hash("sha512", tarball, "base64")}`;
  const release = (url: string) => ({ ...manifest, dist: { tarball: `${url}/greet/-/greet-1.0.0.tgz`, integrity } });
  const made = await registry((path, url) => {
    if (path.endsWith(".tgz")) return tarball;
    const listing = { name: "greet", "dist-tags": { latest: "1.0.0" }, versions: { "1.0.0": release(url) } };
    return path === "/greet" ? JSON.stringify(listing) : undefined;
  }, token);
  const locked = { version: "1.0.0", resolved: release(made.url).dist.tarball, integrity, bin: manifest.bin };
  const packages = { "": { dependencies: { greet: "1.0.0" } }, "node_modules/greet": locked };
  return { ...made, lock: JSON.stringify({ lockfileVersion: 3, packages }) };
}

export function pythonIndex(box: ConfiningBox) {
  const name = "greet-1.0-py3-none-any.whl";
  const wheel = archive(box, ZIP, {
    "greet.py": "def hello(name): return f'hello {name}'\n",
    "greet-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: greet\nVersion: 1.0\n",
    "greet-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "greet-1.0.dist-info/RECORD": "",
  });
  const files: Files = { "/greet/": `<!DOCTYPE html><a href="/${name}">${name}</a>`, [`/${name}`]: wheel };
  return registry((path) => files[path]);
}

export function cargoRegistry(box: ConfiningBox) {
  const crate = archive(box, TAR, {
    "greet-1.0.0/Cargo.toml": '[package]\nname = "greet"\nversion = "1.0.0"\n',
    "greet-1.0.0/src/lib.rs": 'pub const WORD: &str = "hello";\n',
  });
  const entry = { name: "greet", vers: "1.0.0", deps: [], features: {}, cksum: hash("sha256", crate) };
  const files: Files = { "/gr/ee/greet": JSON.stringify(entry), "/greet/1.0.0/download": crate };
  return registry((path, url) => (path === "/config.json" ? JSON.stringify({ dl: url }) : files[path]));
}

export function goProxy(box: ConfiningBox) {
  const mod = "module example.com/greet\n";
  const zip = archive(box, ["python3", "-c", ZIP_FILES_ONLY], {
    "example.com/greet@v1.0.0/go.mod": mod,
    "example.com/greet@v1.0.0/greet.go": 'package greet\n\nconst Word = "hello"\n',
  });
  const files: Files = { "v1.0.0.info": '{"Version":"v1.0.0"}', "v1.0.0.mod": mod, "v1.0.0.zip": zip };
  return registry((path) => files[path.replace("/example.com/greet/@v/", "")]);
}

/** Go refuses an archive that has entries for directories. */
const ZIP_FILES_ONLY = `import pathlib, sys, zipfile
with zipfile.ZipFile(sys.argv[1], "w") as archive:
    for path in pathlib.Path(sys.argv[2]).rglob("*"):
        if path.is_file(): archive.write(path)`;

export const DEBIAN_MAVEN = "/usr/share/maven-repo";

export function mavenRepository() {
  return registry((path) => {
    // Maven 3.8 adds this old library to every plugin, and Debian has only a later one.
    const file = join(DEBIAN_MAVEN, join("/", path.replace("1.1/plexus-utils-1.1", "2.x/plexus-utils-2.x")));
    const content = file.replace(/\.sha1$/, "");
    if (!statSync(content, { throwIfNoEntry: false })?.isFile()) return undefined;
    return content === file ? readFileSync(file) : hash("sha1", readFileSync(content));
  });
}
