// What does one command do with its arguments? The tables answer; of a program that they lack, the worst is assumed.
import { isFlag, names, type Arg } from "../arg";
import { findUsage } from "./find";
import type { GivenFlag } from "./flags";
import { GIT } from "./git";
import { addPath, changesFiles, emptyUsage, NOT_A_READ, notHarmless, table } from "./program";
import type { ProgramRow, ProgramUsage } from "./program";
import { READERS } from "./readers";
import { WRITERS } from "./writers";

export function usageOf(name: string, args: readonly Arg[]): ProgramUsage {
  if (name === "find") return findUsage(args);
  if (name === "test" || name === "[") return testUsage(args);
  const usage = emptyUsage();
  const only = args.length === 1 && !args[0]?.unknown ? (args[0]?.text ?? "") : "";
  const reader = name === "git" ? GIT : READERS.get(name);
  if (asksVersion(name, args) || (reader && (only === "--version" || only === "--help"))) return usage;
  const row = reader ?? WRITERS.get(name);
  if (row) apply(row, args, usage);
  else guessPaths(args, usage);
  if (reader && !reader.flagsAnywhere && !reader.ordered && !reader.subcommands) addBsdReading(reader, args, usage);
  return usage;
}

/** BSD's programs, which macOS has, stop at the first operand and take any later flag as a file name. */
function addBsdReading(row: ProgramRow, args: readonly Arg[], usage: ProgramUsage): void {
  const [, ...later] = row.flags.read(args, { ordered: true }).operands;
  if (row.operands === "any" || !later.some(({ text }) => isFlag(text))) return;
  const bsd = emptyUsage();
  apply({ ...row, ordered: true }, args, bsd);
  usage.whyNotRead ??= bsd.whyNotRead ?? (bsd.paths.some(changesFiles) ? "may write to a file on macOS" : undefined);
  usage.whyRunsUnknown ??= bsd.whyRunsUnknown;
  const known = new Set(usage.paths.map(({ arg }) => arg));
  for (const use of bsd.paths.filter(({ arg }) => !known.has(arg))) {
    usage.paths.push({ ...use, access: changesFiles(use) ? "guess" : use.access });
    usage.texts.delete(use.arg);
  }
}

/** Takes any word as a path that may be written, and any end of a word that could be one: `--out=x`, `-I/x`, `a:b`. */
function guessPaths(args: readonly Arg[], usage: ProgramUsage): void {
  usage.whyNotRead ??= NOT_A_READ;
  for (const arg of args) {
    const { text } = arg;
    if (!isFlag(text)) addPath(usage, arg, "guess");
    if (/\s/.test(text) && !/^-*[\w-]+=/.test(text)) continue;
    const ends = text
      .replace(/file:\/\//gi, "")
      .replace(/\b\w+:\/\/.*/s, "")
      .split(/[=:,]|^[@+]/, 16);
    // Of `-xf.env` or `-Isrc/lib`, the letters cannot be told from the value.
    const attached = /^-[a-zA-Z]([^]+)/.exec(ends[0] ?? "")?.[1];
    if (attached) ends.push(attached, attached.replace(/^[a-zA-Z]+(?=\.)/, ""));
    for (const end of new Set(ends)) if (end && end !== text && !isFlag(end)) addPath(usage, arg, "guess", end);
  }
}

export function applyFlags(flags: readonly GivenFlag[], usage: ProgramUsage): void {
  for (const { name, takes, follows, harmless, arg, valueArg, value } of flags) {
    if (follows) usage.follows = true;
    if (!harmless) usage.whyNotRead ??= `has ${name}, with which it may do more than read`;
    if (!harmless || (takes === ">" && value?.text !== "/dev/null" && value?.text !== "-")) usage.harmful.add(arg);
    if (!value) continue;
    const prints = value.text === "-" && /^(-[OD]|--output-document|--dump-header)$/.test(name);
    if (takes === "@") usage.folders.push(value);
    else if (takes === ">") addPath(usage, valueArg, "overwrite", prints ? "/dev/stdout" : value.text);
    else if (takes.endsWith("<")) addPath(usage, valueArg, "read", value.text);
    else if (takes === "%") addPath(usage, valueArg, "name", value.text);
    if (takes === "%" || /^[=?]+$/.test(takes)) usage.texts.add(valueArg);
  }
}

function apply(row: ProgramRow, args: readonly Arg[], usage: ProgramUsage): void {
  if (row.operands === "any") {
    for (const arg of args) usage.texts.add(arg);
    usage.anyWords = true;
    return;
  }
  const ordered = row.ordered ?? Boolean(row.subcommands);
  const parsedArgs = row.flags.read(args, { ordered, abbreviated: row.complete });
  for (const [arg, span] of parsedArgs.spans) usage.spans.set(arg, span);
  applyFlags(parsedArgs.flags, usage);
  const [unknownFlag] = parsedArgs.unknownFlags;
  if (unknownFlag) {
    if (!row.writes) usage.whyNotRead ??= notHarmless(unknownFlag);
    // The word after an unknown flag may be its value.
    const flags = new Set(parsedArgs.unknownFlags);
    const suspects = args.filter((arg, i) => flags.has(arg) || flags.has(args[i - 1] ?? arg));
    guessPaths(suspects, usage);
  }

  const [first, ...rest] = parsedArgs.operands;
  if (row.subcommands && first) {
    const subcommand = row.subcommands.get(first.text);
    usage.subcommand ??= { name: first.text, args: rest };
    // `git stash -- list` stashes a file of that name.
    if (row.writes && args[0] !== first) usage.whyNotRead ??= NOT_A_READ;
    if (subcommand) apply(subcommand, rest, usage);
    else guessPaths(parsedArgs.operands, usage);
    return;
  }
  if (row.writes) usage.whyNotRead ??= NOT_A_READ;
  row.refine?.(parsedArgs, usage);
  if (row.operands === "pattern") parsedArgs.operands.shift();
  if (row.operands === "text" || !parsedArgs.operands.length) return;
  const access = row.operands === "pattern" ? "read" : row.operands;
  if (access === "unknown" || access === "none") guessPaths(parsedArgs.operands, usage);
  else for (const operand of parsedArgs.operands) addPath(usage, operand, access);
}

const FILE_TEST = /^-[abcdefghkprsuwxGLNOS]$/;
const COMPARISON = /^(==?|!=|<|>|-(eq|ne|lt|le|gt|ge))$/;

/** Which words of `test` and `[` are files, and whether any of them can be taken as code. */
function testUsage(args: readonly Arg[]): ProgramUsage {
  const usage = emptyUsage();
  const known = (i: number): string => (args[i]?.unknown ? "" : (args[i]?.text ?? ""));
  const last = args.length - (args.at(-1)?.text === "]" ? 2 : 1);
  for (const [i, arg] of args.entries()) {
    const [before, after] = [known(i - 1), known(i + 1)];
    const joins = before === "-a" && i > 1 && known(i - 2) !== "!";
    const comparesFiles = /-(nt|ot|ef)$/.test(before) || /^-(nt|ot|ef)$/.test(after);
    if (before === "-v" || before === "-R") {
      if (arg.unknown || !/^\w+$/.test(arg.text))
        usage.whyRunsUnknown = "tests a name with a subscript, which can run commands";
    } else if ((FILE_TEST.test(before) && !joins && i <= last) || comparesFiles) {
      addPath(usage, arg, "read");
    } else if (i === last || COMPARISON.test(after) || /^-[ao]$/.test(after)) {
      // Anywhere else an unknown word could be the operator `-v`.
      usage.texts.add(arg);
    }
  }
  return usage;
}

/**
 * The programs that, asked for their version, print it and do nothing else. Left out are those that a project's files can
 * make load or fetch code first:
 * - yarn and pnpm (`packageManager`, `yarnPath`), mvn and gradle (extensions), pytest (`conftest.py`);
 * - poetry (`.poetry/plugins`), go (`toolchain` in go.mod), dotnet (`sdk.paths` in global.json), swift (`.swift-version`);
 * - cargo, rustc, rustfmt and rustup (`rust-toolchain.toml`, which can name a download or a folder of programs).
 */
const QUERIES = table({
  "--version":
    names(`node npm npx deno bun python python2 python3 pip pip3 pipx uv ruby gem perl php java javac gcc g++ cc
    c++ clang clang++ make cmake ninja meson docker podman gh git bash zsh tsc ruff black mypy conda psql sqlite3
    shellcheck pkg-config protoc ld gdb aws find env timeout xargs nice cp mv rm mkdir touch zip rsync pandoc`),
  "-v": names("node npm npx bun ruby gem perl php lua tsc docker gcc g++ cc clang make"),
  "-V": names("python python2 python3 pip pip3 uv deno psql ssh tmux"),
  "-version": names("java javac kotlinc ffmpeg"),
  version: names("openssl zig helm"),
  "version\0--client": names("kubectl"),
  "compose\0version": names("docker"),
});

export function asksVersion(name: string, args: readonly Arg[]): boolean {
  if (args.length > 2 || args.some(({ unknown }) => unknown)) return false;
  const words = args.map(({ text }) => text).join("\0");
  return QUERIES.get(words)?.has(name.replace(/^(python3|pip3)\.\d+$/, "$1")) ?? false;
}
