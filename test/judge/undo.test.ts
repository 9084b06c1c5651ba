// What a requester is told to take a snapshot of, and what a card says that one covers.
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { layOutCard } from "../../src/cards/layout.js";
import { plainText } from "../../src/model/message.js";
import { phraseText } from "../../src/model/phrase.js";
import { NOW, Project } from "./project.js";

const project = new Project().furnished();
afterAll(() => project.remove());
const { cwd, home } = project;
const other = join(home, "code/other");
for (const file of [join(other, ".git/HEAD"), "vendor/lib/.git/HEAD", "media/film.mp4"]) project.write(file, "");

const GAPS = [
  { path: join(cwd, ".git"), kind: "git" },
  { path: join(cwd, "vendor/lib/.git"), kind: "git" },
  { path: join(cwd, "data"), kind: "ignored" },
];

const judge = (command: string, more = {}) => project.judge({}, command, { snapshotting: { gaps: GAPS }, ...more });
const lackOf = (command: string, more = {}) => {
  const { undo } = judge(command, more);
  return undo && phraseText(undo.lack ?? [{ text: "covered" }]);
};

test.each([
  ["ls -la; git status; cat a.txt | head", []],
  ["git log > /tmp/log", []],
  ["git show HEAD:a.txt > a.txt", [cwd]],
  ["git stash", [cwd]],
  ["npm test", [cwd]],
  ['"$unknown"', [cwd]],
  ["python3 -c 'print(1)'", [cwd]],
  ["find . -name x -exec rm {} +", [cwd]],
  ["cd ~/code/other && make", [other, cwd]],
  ["git -C ~/code/other clean -f", [other, cwd]],
  ["echo 1 > ~/code/other/a.txt", [other]],
  ["rm vendor/lib/x a.txt", [join(cwd, "vendor/lib"), cwd]],
])("%s may change %j", (command, projects) => expect(judge(command).changes?.projects ?? []).toEqual(projects));

test("an edit names its files, a tool its project, and home is none", () => {
  const changesOf = (action) => judge("", { action, screen: true }).changes;
  expect(changesOf({ type: "write", path: "new.txt", content: "" })).toEqual({
    projects: [cwd],
    files: [join(cwd, "new.txt")],
  });
  expect(changesOf({ type: "tool", server: "files", name: "move", input: {} })).toEqual({ projects: [cwd] });
  expect(changesOf({ type: "write", path: join(home, "note"), content: "" })).toBeUndefined();
  expect(judge("npm test", { cwd: home }).changes).toBeUndefined();
});

const NO_FILES = "a snapshot holds only the project's files";
const UNTOLD = "what it would lose cannot be told";

test.each([
  ["rm -rf site", "covered"],
  ["rm db.sqlite3 && npm test", "covered"],
  ["rm -rf s*", "covered"],
  ["find site -name '*.py' -delete", "covered"],
  ["git reset --hard", "covered"],
  ["git checkout -- a.txt", "covered"],
  ["git clean -fd", "covered"],
  ["git clean -fdx", "snapshots leave out `data`"],
  ["rm -rf d*", "snapshots leave out `data`"],
  ["rm -rf *git", "covered"],
  ["rm data/dev.db", "snapshots leave out `data`"],
  ["rm -rf vendor", "snapshots leave out `vendor/lib/.git`"],
  ["rm -rf .git", "snapshots leave out `.git`"],
  ["rm -rf site ~/vault", `\`${home}/vault\` is outside the project`],
  ["cd ~/code/other && git reset --hard", `\`${other}\` is outside the project`],
  ["git push --force", NO_FILES],
  ["rm -rf site; git stash drop", NO_FILES],
  ["git reset --hard HEAD~2", NO_FILES],
  ["git checkout -B main", NO_FILES],
  ["psql -c 'drop table users'", NO_FILES],
  ["git clean -ffd", UNTOLD],
  ["git -C ~/code/other reset --hard", UNTOLD],
  ["GIT_WORK_TREE=~ git reset --hard", UNTOLD],
  ['rm -rf "$1"', UNTOLD],
  ['find "$1" -delete', UNTOLD],
  ['find site -delete; find "$1" -delete', UNTOLD],
  ["find site -delete; ls | xargs rm -rf", UNTOLD],
  ["find -L site -delete", UNTOLD],
  ['rm -rf site; eval "$next"', UNTOLD],
  ["npm test", undefined],
])("the card for %s says: %s", (command, expected) => expect(lackOf(command)).toBe(expected));

test("a large file that git may track is at risk from git too, and a requester without snapshots covers nothing", () => {
  const gaps = [{ path: join(cwd, "media/film.mp4") }];
  expect(lackOf("git reset --hard", { snapshotting: { gaps } })).toBe("snapshots leave out `media/film.mp4`");
  expect(lackOf("rm -rf site", { snapshotting: undefined })).toBe("this project has no snapshots");
});

test.each([
  ["rm -rf site", /Can destroy .*\nA snapshot covers this: .*sayso undo/],
  ["git push --force", /Can destroy .*\nNo snapshot covers this: a snapshot holds only/],
])("the line on the card for %s follows its warning", (command, expected) => {
  const request = { ...project.subject(command), ...judge(command), id: "k7m2pq", status: "pending", expiresAt: NOW };
  expect(plainText(layOutCard(request, "/approve", false, () => true))).toMatch(expected);
});

test("only a person may undo", () => {
  const { verdict, why } = project.judgeDocument({ defaults: { security: "full" } }, "sayso undo --force");
  expect([verdict, phraseText(why)]).toEqual(["deny", "only a person may run `sayso undo`"]);
});
