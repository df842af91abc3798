import assert from "node:assert/strict";
import { parsePattern } from "../../src/policy/rules/pattern";
import { ruleInWords } from "../../src/webview/rule-words";

describe("a rule in words", () => {
  for (const [pattern, expected] of [
    ["git push origin main $", "git push origin main, and nothing more"],
    ["npm test", "npm test, also with more arguments"],
    ["  git checkout -b *   $ ", "git checkout -b ‹any text›, and nothing more"],
    ["NODE_ENV=* npm test", "NODE_ENV=‹any text› npm test, also with more arguments"],
    ["curl 'http://localhost:3000/'* $", "curl 'http://localhost:3000/'‹any text›, and nothing more"],
    ["find . -name '*.log' $", "find . -name '*.log', and nothing more"],
    [String.raw`echo "a\"*" \* 'it'\''s *'`, String.raw`echo "a\"*" \* 'it'\''s *', also with more arguments`],
    ["grep 'a $'", "grep 'a $', also with more arguments"],
    [String.raw`echo a\ $`, String.raw`echo a\ $, also with more arguments`],
    ["> out/*.log", "writing to out/‹any text›.log"],
    [">>notes.md", "writing to notes.md"],
  ]) {
    it(`${pattern}: ${expected}, as the policy reads it`, () => {
      const { lead, text, rest } = ruleInWords(pattern);
      assert.equal(lead + text + rest, expected);
      const parsed = parsePattern(pattern);
      const wildcards = parsed.path ? [parsed.path] : [...parsed.words, ...parsed.variables.map(({ value }) => value)];
      assert.equal(text.split("‹any text›").length - 1, wildcards.flat().length - wildcards.length);
      assert.equal(rest.includes("nothing more"), !!parsed.closed);
    });
  }
});
