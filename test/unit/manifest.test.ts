import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { contributes } from "../../package.json";
import { SETTINGS, WRITTEN_SETTINGS } from "../../src/settings/table";

const ROOT = join(__dirname, "../..");
const read = (file) => readFileSync(join(ROOT, file), "utf8");

describe("the manifest and the manual", () => {
  const { properties } = contributes.configuration;

  it("have every setting, and no other", () => {
    const names = WRITTEN_SETTINGS.map((name) => `bashMcp.${name}`).sort();
    assert.deepEqual(Object.keys(properties).sort(), names);
    assert.deepEqual(
      [...read("docs/settings.md").matchAll(/^\| `(bashMcp\.\w+)`/gm)].map(([, name]) => name).sort(),
      names,
    );
  });

  for (const name of WRITTEN_SETTINGS) {
    it(`agree with the definition of ${name}`, () => {
      const property = properties[`bashMcp.${name}`];
      // People write the rules as an object.
      const row = name === "rules" ? { ...SETTINGS.rules, schema: z.object({}), default: {} } : SETTINGS[name];
      const defined = z.toJSONSchema(row.schema);
      assert.deepEqual([property.type, property.enum, property.default], [defined.type, defined.enum, row.default]);
      assert.ok(property.markdownDescription.length > 40);
      const scopes = { user: ["machine", "application"], folder: ["resource"] }[row.scope] ?? ["window", "resource"];
      assert.ok(scopes.includes(property.scope), `Its scope must be one of: ${scopes}`);
      for (const word of [...(row.flags ?? []).map((flag) => `\`--${flag.name}`), row.variable ?? ""])
        assert.ok(read("docs/settings.md").includes(word), `docs/settings.md does not name ${word}`);
      assert.ok(read("docs/settings.md").includes(`| \`bashMcp.${name}\` | \`${JSON.stringify(property.default)}\` |`));
    });
  }

  it("name every command", () => {
    const missing = contributes.commands.filter(({ title }) => !read("docs/panel.md").includes(`| ${title} |`));
    assert.deepEqual(missing, []);
  });
});
