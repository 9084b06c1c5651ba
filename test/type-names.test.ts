import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";

const DECLARATION = /^(?:export )?(?:abstract )?(?:interface|type|class) (\w+)/gm;

test("no type name is declared twice in the source", () => {
  const files = ["src", "adapters"].flatMap((root) =>
    readdirSync(root, { recursive: true, encoding: "utf8" }).map((file) => join(root, file)),
  );
  const places = new Map<string, string[]>();
  for (const file of files.filter((each) => each.endsWith(".ts"))) {
    for (const [, name] of readFileSync(file, "utf8").matchAll(DECLARATION)) {
      places.set(name, [...(places.get(name) ?? []), file]);
    }
  }
  expect(places.get("Request")).toEqual(["src/model/request.ts"]);
  expect([...places].filter(([, declared]) => declared.length > 1)).toEqual([]);
});
