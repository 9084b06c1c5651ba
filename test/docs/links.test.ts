import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import Slugger from "github-slugger";
import { describe, expect, test } from "vitest";
import { tokensOf } from "./markdown.js";

/** The text of each file, by its path from the repository's root. */
type Files = Map<string, string>;

/** A command that fetches the package of that name from the registry, where it is somebody else's. */
const BY_NPM_NAME =
  /\b(?:npx|bunx|(?:npm|pnpm|yarn|bun)(?: global)? (?:i|install|add|update|exec|dlx))(?: -\S+)* sayso(?![\w/-]|\.\w).*/g;

/** The policy page shows that the guard denies this command. It is not advice. */
const DENIED_EXAMPLE = /^npx sayso approve /;

function trackedFiles(): Files {
  const listed = execFileSync("git", ["ls-files", "-z"], { encoding: "utf8" });
  const paths = listed.split("\0").filter((path) => existsSync(path));
  return new Map(paths.map((path) => [path, readFileSync(path, "utf8")]));
}

const pagesOf = (files: Files) => [...files.keys()].filter((path) => path.endsWith(".md"));

/** Tests are left out, since they make up paths and commands. */
const outsideTests = (files: Files) => [...files].filter(([path]) => !path.startsWith("test/"));

const plainText = (token) => token.tokens?.map(plainText).join("") ?? token.text;

/** The anchors that GitHub gives to a page's headings. */
function anchorsOf(markdown: string) {
  const slugger = new Slugger();
  const headings = tokensOf(markdown).filter(({ type }) => type === "heading");
  return headings.map((heading) => slugger.slug(plainText(heading)));
}

/** A page's links and images that point into the repository. */
function linksOf(files: Files, page: string) {
  return tokensOf(files.get(page))
    .filter(({ type, href }) => (type === "link" || type === "image") && !URL.canParse(href))
    .map(({ href }) => {
      const [path, anchor] = href.split("#").map(decodeURIComponent);
      return { href, anchor, target: path ? posix.join(posix.dirname(page), path) : page };
    });
}

function resolves(files: Files, { target, anchor }) {
  if (files.has(target)) return !anchor || anchorsOf(files.get(target)).includes(anchor);
  const directory = posix.join(target, "/");
  return [...files.keys()].some((path) => path.startsWith(directory));
}

const brokenLinks = (files: Files) =>
  pagesOf(files).flatMap((page) =>
    linksOf(files, page)
      .filter((link) => !resolves(files, link))
      .map(({ href }) => `${page}: ${href}`),
  );

/** Pages that a message, a comment or a setting names, and that are not there. */
const brokenMentions = (files: Files) =>
  outsideTests(files)
    .filter(([path]) => !path.endsWith(".md"))
    .flatMap(([path, text]) =>
      [...text.matchAll(/\b(docs\/[\w/-]+\.md)(?:#([\w-]+))?/g)]
        .filter(([, target, anchor]) => !resolves(files, { target, anchor }))
        .map(([mention]) => `${path}: ${mention}`),
    );

function unreachablePages(files: Files) {
  const pages = pagesOf(files);
  // A loop over a set also visits what is added meanwhile.
  const reached = new Set(["README.md"]);
  for (const page of reached) {
    for (const { target } of linksOf(files, page)) if (pages.includes(target)) reached.add(target);
  }
  return pages.filter((page) => page.startsWith("docs/") && !reached.has(page));
}

const installsByName = (files: Files) =>
  outsideTests(files).flatMap(([path, text]) =>
    (text.match(BY_NPM_NAME) ?? [])
      .filter((command) => !DENIED_EXAMPLE.test(command))
      .map((command) => `${path}: ${command}`),
  );

describe("in this repository", () => {
  const files = trackedFiles();

  test("every link, image and anchor resolves", () => {
    expect(brokenLinks(files)).toEqual([]);
  });

  test("every page that the source names exists", () => {
    expect(brokenMentions(files)).toEqual([]);
  });

  test("every page of the manual can be reached from the README", () => {
    expect(pagesOf(files)).toContain("docs/guide.md");
    expect(unreachablePages(files)).toEqual([]);
  });

  test("nothing tells people to install sayso by its name on npm", () => {
    expect(installsByName(files)).toEqual([]);
  });
});

describe("in a manual with faults, the same checks find", () => {
  const manual = (files: Record<string, string>) => new Map(Object.entries(files));

  test("a missing page, image or anchor, also in a table or a list", () => {
    const files = manual({
      "README.md":
        "[a](docs/a.md#what-always-grants) [b](docs/a.md#configjson-1) [c](docs/) [d](https://example.com/x)",
      "docs/a.md": [
        '# What "always" grants',
        "## `config.json`",
        "## config.json",
        "[up](../README.md) [here](#configjson) `[code](no.md)` ![image](gone.png)",
        "| page |\n| --- |\n| [table](b.md) |",
        "- [list](#configjson-2) [case](../readme.md) [comment](#comment)",
        "```sh\n# comment\n```",
      ].join("\n\n"),
    });
    const broken = ["gone.png", "b.md", "#configjson-2", "../readme.md", "#comment"];
    expect(brokenLinks(files)).toEqual(broken.map((href) => `docs/a.md: ${href}`));
  });

  test("a message that names a missing page or heading", () => {
    const files = manual({ "docs/a.md": "# A", "src/a.ts": '"See docs/a.md#a, docs/a.md#b and docs/old.md."' });
    expect(brokenMentions(files)).toEqual(["src/a.ts: docs/a.md#b", "src/a.ts: docs/old.md"]);
  });

  test("pages that link only to each other", () => {
    const files = manual({
      "README.md": "[a](docs/a.md)",
      "docs/a.md": "[b](reference/b.md)",
      "docs/reference/b.md": "",
      "docs/c.md": "[d](d.md)",
      "docs/d.md": "[c](c.md)",
    });
    expect(unreachablePages(files)).toEqual(["docs/c.md", "docs/d.md"]);
  });

  test("each way to fetch the name, but no tarball or git URL", () => {
    const wrong = ["npm install sayso", "npm i -g sayso@latest", "npx -y sayso demo", "yarn global add sayso"];
    const right = ["npm install sayso-0.2.0.tgz", "npm install git+https://example.com/sayso.git"];
    const files = manual({ "README.md": [...wrong, ...right].join("\n") });
    expect(installsByName(files)).toEqual(wrong.map((command) => `README.md: ${command}`));
  });
});
