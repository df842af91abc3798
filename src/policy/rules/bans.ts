// What is refused unless a rule says otherwise.
import { foldCase, isWithinAnyCase } from "../../files/path-names";
import type { BanKind } from "../../protocol/verdict";
import type { Settings } from "../../settings/table";
import { writtenName, type CommandAction } from "../action";
import { baseName, type Arg } from "../arg";
import { absolute, type PathResolver } from "../path-resolver";
import { table } from "../programs/program";
import { WRITERS } from "../programs/writers";
import { quote, type CommandPattern, type Wildcard } from "./pattern";

const DEFAULT_BANS = table<{ kind: BanKind; reason: string }>({
  "curl wget nc telnet lynx w3m httpie http https xh curlie axel aria2c links": {
    kind: "network",
    reason: "it reaches the network",
  },
  "vim vi nano emacs code atom cursor subl": { kind: "editor", reason: "it opens an editor" },
  "sudo su doas": { kind: "otherUser", reason: "it acts as another user" },
  less: { kind: "pager", reason: "it is a pager that waits for keys" },
  alias: { kind: "alias", reason: "it changes what later commands mean" },
});

const LOOPBACK =
  /^(https?:\/\/)?([\w.-]+(:[\w.-]*)?@)?(localhost|127(\.(25[0-5]|2[0-4]\d|1?\d?\d)){3}|\[::1\]|0\.0\.0\.0)(:\d+)?([/?#]|$)/i;

/** The end of a glob that stands for every name in a folder. */
const ALL_NAMES = /(^|\/)\*+\/?$/;

export interface Ban {
  kind: BanKind;
  verdict: "ask" | "deny";
  why: string;
  /** The pattern that would lift it. */
  lift?: string | undefined;
  /** Of a recursive removal, the word that names the root or home. A pattern has to spell that out. */
  target?: Arg;
}

export function banOn(command: CommandAction, settings: Settings, resolver: PathResolver): Ban | undefined {
  const { name } = command;
  const removalBan = settings.defaultBans ? banOnRemoval(command, resolver) : undefined;
  if (removalBan || settings.onlyPrograms?.includes(writtenName(command))) return removalBan;
  const lift = quote(writtenName(command));
  if (settings.bans.some((banned) => foldCase(baseName(banned)) === name))
    return { kind: "custom", verdict: "deny", why: `${name} is banned`, lift };
  const ban = settings.defaultBans ? DEFAULT_BANS.get(name) : undefined;
  if (!ban) return undefined;
  const { kind, reason } = ban;
  if (loopbackUrls(command)) return { kind, verdict: "ask", why: `${name} calls a server on this machine`, lift };
  return { kind, verdict: "deny", why: `${name} is banned, as ${reason}`, lift };
}

/** Whether a pattern names what is banned: the program, and for a removal the root or home too. */
export function canLift(pattern: CommandPattern, { target }: Ban, command: CommandAction): boolean {
  if (programOf(pattern) !== writtenName(command)) return false;
  if (!target) return true;
  return namesRootOrHome(target.source) && pattern.words.some((word) => word.length === 1 && word[0] === target.text);
}

/** The addresses of a `curl` or `wget`, if all are on this machine and no flag or proxy can send it elsewhere. */
export function loopbackUrls({ name, args, variables }: CommandAction): Arg[] | undefined {
  const parsedArgs = name === "curl" || name === "wget" ? WRITERS.get(name)?.flags.read(args.slice(1)) : undefined;
  if (!parsedArgs || parsedArgs.unknownFlags.length || args.some(({ unknown }) => unknown === "words"))
    return undefined;
  if (variables.some((variable) => /^(https?|all)_proxy$/i.test(variable.name))) return undefined;
  const { operands, flags } = parsedArgs;
  const urls = [...operands, ...flags.flatMap((flag) => (flag.name === "--url" && flag.value) || [])];
  // An unknown end could hold `@other.host`, so the known start must reach past the host and port.
  const local = ({ text, unknown }: Arg): boolean => LOOPBACK.test(unknown ? `${text}@` : text) && !text.includes("\\");
  return urls.length && urls.every(local) ? urls : undefined;
}

function banOnRemoval({ cwd, usage }: CommandAction, resolver: PathResolver): Ban | undefined {
  for (const { arg, text, access } of usage.paths) {
    if (access !== "deleteTree" || (arg.found && !arg.glob)) continue;
    const path = removedTree(arg, text);
    if (path === undefined) continue;
    const whole = absolute(cwd, path);
    if (whole === undefined) continue;
    // Removing a link leaves what it leads to.
    if (!/(^|\/)\.{0,2}$/.test(path) && resolver.kind(whole) === "link") continue;
    const real = resolver.resolve(whole);
    if (real !== "/" && !(resolver.home && isWithinAnyCase(resolver.resolve(resolver.home), real))) continue;
    const why = `removes ${real === "/" ? "every file" : "the home folder"}`;
    return { kind: "removal", verdict: "deny", why, target: arg };
  }
  return undefined;
}

/** The path that a recursive removal takes all of, if that is known. `/*` removes as much as `/`. */
function removedTree({ glob = "", unknown }: Arg, text: string): string | undefined {
  if (ALL_NAMES.test(glob)) return glob.replace(ALL_NAMES, "$1");
  return unknown || !text ? undefined : text;
}

/** The program that a pattern names, if it names just one. */
export function programOf({ words: [first] }: CommandPattern): string | undefined {
  return first?.length === 1 ? baseName(first.join("")) : undefined;
}

export function liftsDefaultBan(pattern: CommandPattern): boolean {
  const name = foldCase(programOf(pattern) ?? "");
  const isRootOrHome = (word: Wildcard): boolean => word.length === 1 && namesRootOrHome(word.join(""));
  return DEFAULT_BANS.has(name) || ((name === "rm" || name === "find") && pattern.words.some(isRootOrHome));
}

/** Whether a word, as written, is the root or could be a home folder. Only such a word lifts the ban on removing them. */
function namesRootOrHome(word: string): boolean {
  return /^(~|\/|\/(root|(home|Users)(\/[^/]+)?))\/?$/.test(word);
}
