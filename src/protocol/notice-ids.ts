// The ids of notices about servers and scripts. The panel's bundle holds no schema, so this file imports nothing.

/** The key of a server's problem which says that the sandbox is on and does not work. */
export const SANDBOX_PROBLEM = "sandbox";

/** The id of the notice that shows a server's problem. */
export const serverNoticeId = (key: string | undefined): string => (key ? `server ${key}` : "server");

/** The id of the notice that says what is wrong with a hosted script's file. */
export const scriptNoticeId = (file: string): string => `script ${file}`;
