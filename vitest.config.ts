import { defineConfig } from "vitest/config";
import { addChildren } from "./test/coverage/add-children.js";

// `npm run coverage` sets this, and the build then writes source maps.
const measuring = Boolean(process.env.SAYSO_COVERAGE);
const setupFiles = measuring ? ["test/coverage/record-children.ts"] : [];

// On GitHub Actions, the typed client would otherwise put every test's requests in the session of that job.
const env = { GITHUB_RUN_ID: "" };

// The timeouts only end a hung test: nothing here measures speed.
const project = (name: string, include: string, exclude: string[] = []) => ({
  test: { name, include: [include], exclude, env, setupFiles, testTimeout: 300_000, hookTimeout: 600_000 },
});

export default defineConfig({
  test: {
    globalSetup: "test/support/build.ts",
    // Most tests wait on other processes, so more workers than cores is quicker.
    maxWorkers: 3,
    ...(measuring && { reporters: ["default", addChildren] }),
    coverage: {
      enabled: measuring,
      include: ["{src,adapters}/**/*.ts"],
      // The console's page runs in a browser, where nothing is recorded.
      exclude: ["adapters/web/page/**"],
      reporter: ["text", "html"],
      reportsDirectory: ".cache/coverage",
      reportOnFailure: true,
    },
    projects: [
      project("main", "test/**/*.test.ts", [
        "test/adapters/agents/real/**",
        "test/adapters/web/page/**",
        "test/package/**",
        "test/postgres/**",
      ]),
      project("package", "test/package/**/*.test.ts"),
      project("postgres", "test/postgres/**/*.test.ts"),
      project("agents", "test/adapters/agents/real/**/*.test.ts"),
      project("browser", "test/adapters/web/page/**/*.test.ts"),
    ],
  },
});
