// Which of the user's variables are withheld from the sandbox.
import { isSecretName } from "../../output";
import type { Settings } from "../../settings/table";
import type { Place } from "../../shell/execution";

/** Those that the server has inherited and that hold a secret. What `env` or `setup` sets is the user's choice. */
export function secretsOf(startingEnv: Record<string, string>, settings: Settings): NonNullable<Place["secrets"]> {
  const { env, windowEnv, variables } = settings;
  const inherited = secretNamesIn(startingEnv).filter(
    (name) => !Object.hasOwn(env, name) && startingEnv[name] === (windowEnv?.[name] ?? process.env[name]),
  );
  const given = inherited.filter((name) => variables.includes(name)).map((name) => [name, startingEnv[name]!] as const);
  return { withheld: inherited.filter((name) => !variables.includes(name)), given: Object.fromEntries(given) };
}

/** The sandbox sets the proxy variables itself, and a password for the user's own machine is no use elsewhere. */
const isSecret = (name: string, value: string): boolean =>
  isSecretName(name) ||
  (/:\/\/[^\s/@:]*:[^\s/@]+@(?!(localhost|127\.0\.0\.1)([:/]|$))/.test(value) && !/_proxy$/i.test(name));

const namesByEnvironment = new WeakMap<object, string[]>();

function secretNamesIn(env: Record<string, string>): string[] {
  const names = namesByEnvironment.get(env) ?? Object.keys(env).filter((name) => isSecret(name, env[name]!));
  namesByEnvironment.set(env, names);
  return names;
}
