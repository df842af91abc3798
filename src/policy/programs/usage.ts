// What does one command do with its arguments? The tables answer; of a program that they lack, the worst is assumed.
import { type Arg, brief, isFlag } from "../arg";
import { ACTORS } from "./actors";
import { findUsage } from "./find";
import type { GivenFlag } from "./flags";
import { GIT } from "./git";
import { emptyUsage, NOT_A_READ, type Program, type Usage, use } from "./program";
import { READERS } from "./readers";
import { testUsage } from "./test";
import { asksVersion } from "./versions";

export function usageOf(name: string, args: readonly Arg[]): Usage {
  if (name === "find") return findUsage(args);
  if (name === "test" || name === "[") return testUsage(args);
  const usage = emptyUsage();
  const only = args.length === 1 && !args[0]?.unknown ? (args[0]?.text ?? "") : "";
  const reader = name === "git" ? GIT : READERS.get(name);
  if (asksVersion(name, args) || (reader && (only === "--version" || only === "--help"))) return usage;
  const row = reader ?? ACTORS.get(name);
  if (row) apply(row, args, usage);
  else guess(args, usage);
  return usage;
}

export function isReader(name: string): boolean {
  return READERS.has(name) || name === "find";
}

/** Takes any word as a path that may be written, and any end of a word that could be one: `--out=x`, `-I/x`, `a:b`. */
export function guess(args: readonly Arg[], usage: Usage): void {
  usage.doubt ??= NOT_A_READ;
  for (const arg of args) {
    const { text } = arg;
    if (!isFlag(text)) use(usage, arg, "write");
    if (/\s/.test(text) && !/^-*[\w-]+=/.test(text)) continue;
    const ends = text
      .replace(/file:\/\//gi, "")
      .replace(/\b\w+:\/\/.*/s, "")
      .split(/[=:,]|^[@+]/, 16);
    // Of `-xf.env` or `-Isrc/lib`, the letters cannot be told from the value.
    const attached = /^-[a-zA-Z]([^]+)/.exec(ends[0] ?? "")?.[1];
    if (attached) ends.push(attached, attached.replace(/^[a-zA-Z]+(?=\.)/, ""));
    for (const end of new Set(ends)) if (end && end !== text && !isFlag(end)) use(usage, arg, "write", end);
  }
}

export function applyFlags(flags: readonly GivenFlag[], usage: Usage): void {
  for (const { name, takes, follows, harmless, arg, holder, value } of flags) {
    if (follows) usage.follows = true;
    if (!harmless) usage.doubt ??= `has ${name}, with which it may do more than read`;
    if (!harmless || (takes === ">" && value?.text !== "/dev/null" && value?.text !== "-")) usage.harmful.add(arg);
    if (!value) continue;
    if (takes === "@") usage.folders.push(value);
    else if (takes === ">")
      use(
        usage,
        holder,
        "write",
        value.text === "-" && /^(-[OD]|--output-document|--dump-header)$/.test(name) ? "/dev/stdout" : value.text,
      );
    else if (takes.endsWith("<")) use(usage, holder, "read", value.text);
    else if (takes === "%") use(usage, holder, "name", value.text);
    if (takes === "%" || /^[=?]+$/.test(takes)) usage.texts.add(holder);
  }
}

function apply(row: Program, args: readonly Arg[], usage: Usage): void {
  if (row.operands === "any") {
    for (const arg of args) usage.texts.add(arg);
    usage.anyWords = true;
    return;
  }
  const reading = row.flags.read(args, { ordered: row.ordered ?? Boolean(row.subcommands), abbreviated: row.complete });
  for (const [arg, span] of reading.spans) usage.spans.set(arg, span);
  applyFlags(reading.flags, usage);
  const [strange] = reading.strange;
  if (strange) {
    if (!row.acts) usage.doubt ??= `has ${brief(strange.source)}, which is not known to be harmless`;
    // The word after an unknown flag may be its value.
    const flags = new Set(reading.strange);
    const suspects = args.filter((arg, i) => flags.has(arg) || flags.has(args[i - 1] ?? arg));
    guess(suspects, usage);
  }

  const [first, ...rest] = reading.operands;
  if (row.subcommands && first) {
    const subcommand = row.subcommands.get(first.text);
    // `git stash -- list` stashes a file of that name.
    if (row.acts && args[0] !== first) usage.doubt ??= NOT_A_READ;
    if (subcommand) apply(subcommand, rest, usage);
    else guess(reading.operands, usage);
    return;
  }
  if (row.acts) usage.doubt ??= NOT_A_READ;
  row.refine?.(reading, usage);
  if (row.operands === "pattern") reading.operands.shift();
  if (row.operands === "text" || !reading.operands.length) return;
  if (row.operands === "unknown" || row.operands === "none") guess(reading.operands, usage);
  else for (const operand of reading.operands) use(usage, operand, row.operands === "write" ? "write" : "read");
}
