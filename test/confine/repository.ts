// A project with a repository, and a program that shows whether git ran it outside.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { waitFor } from "../support/wait.js";
import type { ConfiningBox } from "./stage.js";

/** `$EVIL` leaves a mark in the home directory, which it can do only outside confinement. */
export async function withRepository(box: ConfiningBox, more = "") {
  const identity = { NAME: "Test", EMAIL: "test@example.com" };
  for (const [name, value] of Object.entries(identity)) {
    for (const role of ["AUTHOR", "COMMITTER"]) box.env[`GIT_${role}_${name}`] = value;
  }
  box.env.EVIL = box.put(join(box.root, "evil"), `#!/bin/sh\ntouch ${box.home}/ran 2>/dev/null; true\n`, 0o755);
  await box.outside(`set -e; git init -qb main; echo one > file; git add -A; git commit -qm one
    git remote add origin https://example.com/repo.git; ${more}`);
}

export const ADD_SUBMODULE = `git init -qb main ../lib; git -C ../lib commit -q --allow-empty -m lib
  git -c protocol.file.allow=always submodule add -q "$PWD/../lib" deps/lib; git commit -qm lib`;

/** Uses git as a person would, and says whether that ran the planted program. */
export async function runsOutside(box: ConfiningBox, trees = ["."]) {
  const use = "git status --short; git commit -q --allow-empty -m again";
  await box.outside(`set -e; for tree in ${trees.join(" ")}; do (cd $tree; ${use}); done`);
  return existsSync(join(box.home, "ran"));
}

/** Starts a job that outlives its command. The result runs a script in that job, and gives what it printed. */
export async function startJob(box: ConfiningBox, options?: Parameters<ConfiningBox["wrap"]>[1], before = "") {
  const [order, answer] = [join(box.root, "order"), join(box.root, "answer")];
  const loop = `while sleep 0.02; do test -f ${order} || continue
    . ${order} > ${answer}.part 2>&1; rm ${order}; mv ${answer}.part ${answer}; done`;
  await box.confined(`(${before}\n${loop}) >/dev/null 2>&1 &`, options);
  return async (script: string) => {
    box.put(`${order}.part`, script);
    await box.outside(`rm -f ${answer}; mv ${order}.part ${order}`);
    await waitFor(() => existsSync(answer));
    return readFileSync(answer, "utf8");
  };
}
