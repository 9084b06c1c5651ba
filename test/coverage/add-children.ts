import { mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { mergeProcessCovs } from "@bcoe/v8-coverage";
import { convert } from "ast-v8-to-istanbul";
import { parseAstAsync, type Reporter } from "vitest/node";
import { RECORDS } from "./records.js";

const DIST = resolve("dist");

/** What all the children together ran of each file in dist. */
function readRecords() {
  const distUrl = `${pathToFileURL(DIST)}/`;
  let merged = { result: [] };
  for (const name of readdirSync(RECORDS)) {
    try {
      const { result } = JSON.parse(readFileSync(join(RECORDS, name), "utf8"));
      merged = mergeProcessCovs([merged, { result: result.filter(({ url }) => url.startsWith(distUrl)) }]);
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      console.warn(`Coverage leaves out ${name}, which its process did not finish writing.`);
    }
  }
  return merged.result;
}

/** The coverage of a built file, as that of its source files. */
async function toSources(coverage) {
  const file = fileURLToPath(coverage.url);
  const code = readFileSync(file, "utf8");
  const sourceMap = JSON.parse(readFileSync(`${file}.map`, "utf8"));
  return Object.values(await convert({ code, sourceMap, coverage, ast: parseAstAsync(code) }));
}

/** The keys of a file's statements, functions or branches, grouped by the line on which each starts. */
function keysByLine(items) {
  const lines = new Map<number, string[]>();
  for (const [key, item] of Object.entries(items)) {
    const { line } = (item.loc ?? item).start;
    lines.set(line, [...(lines.get(line) ?? []), key]);
  }
  return lines;
}

/**
 * Pairs the same items in two compilations of a file. Their columns differ, so an item is known by its line and
 * its order there. A line on which they disagree is left out, so that the figure errs on the low side.
 */
function pairKeys(ours, theirs) {
  const theirLines = keysByLine(theirs);
  return [...keysByLine(ours)].flatMap(([line, keys]) => {
    const others = theirLines.get(line);
    return others?.length === keys.length ? keys.map((key, index) => [key, others[index]]) : [];
  });
}

function addCounts(file, child) {
  for (const [key, other] of pairKeys(file.statementMap, child.statementMap)) file.s[key] += child.s[other];
  for (const [key, other] of pairKeys(file.fnMap, child.fnMap)) file.f[key] += child.f[other];
  for (const [key, other] of pairKeys(file.branchMap, child.branchMap)) {
    file.b[key] = file.b[key].map((count, arm) => count + (child.b[other][arm] ?? 0));
  }
}

/** Vitest measures only its own workers. This adds what the built CLI ran, before the report is written. */
export const addChildren: Reporter = {
  onTestRunStart() {
    rmSync(RECORDS, { recursive: true, force: true });
    mkdirSync(RECORDS, { recursive: true });
  },

  async onCoverage(total) {
    for (const script of readRecords()) {
      for (const child of await toSources(script)) {
        const file = total.data[child.path];
        if (file) addCounts(file, child);
      }
    }
    rmSync(RECORDS, { recursive: true });
    // All of dist is published, and the next build would leave the source maps there.
    const maps = readdirSync(DIST, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".map"));
    for (const name of maps) rmSync(join(DIST, name));
  },
};
