// Bundles each widget into the Python package, with the licences of the libraries inside.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const outdir = "../searchos_nb/notebook/static";

const { metafile } = await build({
  entryPoints: ["src/workbench.ts", "src/settings.ts"],
  outdir,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  loader: { ".css": "text" }, // they go into a shadow root
  legalComments: "none",
  banner: { js: "// Built from widgets/. LICENSES.txt has the notices of the libraries inside." },
  metafile: true,
});

const folders = Object.keys(metafile.inputs).flatMap(
  (path) => path.match(/.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? [],
);
const notices = [...new Set(folders)].sort().map((folder) => {
  const { name, version, license, author } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  const text = file
    ? readFileSync(`${folder}/${file}`, "utf8").replaceAll("\r", "").trim()
    : `Copyright ${author.name ?? author}. The package has no licence file; its terms are those of the ${license} licence.`;
  return `${name} ${version} (${license})\n\n${text}\n`;
});
writeFileSync(`${outdir}/LICENSES.txt`, notices.join(`\n${"-".repeat(80)}\n\n`));
