import { build } from "esbuild";

await build({
  entryPoints: ["index.html", "icon.svg", "main.ts", "style.css"].map((file) => `adapters/web/page/${file}`),
  outdir: "dist/web",
  bundle: true,
  minify: true,
  format: "esm",
  target: ["chrome111", "firefox115", "safari16.4"],
  loader: { ".html": "copy", ".svg": "copy" },
  logLevel: "warning",
});
