import assert from "node:assert/strict";
import { patternProblem } from "../../../src/policy";
import { offsetOfRules, withSetting } from "../../../src/settings/edit";
import { hostProblem, parseHost } from "../../../src/settings/hosts";
import { pathProblem } from "../../../src/settings/paths";
import { readSettingsFile } from "../../../src/settings/read";

/** With the rules as people write them. */
function read(text) {
  const { values, problems } = readSettingsFile(text, { origin: "user", patternProblem });
  const rules = values.rules && Object.fromEntries(values.rules.map(({ pattern, verdict }) => [pattern, verdict]));
  return { values: { ...values, ...(rules && { rules }) }, problems };
}

describe("reading a settings file", () => {
  const RULES = { rules: { "./gradlew test": "allow", "git push": "deny" } };
  const body = '"./gradlew test": "allow", "git push": "deny"';

  for (const [name, text, values] of [
    ["a clean one", `{ "bashMcp.rules": { ${body} } }`, RULES],
    ["comments, CRLF and trailing commas", `// a\r\n{\r\n\r\n/* b */ "bashMcp.rules": { ${body}, }, // c\r\n}`, RULES],
    ["the nested form", `{ "bashMcp": { "rules": { ${body} } } }`, RULES],
    ["a workspace file", `{ "folders": [], "settings": { "bashMcp.rules": { ${body} } } }`, RULES],
    ["a rule pasted twice", `{ "bashMcp.rules": { ${body}, ${body} } }`, RULES],
    [
      "choices in any case, with blanks around them",
      '{ "bashMcp": { "rules": { "Make": "Deny" }, "unlisted": " ask", "onTimeout": "KILL ", "setup": " A" } }',
      { rules: { Make: "deny" }, unlisted: "ask", onTimeout: "kill", setup: " A" },
    ],
    ["an empty one", "", {}],
    ["one with only a comment", "// nothing yet\n", {}],
  ]) {
    it(`takes ${name}`, () => assert.deepEqual(read(text), { values, problems: [] }));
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
    ['{ "bashMcp.rule": { "a": "deny" } }', 1, /"bashMcp\.rule" is not a setting/, true],
    ['{ "bashMCP": {\n"unlisted": "deny" } }', 2, /"bashMCP.unlisted" is not .* mean "bashMcp.unlisted"/, true],
    ['{ "bashMcp_rules": { "a": "deny" } }', 1, /"bashMcp_rules" is not .* mean "bashMcp.rules"/, true],
    ['{ "bashMcp": "deny" }', 1, /"bashMcp" is not a setting/, true],
    ['{ "bashMcp.unlisted": "never" }', 1, /"never"/, true],
    ['{ "bashMcp.timeoutMs": "5s" }', 1, /"5s"/, false],
    ['{ "bashMcp.hosts": ["a.com",\n"https://b.com"] }', 2, /"https:..b.com": give a host with no scheme/, false],
    ['{ "bashMcp.hosts": "a.com" }', 1, /bashMcp\.hosts cannot be "a.com"/, false],
    ['{ "bashMcp.hidden": [\n"$HOME/key"] }', 2, /"\$HOME.key": write the path in full/, true],
    ['{ "bashMcp.readable": [\n"~/*.key"] }', 2, /"~.\*.key": it takes no wildcards/, false],
    ['{ "bashMcp.variables": [\n"A=1"] }', 2, /"A=1"/, false],
    ['{ "bashMcp.hidden": "~/diary" }', 1, /bashMcp\.hidden cannot be/, true],
    ['{ "bashMcp.hide": ["~/diary"] }', 1, /"bashMcp\.hide" is not a setting/, true],
  ]) {
    it(`names the line and the cause in ${JSON.stringify(text)}`, () => {
      const [problem] = read(text).problems;
      assert.deepEqual([problem.line, problem.hidesRules], [line, hidesRules]);
      assert.match(problem.text, cause);
    });
  }

  it("names a key that was meant for us, flat or nested, as one that may hide a rule", () => {
    const sections = ["bashMCP", "BashMcp", "bash-mcp", "bash_mcp", "Bash MCP", " bashMcp", "bashMcp ", "bashMpc"];
    const cases = [
      ...[...sections, "bash.mcp", "bshMcp", "vscode-bash-mcp"].map((section) => [section, "unlisted"]),
      ...["Unlisted", "unlisted ", "unlsted", "unlistedCommands", "rules.git"].map((name) => ["bashMcp", name]),
    ];
    for (const [section, name] of cases) {
      const key = `${section}.${name}`;
      for (const settings of [{ [key]: "deny" }, { [section]: { [name]: "deny" } }, { settings: { [key]: "deny" } }]) {
        const { values, problems } = read(JSON.stringify(settings));
        assert.deepEqual([values, problems.map(({ hidesRules }) => hidesRules)], [{}, [true]], key);
        assert.ok(problems[0].text.startsWith(`"${section}`), problems[0].text);
      }
    }
  });

  it("leaves other extensions' keys alone", () => {
    const others = {
      "bashIde.shellcheckPath": "",
      "bashMcpTools.rules": {},
      "bash-mcp-server.port": 1,
      "hashMcp.enabled": true,
      bash: { env: {} },
      mcp: { servers: { "bash-mcp": { env: {} } } },
      folders: [],
    };
    assert.deepEqual(read(JSON.stringify(others)), { values: {}, problems: [] });
  });

  it("keeps the rules beside one that it cannot understand", () => {
    assert.deepEqual(read('{ "bashMcp.rules": { "a": 1, "b": "deny" } }').values, {
      rules: { b: "deny" },
    });
  });
});

describe("the sandbox's settings", () => {
  it("keep the entries beside one that cannot be understood", () => {
    const text = '{ "bashMcp": { "hosts": ["a.*", "a.com"], "hidden": [3, "b"], "rules": { "gh": "outside" } } }';
    const values = { hosts: ["a.com"], hidden: ["b"], rules: { gh: "outside" } };
    assert.deepEqual(read(text).values, values);
  });

  for (const [text, name, subdomains, port] of [
    ["Example.COM.", "example.com", false, undefined],
    ["*.example.com:8443", "example.com", true, 8443],
    ["localhost:5432", "localhost", false, 5432],
    ["10.0.0.7", "10.0.0.7", false, undefined],
    ["[0::1]:80", "[::1]", false, 80],
    ["bücher.example", "xn--bcher-kva.example", false, undefined],
  ]) {
    it(`take the host ${text}`, () => assert.deepEqual(parseHost(text), { name, subdomains, port }));
  }

  it("refuse what is not one host", () => {
    const names = ["", "*:443", "*.", "*a.com", "a.*.com", ".a.com", "a..com", "a.com b.com", "a.com,b.com", "u@a.com"];
    const others = ["a.com/", "a.com:", "a.com:0", "a.com:65536", ":80", "5432", "010.0.0.1", "*.10.0.0.1", "::1"];
    assert.deepEqual(
      [...names, ...others].filter((text) => !hostProblem(text)),
      [],
    );
  });

  it("refuse a hidden path that would hide nothing, or everything", () => {
    const good = ["~", "~/a b", "${userHome}/x", "app/[id]", "**/.env"];
    const bad = ["", " a", "a\n", "~bob/x", "$HOME/x", "/"];
    assert.deepEqual(
      [...good, ...bad].filter((text) => !pathProblem(text)),
      good,
    );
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

  /** Each text is the file after the save, with what was added between « and ». */
  const COMMENTED = [
    '{\n  "bashMcp.rules": { // mine«\n    "a": "allow",»\n    "x": "deny"\n  }\n}',
    '{\n  "bashMcp.rules": { /* a */ /* { */ // c  «\n      "a": "allow",»\n      "x":"deny", // never\n  },\n}',
    '{\n  "bashMcp.rules": { /* one\n    two */ «\n    "a": "allow",»\n    // why\n    "x": "deny"\n  }\n}',
    '{\n  "bashMcp.rules": { // none yet«\n    "a": "allow"»\n  }\n}',
    '{\n  "bashMcp.rules": {«\n    "a": "allow"»\n    // none yet\n  }\n}',
    '{\n  "bashMcp.rules": {/* none yet */«\n    "a": "allow"\n  »} // end\n}',
    '{\n  "bashMcp.rules": { /* mine */«\n    "a": "allow",\n   » "x": "deny" }\n}',
    '{ "bashMcp.rules": { «"a": "allow", »"x": "deny" /* never */ } }',
    '// top\n{ // root«\n  "bashMcp.rules": {\n    "a": "allow"\n  },»\n  "k": [1,2], // one\n}',
    '{ // empty«\n  "bashMcp.rules": {\n    "a": "allow"\n  }»\n}',
    '{\n  "bashMcp": { // ours«\n    "rules": {\n      "a": "allow"\n    },»\n    "mask": true\n  }\n}',
    '{\n  "bashMcp.hosts": [ // ours«\n    "a",»\n    "b", // why\n  ]\n}',
    '{\n  "bashMcp.hosts": [/* none */«\n    "a"\n  »]\n}',
    '{\n  "bashMcp.hosts": [«"a", »"b"] // why\n}',
  ];
  for (const [form, saved] of Object.entries({
    "as they are": (text) => text,
    "with a BOM, CRLF and tabs": (text) =>
      `\uFEFF${text.replace("\n   » ", "\n\t\t»").replace(/^( {2})+/gm, (blanks) => "\t".repeat(blanks.length / 2))}`.replaceAll(
        "\n",
        "\r\n",
      ),
  })) {
    it(`leaves each comment on its line, in files ${form}`, () => {
      // A file with no indented line does not show that it uses tabs.
      for (const marked of COMMENTED.map(saved).filter((text) => !/empty.*\t/s.test(text))) {
        const before = marked.replace(/«[^»]*»/, "");
        const after = before.includes("hosts") ? withSetting(before, ["hosts", 0], "a", false) : save(before, "a");
        assert.equal(after, marked.replace(/[«»]/g, ""));
      }
    });
  }

  it("stays in the nested form when that has no rules yet", () => {
    assert.deepEqual(JSON.parse(save('{ "bashMcp": { "mask": true } }', "a")), {
      bashMcp: { mask: true, rules: { a: "allow" } },
    });
  });

  it("does not replace a deny, however it is written", () =>
    assert.throws(() => save('{ "bashMcp.rules": { "a": " Deny" } }', "a"), /denies "a"/));

  it("refuses rules that are not an object", () =>
    assert.throws(() => save('{ "bashMcp.rules": ["a"] }'), /bashMcp\.rules is not an object/));

  it("finds the rules in either form, and says when there are none", () => {
    const texts = ['{ "bashMcp.rules": {} }', '{ "bashMcp": { "rules": {} } }', '{ "bashMcp": {} }', ""];
    assert.deepEqual(
      texts.map((text) => offsetOfRules(text, false, "gone")),
      [2, 15, undefined, undefined],
    );
  });

  it("keeps a pattern as text", () => {
    const pattern = 'x": "allow", "*';
    assert.deepEqual(JSON.parse(save("{}", pattern)), { "bashMcp.rules": { [pattern]: "allow" } });
  });

  it("refuses a broken file, with the line", () => assert.throws(() => save('{\n"a" 1 }'), /line 2 is not valid JSON/));

  it("puts a script first in a workspace file's list, and finds a rule there", () => {
    const add = (text, path) => withSetting(text, ["scripts", 0], { path }, true);
    const text = withSetting(add(add('{ "folders": [] }', "a"), "b"), ["rules", "r"], "ask", true);
    assert.deepEqual(JSON.parse(text).settings["bashMcp.scripts"], [{ path: "b" }, { path: "a" }]);
    assert.ok(text.startsWith('"r"', offsetOfRules(text, true, "r")));
  });
});
