import { describe, expect, test } from "vitest";
import { snapshotBox } from "./project.js";

describe("a person's changes", () => {
  test("stay, whether they came between commands or after them", async () => {
    const box = snapshotBox("echo 0 | tee a b c d > e");
    const { id } = await box.command("echo agent | tee a b > c; mkdir new; touch new/made");
    box.sh("echo person | tee b d > e");
    await box.command("echo again | tee -a b >> d");
    box.sh("echo person | tee c > new/own");
    expect((await box.undo(id)).left).toEqual({ b: "changed", c: "changed" });
    expect(box.sh("cat a b c d e; ls new").split("\n")).toEqual([
      "0",
      "person",
      "again",
      "person",
      "person",
      "person",
      "own",
      "",
    ]);
  });

  test("are overwritten by force, and come back when that is undone", async () => {
    const box = snapshotBox("echo 0 > a");
    await box.command("echo agent > a");
    box.sh("echo person > a");
    await box.undo(undefined, { force: true });
    expect(box.read("a")).toBe("0\n");
    await box.undo();
    expect(box.read("a")).toBe("person\n");
  });
});

describe("what a snapshot left out", () => {
  test("is not taken for new when it comes to be held", async () => {
    const box = snapshotBox("echo dist > .gitignore; mkdir dist; echo built > dist/app.js");
    await box.command("rm .gitignore");
    expect((await box.undo()).left).toEqual({ dist: "lost" });
    expect([box.read(".gitignore"), box.read("dist/app.js")]).toEqual(["dist\n", "built\n"]);
  });

  test("is never removed, and is overwritten only by force", async () => {
    const box = snapshotBox("echo small > grows");
    const { id } = await box.command(
      "truncate -s 101M grows; mkdir -p pkg/node_modules; touch pkg/a pkg/node_modules/b",
    );
    expect((await box.undo(id)).left).toEqual({ grows: "unsaved", "pkg/node_modules": "made" });
    await box.undo(id, { force: true });
    expect([box.read("grows"), box.read("pkg/a"), box.read("pkg/node_modules/b")]).toEqual(["small\n", undefined, ""]);
  });
});
