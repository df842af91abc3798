import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import { createNodeResolver, importX } from "eslint-plugin-import-x";
import globals from "globals";
import ts from "typescript-eslint";

const part = (name) => ({ regex: `^(\\.\\./)+${name}/`, message: "Imports point one way: see docs/architecture.md." });
const editor = { regex: "^vscode$", message: "Only src/extension imports vscode." };
const sdk = { regex: "^@modelcontextprotocol/", message: "Only src/server/mcp imports the MCP SDK." };
const grammar = { regex: "^unbash", message: "Bash's grammar stays behind the adapter in src/policy/syntax." };
const io = { regex: "^(node:)?(fs|os|net|child_process|process)|^(\\.\\./)+files/", message: "This part does no I/O." };
const hosts = ["server", "extension", "webview"].map(part);
const workspace = part("workspace");

const forbid = (folder, patterns) => ({
  files: [`src/${folder}/**`],
  rules: { "no-restricted-imports": ["error", { patterns }] },
});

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
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "@typescript-eslint/switch-exhaustiveness-check": ["error", { considerDefaultExhaustiveForUnions: true }],
    },
  },
  forbid("protocol", [editor, sdk, grammar, io, ...hosts, workspace, part("policy"), part("undo")]),
  forbid("files", [editor, sdk, grammar, ...hosts, workspace, part("policy"), part("undo")]),
  forbid("policy", [editor, sdk, grammar, io, ...hosts, workspace, part("undo")]),
  forbid("policy/syntax", [editor, sdk, io, ...hosts, workspace, part("undo")]),
  forbid("undo", [editor, sdk, grammar, ...hosts, workspace, part("policy")]),
  forbid("workspace", [editor, sdk, grammar, ...hosts]),
  forbid("server", [editor, sdk, grammar, part("extension"), part("webview")]),
  forbid("server/mcp", [editor, grammar, part("extension"), part("webview")]),
  forbid("extension", [sdk, grammar, part("server"), part("webview")]),
  forbid("webview", [editor, sdk, grammar, io, part("server"), part("extension")]),
);
