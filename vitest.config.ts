import { defineConfig } from "vitest/config";
import { addChildren } from "./test/coverage/add-children.js";
import { listSkips } from "./test/support/list-skips.js";
import { WaitersFirst } from "./test/support/waiters-first.js";

// `npm run coverage` sets this, and the build then writes source maps.
const measuring = Boolean(process.env.SAYSO_COVERAGE);
const setupFiles = ["test/support/restore-env.ts", ...(measuring ? ["test/coverage/record-children.ts"] : [])];

/** These call the source, and start no CLI. */
const QUICK = [
  "test/{chat,files,judge,paths,people,policy}/**/*.test.ts",
  "test/cards/!(origin|pushes).test.ts",
  "test/shell/**/!(real-shells).test.ts",
  "test/adapters/chat/{config,layout,render}.test.ts",
];
/** These replace a module, or change what a module reads only once. */
const ISOLATED = ["test/approvals/failed-judging.test.ts", "test/adapters/chat/proxy.test.ts"];
/** These try generated inputs: a few in `npm test`, and many in `npm run test:long`. */
const GENERATED = [
  "test/adapters/chat/{layout,render}.test.ts",
  "test/cards/{grammar,plan}.test.ts",
  "test/hub/verdicts.test.ts",
  "test/judge/{confinement,evaluate}.test.ts",
  "test/shell/**/{mask,real-shells,sed}.test.ts",
  "test/snapshots/random-changes.test.ts",
];
/** Each of these has a command of its own. */
const APART = {
  long: "test/**/*.long.test.ts",
  faults: "test/faults/**/*.test.ts",
  package: "test/package/**/*.test.ts",
  postgres: "test/postgres/**/*.test.ts",
  confine: "test/confine/**/*.test.ts",
  agents: "test/adapters/agents/real/**/*.test.ts",
  browser: "test/adapters/web/page/**/*.test.ts",
};

// Coverage is recorded when a process ends, so it needs one for each command.
const reusing = { SAYSO_TEST_REUSE: measuring ? "0" : (process.env.SAYSO_TEST_REUSE ?? "1") };

const project = (name: string, include: string[], { env = {}, ...options }: Record<string, unknown> = {}) => ({
  test: {
    name,
    include,
    setupFiles,
    globalSetup: ["test/support/build.ts"],
    // On GitHub Actions, the typed client would otherwise put every test's requests in the session of that job.
    env: { GITHUB_RUN_ID: "", ...(env as object) },
    // The timeouts only end a hung test: nothing here measures speed.
    testTimeout: 300_000,
    hookTimeout: 600_000,
    ...options,
  },
});

const elsewhere = [...ISOLATED, ...Object.values(APART)];

export default defineConfig({
  test: {
    // Most tests wait on other processes, so more workers than cores is quicker.
    maxWorkers: 3,
    sequence: { sequencer: WaitersFirst },
    reporters: ["default", listSkips, ...(measuring ? [addChildren] : [])],
    coverage: {
      enabled: measuring,
      include: ["{src,adapters}/**/*.ts"],
      // The console's page runs in a browser, where nothing is recorded.
      exclude: ["adapters/web/page/**"],
      reporter: ["text", "html"],
      reportsDirectory: ".cache/coverage",
      reportOnFailure: true,
    },
    // Without isolation, a worker loads the source once for all of its files.
    projects: [
      project("quick", QUICK, { exclude: elsewhere, isolate: false, globalSetup: [] }),
      project("main", ["test/**/*.test.ts"], {
        exclude: [...QUICK, ...elsewhere],
        isolate: false,
        env: reusing,
        // Each test that runs beside another keeps a process of its own loaded. Three is one for each chat platform.
        maxConcurrency: 3,
      }),
      project("isolated", ISOLATED),
      project("long", [APART.long, ...GENERATED], { env: { SAYSO_TEST_LONG: "1" } }),
      project("faults", [APART.faults]),
      project("package", [APART.package]),
      project("postgres", [APART.postgres]),
      project("confine", [APART.confine]),
      project("agents", [APART.agents]),
      project("browser", [APART.browser], { env: reusing }),
    ],
  },
});
