import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

const ROOT = join(__dirname, "../..");
const MAX_WORDS = 11_000;

const read = (file: string): string => readFileSync(join(ROOT, file), "utf8");
const pagesIn = (folder: string): string[] =>
  readdirSync(join(ROOT, folder)).flatMap((name) => (name.endsWith(".md") ? `${folder}/${name}` : []));

const MANUAL = ["README.md", ...pagesIn("docs")];
const INTERNALS = pagesIn("docs/internals");

/** The page without its code blocks, in which a `#` starts no heading. */
const proseOf = (page: string): string => read(page).replace(/^```.*?^```$/gms, "");

/** The anchors that GitHub and VS Code give the page's headings. */
function anchorsOf(page: string): string[] {
  return [...proseOf(page).matchAll(/^#+ (.+)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

/** The page's links within the project. `file` starts at the project's root. */
function linksOf(page: string): { page: string; file: string; anchor?: string }[] {
  return [...proseOf(page).matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)\s]*))?\)/g)].map(([, to, anchor]) => ({
    page,
    file: to ? join(dirname(page), to) : page,
    anchor,
  }));
}

describe("the docs", () => {
  it(`have a manual of at most ${MAX_WORDS} words, as wc -w counts them`, () => {
    const words = MANUAL.flatMap((page) => read(page).match(/\S+/g) ?? []).length;
    assert.ok(words <= MAX_WORDS, `The README and docs/*.md have ${words} words. Move details to docs/internals/.`);
  });

  it("link only to files and headings that are there", () => {
    const links = [...MANUAL, ...INTERNALS, "CHANGELOG.md", "examples/README.md"].flatMap(linksOf);
    assert.ok(links.some(({ anchor }) => anchor));
    assert.deepEqual(
      links.filter(
        ({ file, anchor }) => !existsSync(join(ROOT, file)) || (anchor && !anchorsOf(file).includes(anchor)),
      ),
      [],
    );
  });

  for (const [index, pages] of Object.entries({ "README.md": MANUAL, "docs/internals/README.md": INTERNALS })) {
    it(`list each page in ${index}`, () => {
      const listed = [index, ...linksOf(index).map(({ file }) => file)];
      assert.deepEqual(
        pages.filter((page) => !listed.includes(page)),
        [],
      );
    });
  }
});
