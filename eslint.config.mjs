import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import { createNodeResolver, importX } from "eslint-plugin-import-x";
import globals from "globals";
import ts from "typescript-eslint";

/** The parts of src. Each imports only those before it. */
const PARTS = "files protocol settings policy shell sandbox output undo workspace server extension webview".split(" ");
/** Parts that a part must not import though they come before it. */
const KEPT_APART = { undo: ["policy"], extension: ["server"], webview: PARTS.filter((part) => part !== "protocol") };

const message = "Imports point one way: see docs/internals/architecture.md.";
const zones = PARTS.flatMap((part, index) =>
  [...PARTS.slice(index + 1), ...(KEPT_APART[part] ?? [])]
    .filter((other) => other !== part)
    .map((other) => ({ target: `src/${part}`, from: `src/${other}`, message })),
);

const editor = { regex: "^vscode$", message: "Only src/extension imports vscode." };
const sdk = { regex: "^@modelcontextprotocol/", message: "Only src/server/mcp imports the MCP SDK." };
const grammar = { regex: "^unbash", message: "Bash's grammar stays behind the adapter in src/policy/syntax." };
const io = {
  regex: "^(node:)?(fs|os|net|child_process|process)|/files/(?!path-names|path-patterns|errors)|/settings/(read|edit)",
  message: "This part does no I/O.",
};
const forbid = (folder, patterns) => ({
  files: [`src/${folder}**`],
  rules: { "no-restricted-imports": ["error", { patterns }] },
});

const CHANGE =
  ":matches(AssignmentExpression, UpdateExpression, CallExpression[callee.property.name=/^(push|pop|shift|unshift|splice|add|set|delete)$/])";
const CONDITION =
  ":matches(IfStatement, ConditionalExpression, WhileStatement, DoWhileStatement, ForStatement) > .test";
const changesInConditions = [`${CONDITION}${CHANGE}`, `${CONDITION} ${CHANGE}`].map((selector) => ({
  selector,
  message: "A condition only asks. Make the change in a statement of its own.",
}));

export default defineConfig(
  { ignores: ["dist", "test-results"] },
  js.configs.recommended,
  ts.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { eqeqeq: "error", "no-control-regex": "off" } },
  { files: ["test/**"], languageOptions: { globals: { ...globals.mocha, ...globals.browser } } },
  {
    files: ["src/**/*.{ts,tsx}"],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    plugins: { "import-x": importX },
    settings: {
      "import-x/extensions": [".ts", ".tsx"],
      "import-x/resolver-next": [createNodeResolver({ extensions: [".ts", ".tsx"] })],
    },
    rules: {
      "import-x/no-cycle": ["error", { includeTypes: true, ignoreExternal: true }],
      "import-x/no-restricted-paths": ["error", { zones }],
      "no-restricted-syntax": ["error", ...changesInConditions],
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "@typescript-eslint/switch-exhaustiveness-check": ["error", { considerDefaultExhaustiveForUnions: true }],
    },
  },
  forbid("", [editor, sdk, grammar]),
  ...["protocol/", "policy/", "webview/"].map((folder) => forbid(folder, [editor, sdk, grammar, io])),
  forbid("policy/syntax/", [editor, sdk, io]),
  forbid("server/mcp/", [editor, grammar]),
  forbid("extension/", [sdk, grammar]),
);
