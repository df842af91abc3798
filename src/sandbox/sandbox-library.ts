// The large part of @anthropic-ai/sandbox-runtime, which only macOS needs. It is a bundle of its own, loaded on first use.
// The package's main entry cannot be bundled as CommonJS.
export { wrapCommandWithSandboxMacOS } from "@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js";
