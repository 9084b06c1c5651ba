import { defineConfig } from "vitest/config";

// The timeouts only end a hung test: nothing here measures speed.
const project = (name: string, include: string, exclude: string[] = []) => ({
  test: { name, include: [include], exclude, testTimeout: 120_000, hookTimeout: 600_000 },
});

export default defineConfig({
  test: {
    globalSetup: "test/support/build.ts",
    // Most tests wait on other processes, so more workers than cores is quicker.
    maxWorkers: 3,
    projects: [
      project("main", "test/**/*.test.ts", [
        "test/adapters/agents/real/**",
        "test/adapters/web/page/**",
        "test/package/**",
      ]),
      project("package", "test/package/**/*.test.ts"),
      project("agents", "test/adapters/agents/real/**/*.test.ts"),
      project("browser", "test/adapters/web/page/**/*.test.ts"),
    ],
  },
});
