// Carries out the Dockerfile with no Docker engine. A directory stands for each stage's or container's root, and the
// paths in commands and files are moved below it. An instruction that is not known here is an error.
import { chmodSync, cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { npmEnv } from "../../package/npm.js";
import { Running } from "../../support/process.js";

const IS_ROOT = process.getuid?.() === 0;
const HOME = "/home/node";

export class Image {
  workdir = "/";
  /** Only root can take it on. For anybody else, everything runs unprivileged as it is. */
  user: { uid: number; gid: number } | undefined;
  entrypoint: string[] = [];
  cmd: string[] = [];
  healthcheck: string[] = [];
  exposed: string[] = [];

  constructor(readonly root: string) {}

  /** Moves the paths that are the image's own below its root. */
  place(text: string) {
    return text.replace(/(?<![\w./-])\/(app|etc\/sayso|home\/node|run\/secrets)\b/g, (path) => this.root + path);
  }

  write(path: string, text: string, mode = 0o444) {
    mkdirSync(dirname(this.root + path), { recursive: true });
    writeFileSync(this.root + path, this.place(text), { mode });
  }

  start([program, ...args]: string[], env: object = {}) {
    const PATH = `${this.root}/usr/local/bin:/usr/bin:/bin`;
    const options = { env: { PATH, HOME: this.root + HOME, ...env }, cwd: this.root + this.workdir };
    const placed = args.map((arg) => this.place(arg));
    return new Running(program, placed, { ...options, ...(IS_ROOT && this.user) });
  }

  async run(command: string, env?: object) {
    const { status, stdout, stderr } = await this.start(["sh", "-c", command], env).done;
    if (status !== 0) throw new Error(`${command} ended with ${status}:\n${stdout}${stderr}`);
  }
}

/** What the official image brings: Node, and a home for its user. */
async function baseImage(name: string, root: string) {
  if (!/^node:\d+-slim$/.test(name)) throw new Error(`${name} is not the official Node image`);
  cpSync(process.execPath, `${root}/usr/local/bin/node`);
  mkdirSync(root + HOME, { recursive: true });
  const image = new Image(root);
  if (IS_ROOT) await image.run(`chown 1000:1000 ${HOME}`);
  return image;
}

const linesOf = (file: string) => readFileSync(file, "utf8").match(/^[^#\n].*/gm) ?? [];

function copyContext(context: string) {
  const [first, ...exceptions] = linesOf(".dockerignore");
  if (first !== "*" || !exceptions.every((line) => line.startsWith("!"))) throw new Error("expected * and exceptions");
  for (const line of exceptions) cpSync(line.slice(1), join(context, line.slice(1)), { recursive: true });
}

/** Gives a function that makes a container's root. The earlier stages are built once, and the last one each time. */
export async function build(scratch: string) {
  const context = join(scratch, "context");
  copyContext(context);
  const stages = new Map<string, Image>();

  async function buildStage([from, ...instructions]: string[], root: string) {
    const [, base, , name] = from.split(" ");
    const image = await baseImage(base, root);
    for (const line of instructions) {
      const [verb, ...words] = line.split(" ");
      const list = () => JSON.parse(line.slice(line.indexOf("[")));
      if (verb === "WORKDIR") image.workdir = words[0];
      else if (verb === "COPY") copy(image, words);
      // npm needs this machine's registry and cache settings.
      else if (verb === "RUN") await image.run(words.join(" "), words[0] === "npm" ? npmEnv : {});
      else if (verb === "USER")
        image.user = { uid: Number.parseInt(words[0], 10), gid: Number(words[0].split(":")[1]) };
      else if (verb === "EXPOSE") image.exposed = words;
      else if (verb === "HEALTHCHECK") image.healthcheck = list();
      else if (verb === "ENTRYPOINT") image.entrypoint = list();
      else if (verb === "CMD") image.cmd = list();
      else throw new Error(`this test cannot carry out: ${line}`);
      mkdirSync(root + image.workdir, { recursive: true });
    }
    stages.set(name, image);
    return image;
  }

  function copy(image: Image, words: string[]) {
    const flag = (name: string) => words.find((word) => word.startsWith(`--${name}=`))?.split("=")[1];
    const [from, to] = words.slice(-2);
    const [stage, mode] = [flag("from"), flag("chmod")];
    const target = join(image.root, to.startsWith("/") ? "" : image.workdir, to);
    cpSync(join(stage ? stages.get(stage).root : context, from), target, { recursive: true, verbatimSymlinks: true });
    if (!mode) return;
    writeFileSync(target, image.place(readFileSync(target, "utf8")));
    chmodSync(target, Number.parseInt(mode, 8));
  }

  const texts = linesOf("Dockerfile")
    .join("\n")
    .split(/\n(?=FROM )/);
  const [last, ...earlier] = texts.map((text) => text.split("\n")).reverse();
  for (const [index, stage] of earlier.reverse().entries()) await buildStage(stage, join(scratch, `stage${index}`));
  return (name: string) => buildStage(last, join(scratch, name));
}
