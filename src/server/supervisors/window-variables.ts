// Codex and other clients pass only a few variables to a server, but `git push` needs SSH_AUTH_SOCK, and builds need
// proxies and JAVA_HOME. So a server with --window takes what it lacks from the window's environment.
import { looksSecret } from "../../output";
import { withoutEditorChanges } from "../../shell/inherited-environment";

/** These say where a shell is, and mean nothing in another process. */
const POSITION = /^(_|PWD|OLDPWD|SHLVL)$/;
/** A proxy's address may hold a password, and nothing can be downloaded without it. */
const PROXY = /_proxy$/i;

/** The variables to add to `own`. Secrets are left out, since the client may have held them back on purpose. */
export function variablesToAdd(own: NodeJS.ProcessEnv, windowEnv: Record<string, string>): Record<string, string> {
  const offered = withoutEditorChanges(windowEnv);
  const missing = Object.entries(offered).filter(
    ([name, value]) =>
      own[name] === undefined && !POSITION.test(name) && (PROXY.test(name) || !looksSecret(name, value)),
  );
  // An app that was started from the Dock has only the system's folders on its PATH.
  const folders = new Set([own.PATH, offered.PATH].flatMap((searchPath) => searchPath?.split(":") ?? []));
  return { ...Object.fromEntries(missing), ...(folders.size > 0 && { PATH: [...folders].join(":") }) };
}
