// Bundles src into one page with a place for the data, and the browser test. Takes the folder to write to.

import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

// src/report/page/parts.h counts on this.
const MAX_PAGE_BYTES = 800_000;

/** The licence files of each package that may end up in the page. @type {Record<string, string[]>} */
const LICENSES = {
  echarts: ["NOTICE", "LICENSE", "licenses/LICENSE-d3"],
  zrender: ["LICENSE"],
  tslib: ["LICENSE.txt"],
};

/** @param {string} entry */
async function bundle(entry) {
  const { outputFiles, metafile } = await build({
    entryPoints: [entry],
    bundle: true,
    minify: true,
    target: "es2022",
    legalComments: "none",
    define: { "process.env.NODE_ENV": '"production"' },
    metafile: true,
    write: false,
  });
  const text = outputFiles.map((file) => file.text).join("");
  if (/<!--|<script|<\/style/i.test(text)) throw new Error(`the bundle of ${entry} cannot be put inside HTML`);
  const packages = Object.keys(metafile.inputs).flatMap((path) => /.*node_modules\/([^/]+)/.exec(path)?.[1] ?? []);
  return { text, packages: new Set(packages), hash: `'sha256-${createHash("sha256").update(text).digest("base64")}'` };
}

/** @param {string} name */
function licenseOf(name) {
  const files = LICENSES[name];
  if (!files) throw new Error(`the page holds ${name}: list its licence files in build.js`);
  return [`==== ${name} ====\n`, ...files.map((file) => readFileSync(`node_modules/${name}/${file}`, "utf8"))].join(
    "\n",
  );
}

const output = process.argv[2];
if (!output) throw new Error("give the folder to write to");
const [script, style] = await Promise.all([bundle("src/main.ts"), bundle("src/style.css")]);
const licenses = [...script.packages].sort().map(licenseOf).join("\n");

/** @type {Record<string, string>} */
const parts = {
  POLICY: `default-src 'none'; script-src ${script.hash}; style-src ${style.hash}; base-uri 'none'; form-action 'none'`,
  STYLE: `<style>${style.text}</style>`,
  SCRIPT: `<script type="module">${script.text}</script>`,
  LICENSES: licenses.replaceAll("&", "&amp;").replaceAll("<", "&lt;"),
  DATA: '<script type="application/json" id="data">@DATA@</script>',
};
const page = readFileSync("src/page.html", "utf8").replace(
  /<!-- ([A-Z]+) -->|@([A-Z]+)@/g,
  (whole, comment, word) => parts[comment ?? word] ?? whole,
);
if (Buffer.byteLength(page) > MAX_PAGE_BYTES) throw new Error(`the page is over ${MAX_PAGE_BYTES} bytes`);
writeFileSync(join(output, "page.html"), page);
writeFileSync(join(output, "report-licenses.txt"), licenses);

await build({
  entryPoints: ["test/main.ts"],
  bundle: true,
  platform: "node",
  packages: "external",
  outfile: join(output, "browser-test.cjs"),
});
