// What the editor, the server and the sandbox all know about hosted scripts.

/** A script's copy of the SDK, which it loads from beside itself. */
export const SCRIPT_CORE = "mcpserver_core.sh";
