// The layout, from the top down. A file imports only from its own folder and from the rows below it.
// Folders that share a row may import each other, but not in a circle.
const LAYERS = [
  ["src/cli/"],
  ["src/daemon.ts", "src/daemon/"],
  ["adapters/"],
  ["src/api/", "src/chat/"],
  ["src/sessions/", "src/machines/"],
  ["src/cards/"],
  ["src/approvals/"],
  ["src/judge/", "src/confine/"],
  ["src/store/", "src/ledger/"],
  ["src/policy/"],
  ["src/shell/"],
  ["src/people/"],
  ["src/config/"],
  ["src/paths/"],
  ["src/files/"],
  ["src/model/"],
  ["src/client/"],
  ["src/snapshots/"],
  ["src/protocol/"],
  ["src/base/"],
];

// The only files of src/approvals that other folders may import.
const PUBLIC_APPROVALS = [
  "approvals.ts",
  "answers.ts",
  "continuation.ts",
  "requesters.ts",
  "operator.ts",
  "rule-changes.ts",
  "rule-list.ts",
];

const under = (paths) => paths.map((path) => `^${path}`);
const forbid = (name, from, to) => ({ name, severity: "error", from, to });

const upwardImports = LAYERS.slice(1).map((layer, index) => {
  const above = LAYERS.slice(0, index + 1).flat();
  return forbid("imports-point-down", { path: under(layer) }, { path: under(above) });
});

export default {
  forbidden: [
    ...upwardImports,
    { ...forbid("no-circle-of-folders", { path: "^(src|adapters)/[^/]+$" }, { circular: true }), scope: "folder" },
    forbid("no-circle-of-files", { path: "^(src|adapters)/" }, { circular: true }),
    forbid("every-folder-has-a-layer", {}, { path: "^src/", pathNot: under(LAYERS.flat()) }),
    forbid("no-import-of-tests-or-tools", {}, { path: "^(test|bench|scripts)/" }),
    forbid("approvals-knows-no-shell", { path: "^src/approvals/" }, { path: "^src/shell/" }),
    forbid(
      "approvals-keeps-its-insides",
      { pathNot: "^src/approvals/" },
      { path: "^src/approvals/", pathNot: PUBLIC_APPROVALS.map((file) => `^src/approvals/${file}$`) },
    ),
    forbid("only-judge-calls-the-analyser", { pathNot: "^src/(judge|shell)/" }, { path: "^src/shell/analyse.ts$" }),
    forbid(
      "programs-are-reached-by-the-table",
      { pathNot: "^src/shell/programs/" },
      { path: "^src/shell/programs/", pathNot: "/(table|builtins|sides)\\.ts$" },
    ),
    forbid(
      "programs-know-only-words",
      { path: "^src/shell/programs/" },
      { path: "^src/shell/(runs/|findings|analyse)" },
    ),
    forbid("client-needs-only-node", { path: "^src/client/" }, { path: "node_modules/", reachable: true }),
    // An import that cannot be followed would escape every other rule.
    forbid("imports-resolve", {}, { couldNotResolve: true }),
  ],
  options: {
    // dependency-cruiser cannot use TypeScript 7 as its parser. With swc it sees `import type` and `import()`,
    // but not a type that is written inline, as in `type A = import("./a.js").A`.
    parser: "swc",
    doNotFollow: { path: "node_modules" },
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default"] },
  },
};
