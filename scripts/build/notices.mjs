// The licences of the packages that end up in the bundles.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

function noticeOf(folder) {
  const { name, version, license, author } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const files = readdirSync(folder).filter((file) => /^licen[cs]e/i.test(file));
  const texts = files.map((file) => readFileSync(join(folder, file), "utf8").trim());
  const credit = author ? `By ${author.name ?? author}.` : `By the authors of ${name}.`;
  return `${name} ${version} (${license})\n\n${texts.join("\n\n") || `${credit} The package ships no licence file.`}`;
}

/** `metafiles` are esbuild's. */
export function writeNotices(metafiles, file) {
  const inputs = metafiles.flatMap(({ outputs }) =>
    Object.values(outputs).flatMap(({ inputs }) => Object.keys(inputs)),
  );
  const folders = new Set(inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []));
  const notices = [...folders].sort().map(noticeOf);
  writeFileSync(file, `Bash MCP bundles these packages.\n\n${notices.join(`\n\n${"-".repeat(80)}\n\n`)}\n`);
}
