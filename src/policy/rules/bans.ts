// What is refused unless a rule says otherwise.
import type { Policy } from "../../protocol/verdict";
import type { Command } from "../action";
import { type Arg, baseName } from "../arg";
import { isWithin, type Places, under } from "../places";
import { ACTORS } from "../programs/actors";
import { table } from "../programs/program";
import { type CommandPattern, quote } from "./pattern";

const DEFAULT_BANS = table({
  "curl wget nc telnet lynx w3m httpie http https xh curlie axel aria2c links": "it reaches the network",
  "vim vi nano emacs code atom cursor subl": "it opens an editor",
  "sudo su doas": "it acts as another user",
  less: "it waits for keys",
  alias: "it changes what later commands mean",
});

const LOOPBACK =
  /^(https?:\/\/)?([\w.-]+(:[\w.-]*)?@)?(localhost|127(\.(25[0-5]|2[0-4]\d|1?\d?\d)){3}|\[::1\]|0\.0\.0\.0)(:\d+)?([/?#]|$)/i;

export interface Ban {
  verdict: "ask" | "deny";
  why: string;
  /** The pattern that would lift it. */
  lift?: string | undefined;
  /** Of a recursive removal, the word that names the root or home. A pattern has to spell that out. */
  target?: Arg;
}

export function banOn(command: Command, policy: Policy, places: Places): Ban | undefined {
  const { name } = command;
  const ruin = policy.defaultBans ? ruinOf(command, places) : undefined;
  if (ruin || policy.onlyPrograms?.includes(name)) return ruin;
  const lift = quote(name);
  if (policy.bans.some((banned) => baseName(banned) === name))
    return { verdict: "deny", why: `${name} is banned`, lift };
  // On macOS `CURL` finds curl.
  const reason = policy.defaultBans ? DEFAULT_BANS.get(name.toLowerCase()) : undefined;
  if (!reason) return undefined;
  if (loopbackUrls(command)) return { verdict: "ask", why: `${name} calls a server on this machine`, lift };
  return { verdict: "deny", why: `${name} is banned, as ${reason}`, lift };
}

/** The addresses of a `curl` or `wget`, if all are on this machine and no flag or proxy can send it elsewhere. */
export function loopbackUrls({ name, args, variables }: Command): Arg[] | undefined {
  const reading = name === "curl" || name === "wget" ? ACTORS.get(name)?.flags.read(args.slice(1)) : undefined;
  if (!reading || reading.strange.length || args.some(({ unknown }) => unknown === "words")) return undefined;
  if (variables.some((variable) => /^(https?|all)_proxy$/i.test(variable.name))) return undefined;
  const urls = [...reading.operands, ...reading.flags.flatMap((flag) => (flag.name === "--url" && flag.value) || [])];
  // An unknown end is safe only once the host is complete.
  const local = ({ text, unknown }: Arg): boolean => LOOPBACK.test(unknown ? `${text}@` : text) && !text.includes("\\");
  return urls.length && urls.every(local) ? urls : undefined;
}

function ruinOf({ cwd, usage }: Command, places: Places): Ban | undefined {
  for (const { arg, text, access } of usage.paths) {
    if (access !== "remove" || (arg.found && !arg.glob)) continue;
    // `/*` removes as much as `/`.
    const everything = /(^|\/)\*+\/?$/.test(arg.glob ?? "") ? arg.glob?.replace(/(^|\/)\*+\/?$/, "$1") : undefined;
    const path = everything ?? (arg.unknown ? undefined : text);
    if (path === undefined || (!path && everything === undefined) || (cwd === undefined && !path.startsWith("/")))
      continue;
    const whole = under(cwd ?? "/", path);
    // Removing a link leaves what it leads to.
    if (!/(^|\/)\.{0,2}$/.test(path) && places.kind(whole) === "link") continue;
    const real = places.resolve(whole);
    if (real !== "/" && !(places.home && isWithin(places.resolve(places.home), real))) continue;
    const why = `removes ${real === "/" ? "every file" : "the home folder"}`;
    return { verdict: "deny", why, target: arg };
  }
  return undefined;
}

/** The program that a pattern names, if it names just one. */
export function programOf({ words: [first] }: CommandPattern): string | undefined {
  return first?.length === 1 ? baseName(first.join("")) : undefined;
}

export function liftsDefaultBan(pattern: CommandPattern): boolean {
  const name = programOf(pattern)?.toLowerCase() ?? "";
  const removes = name === "rm" || name === "find";
  return (
    DEFAULT_BANS.has(name) || (removes && pattern.words.some((word) => word.length === 1 && namesTop(word.join(""))))
  );
}

/** Whether a word, as written, is the root or could be a home folder. Only such a word lifts the ban on removing them. */
export function namesTop(word: string): boolean {
  return /^(~|\/|\/(root|(home|Users)(\/[^/]+)?))\/?$/.test(word);
}
