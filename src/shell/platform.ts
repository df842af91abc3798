/**
 * Whether output and processes are followed in the ways that only Linux has. BASH_MCP_LIKE_MACOS=1 makes Linux use the
 * ways of macOS instead, so that they can be tested there.
 */
export const USES_LINUX_FEATURES = process.platform === "linux" && process.env.BASH_MCP_LIKE_MACOS !== "1";
