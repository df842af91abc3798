import assert from "node:assert/strict";
import { patternProblem } from "../../../src/policy";
import { readSettingsFile } from "../../../src/protocol/settings-file";
import { offsetOf, withSetting } from "../../../src/extension/settings/edit";

describe("reading a settings file", () => {
  const RULES = { rules: { "./gradlew test": "allow", "git push": "deny" } };
  const body = '"./gradlew test": "allow", "git push": "deny"';

  for (const [name, text, values] of [
    ["a clean one", `{ "bashMcp.rules": { ${body} } }`, RULES],
    ["comments, CRLF and trailing commas", `// a\r\n{\r\n\r\n/* b */ "bashMcp.rules": { ${body}, }, // c\r\n}`, RULES],
    ["the nested form", `{ "bashMcp": { "rules": { ${body} } } }`, RULES],
    ["a workspace file", `{ "folders": [], "settings": { "bashMcp.rules": { ${body} } } }`, RULES],
    ["a rule pasted twice", `{ "bashMcp.rules": { ${body}, ${body} } }`, RULES],
    ["an empty one", "", {}],
    ["one with only a comment", "// nothing yet\n", {}],
  ]) {
    it(`takes ${name}`, () => assert.deepEqual(readSettingsFile(text, patternProblem), { values, problems: [] }));
  }

  for (const [text, line, cause, hidesRules] of [
    ['{\n"a": 1\n"b": 2 }', 3, /comma expected/, true],
    ['{\r\n\r\n"bashMcp.rules": { "a": "allow" ', 3, /close brace/, true],
    ["{\n“bashMcp.mask”: false }", 2, /not valid JSON/, true],
    ["[]", 1, /not an object/, true],
    ['{ "bashMcp.rules": {\n"a": "allow",\n"b": true } }', 3, /"b": true is not/, true],
    ['{ "bashMcp.rules": {\n"\'open": "deny" } }', 2, /'open/, true],
    ['{ "bashMcp.rules": { "a": "deny",\n"a": "allow" } }', 2, /"a" is given twice/, true],
    ['{ "bashMcp.rules": { "a": "deny" },\n"bashMcp.rules": {} }', 2, /given twice/, true],
    ['{ "bashMcp.rules": ["a"] }', 1, /bashMcp\.rules cannot be/, true],
    ['{ "bashMcp.rule": { "a": "deny" } }', 1, /bashMcp\.rule is not a setting/, true],
    ['{ "bashMcp.unlisted": "never" }', 1, /"never"/, true],
    ['{ "bashMcp.timeoutMs": "5s" }', 1, /"5s"/, false],
  ]) {
    it(`names the line and the cause in ${JSON.stringify(text)}`, () => {
      const [problem] = readSettingsFile(text, patternProblem).problems;
      assert.deepEqual([problem.line, problem.hidesRules], [line, hidesRules]);
      assert.match(problem.text, cause);
    });
  }

  it("keeps the rules beside one that it cannot understand", () => {
    assert.deepEqual(readSettingsFile('{ "bashMcp.rules": { "a": 1, "b": "deny" } }', patternProblem).values, {
      rules: { b: "deny" },
    });
  });
});

describe("saving a rule", () => {
  const save = (text, pattern = "a.b c") => withSetting(text, ["rules", pattern], "allow", false);
  const NEW = '{\n  "bashMcp.rules": {\n    "a.b c": "allow"\n  }\n}\n';

  for (const [name, before, after] of [
    ["no file", "", NEW],
    ["only a comment", "// mine", `// mine\n${NEW}`],
    [
      "comments among the rules",
      '{\n  "bashMcp.rules": {\n    // why\n    "x": "deny" // never\n  }\n}',
      '{\n  "bashMcp.rules": {\n    "a.b c": "allow",\n    // why\n    "x": "deny" // never\n  }\n}',
    ],
    [
      "a BOM, CRLF, tabs and a trailing comma",
      '\uFEFF{\r\n\t"k": 1, // one\r\n}\r\n',
      '\uFEFF{\r\n\t"bashMcp.rules": {\r\n\t\t"a.b c": "allow"\r\n\t},\r\n\t"k": 1, // one\r\n}\r\n',
    ],
    [
      "the nested form",
      '{ "bashMcp": { "rules": { "a.b c": "ask" } } }',
      '{ "bashMcp": { "rules": { "a.b c": "allow" } } }',
    ],
  ]) {
    it(`keeps the rest of a file with ${name}`, () => assert.equal(save(before), after));
  }

  it("keeps a pattern as text", () => {
    const pattern = 'x": "allow", "*';
    assert.deepEqual(JSON.parse(save("{}", pattern)), { "bashMcp.rules": { [pattern]: "allow" } });
  });

  it("refuses a broken file, with the line", () => assert.throws(() => save('{\n"a" 1 }'), /line 2 is not valid JSON/));

  it("puts a script first in a workspace file's list, and finds a rule there", () => {
    const add = (text, path) => withSetting(text, ["scripts", 0], { path }, true);
    const text = withSetting(add(add('{ "folders": [] }', "a"), "b"), ["rules", "r"], "ask", true);
    assert.deepEqual(JSON.parse(text).settings["bashMcp.scripts"], [{ path: "b" }, { path: "a" }]);
    assert.ok(text.startsWith('"r"', offsetOf(text, ["rules", "r"], true)));
  });
});
