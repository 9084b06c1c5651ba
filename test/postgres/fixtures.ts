import { Cluster } from "../rigs/postgres.js";
import { test as withBox } from "../support/fixtures.js";

/** `test`, with one cluster for each file, and the URL of an empty database in it for each test. */
export const test = withBox.extend<{ cluster: Cluster; database: string }>({
  cluster: [
    // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's dependencies from this pattern
    async ({}, use) => {
      const cluster = await Cluster.create();
      await use(cluster);
      await cluster.close();
    },
    { scope: "file" },
  ],
  database: async ({ cluster }, use) => use(await cluster.createDatabase()),
});
