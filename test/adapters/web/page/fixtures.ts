import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, type BrowserContext, chromium, type Page } from "playwright-core";
import { expect } from "vitest";
import { test as base } from "../../../support/fixtures.js";
import { serveConsole } from "../served.js";

const NO_BACKGROUND_NETWORK = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

function findChromium() {
  const onPath = (process.env.PATH ?? "")
    .split(delimiter)
    .flatMap((directory) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(directory, name)));
  const found = process.env.CHROMIUM || onPath.find(existsSync);
  if (!found) throw new Error("install chromium, or set CHROMIUM to its path");
  return found;
}

interface Fixtures {
  browser: Browser;
  context: BrowserContext;
  web: Awaited<ReturnType<typeof serveConsole>>;
  page: Page;
}

/** `page` is the console of a fresh daemon. A script error or a breach of the content security policy fails the test. */
export const test = base.extend<Fixtures>({
  browser: [
    // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's dependencies from this pattern
    async ({}, use) => {
      const browser = await chromium.launch({ executablePath: findChromium(), args: NO_BACKGROUND_NETWORK });
      await use(browser);
      await browser.close();
    },
    { scope: "file" },
  ],
  context: async ({ browser }, use) => {
    const context = await browser.newContext({ viewport: { width: 1000, height: 1200 } });
    const errors: string[] = [];
    context.setDefaultTimeout(60_000);
    context.on("weberror", (error) => errors.push(error.error().message));
    context.on("console", (line) => /Content.Security.Policy|Trusted/.test(line.text()) && errors.push(line.text()));
    await use(context);
    await context.close();
    expect(errors).toEqual([]);
  },
  web: async ({ box }, use) => use(await serveConsole(box)),
  page: async ({ context, web }, use) => {
    const page = await context.newPage();
    await page.goto(web.link);
    await page.getByText("Nothing is pending").waitFor();
    await use(page);
  },
});

export const cardOf = (page: Page, id: string) => page.getByRole("article", { name: `Request ${id}` });

export const buttonOf = (within: Pick<Page, "getByRole">, name: string) =>
  within.getByRole("button", { name, exact: true });
