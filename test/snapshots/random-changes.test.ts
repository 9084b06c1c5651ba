import {
  appendFileSync,
  chmodSync,
  lstatSync,
  mkdirSync,
  renameSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { seeded } from "../support/generated.js";
import { picture, SnapshotBox } from "./project.js";

/** As bytes, one to a character. */
const NAMES = [
  "a",
  "b",
  "A",
  "a=",
  "%61",
  ".env",
  "x.log",
  "-rf",
  "sp ace",
  "new\nline",
  '"q\\',
  "\xff\xfe",
  "\xc3\xa9",
  "git~1",
  ".gitmodules",
  ".gitattributes",
  ".gitignore",
];
const CONTENTS = [
  "",
  "a\r\nb\n",
  "a\nb\r\n",
  "\0\xff",
  "* text=auto eol=crlf ident\n",
  "$Id$\n",
  "*.log\n.env\nb/\n",
  "*\n",
];

const name = fc.oneof(fc.constantFrom("a", "b"), fc.constantFrom(...NAMES));
const path = fc.array(name, { minLength: 1, maxLength: 3 });
const change = fc.record({
  how: fc.constantFrom("write", "write", "append", "backdate", "mkdir", "link", "chmod", "remove", "move"),
  path,
  other: path,
  content: fc.constantFrom(...CONTENTS),
  mode: fc.constantFrom(0o600, 0o644, 0o755, 0o640, 0o4711, 0o666),
});
type Change = typeof change extends fc.Arbitrary<infer T> ? T : never;

function make(root: string, { how, path, other, content, mode }: Change) {
  const at = (names: string[]) => Buffer.from(join(root, ...names), "latin1");
  const stats = (names: string[]) => lstatSync(at(names), { throwIfNoEntry: false });
  const clear = (names: string[]) => rmSync(at(names), { recursive: true, force: true });
  const makeWay = (names: string[]) => {
    for (const way of names.map((_, length) => names.slice(0, length))) {
      if (stats(way)?.isDirectory()) continue;
      clear(way);
      mkdirSync(at(way));
    }
  };
  makeWay(path);
  const present = stats(path);
  if (how === "chmod" && present && !present.isSymbolicLink()) {
    return chmodSync(at(path), present.isDirectory() ? mode | 0o700 : mode);
  }
  if (how === "append" && present?.isFile()) return appendFileSync(at(path), content, "latin1");
  if (how === "backdate" && present?.isFile()) {
    // The same size and the same time, as `cp -p` may leave them.
    writeFileSync(at(path), "z".repeat(present.size));
    return utimesSync(at(path), present.atimeMs / 1000, present.mtimeMs / 1000);
  }
  if (how === "move" && present && other[0] !== path[0]) {
    makeWay(other);
    clear(other);
    return renameSync(at(path), at(other));
  }
  clear(path);
  if (how === "mkdir") mkdirSync(at(path));
  else if (how === "link") symlinkSync(Buffer.from(other.join("/"), "latin1"), at(path));
  else if (how !== "remove") writeFileSync(at(path), content, "latin1");
}

test("after random commands, undo leaves the tree byte for byte as it was, and so does undoing that", async () => {
  const changes = fc.array(change, { minLength: 1, maxLength: 10 });
  const property = fc.asyncProperty(
    changes,
    changes,
    fc.array(changes, { minLength: 1, maxLength: 3 }),
    fc.nat(),
    async (committed, uncommitted, commands, pick) => {
      const box = new SnapshotBox();
      try {
        for (const one of committed) make(box.project, one);
        box.sh("git init -q --template=; git add -A --ignore-errors || true; git commit -qm first --allow-empty");
        for (const one of uncommitted) make(box.project, one);
        const steps = [];
        for (const command of commands) {
          // The picture takes in .git too, so the project's index and refs must stay as they are.
          const before = picture(box.project);
          const step = await box.begin("a command");
          for (const one of command) make(box.project, one);
          await step.end();
          steps.push({ ...step, before });
        }
        const last = picture(box.project);
        const { id, before } = steps[pick % steps.length];

        const undone = await box.undo(id);
        expect([picture(box.project), undone.left]).toEqual([before, {}]);
        await box.undo(undone.id);
        expect(picture(box.project)).toEqual(last);
      } finally {
        await box.close();
      }
    },
  );
  await fc.assert(property, seeded(160));
});
