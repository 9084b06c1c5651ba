/** The names of what builds and tools make, and make again. A `*` stands for any text. */
export const GENERATED_NAMES = `
  node_modules __pycache__ *.egg-info .cache .next .nuxt .turbo .vite .svelte-kit .astro .parcel-cache .gradle .tox .nox
  .venv .nyc_output .pytest_cache .mypy_cache .ruff_cache`
  .trim()
  .split(/\s+/);

const GENERATED = new RegExp(`/(${GENERATED_NAMES.join("|").replaceAll(".", "\\.").replaceAll("*", "[^/]+")})(/|$)`);
/** These may be source as well, if they lie among source. */
const BUILT =
  /^(\/(?!(src|lib|app|internal|pkg)\/)[^/]+)*\/(dist|_?build|out|target|coverage|htmlcov|venv|test-results|playwright-report)(\/|$)/;

export function isGenerated(path: string, root: string): boolean {
  const relative = path.slice(root.length);
  return GENERATED.test(relative) || BUILT.test(relative);
}
