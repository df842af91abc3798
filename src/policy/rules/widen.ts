// Which leading words say what a command does, so that a rule may leave the rest open?
import type { Command } from "../action";
import { type Arg, baseName, isFlag, names } from "../arg";
import { table } from "../programs/program";
import { isShell } from "../programs/shells";
import { isReader } from "../programs/usage";
import { unwrap } from "../programs/wrappers";
import { loopbackUrls } from "./bans";
import { quote } from "./pattern";

const INTERPRETER =
  /^(python[\d.]*|pypy3?|node|nodejs|deno|tsx|ts-node|ruby|perl|php|lua|Rscript|osascript|pwsh|java|sqlite3|psql|mysql|redis-cli|mongosh|ed|ex|patch)$/;

/** Programs whose arguments are the danger. */
const EXACT =
  names(`rm unlink shred truncate dd chmod chown chgrp ln kill pkill killall ssh scp sftp rsync mount umount source . trap
  hash enable set shopt declare typeset local readonly unset crontab open xdg-open systemctl launchctl install curl wget nc
  timeit`);

/** Programs that do one job, whichever files they are given. */
const ONE_JOB =
  names(`mkdir rmdir touch cp mv tee pytest py.test mypy pyright ruff black isort flake8 pylint unittest tox nox tsc tsgo
  eslint prettier biome oxlint stylelint markdownlint jest vitest mocha ava rustfmt rustc gofmt goimports gofumpt staticcheck gcc
  g++ cc clang clang++ clang-format clang-tidy javac ktlint shellcheck shfmt yamllint rspec rubocop phpunit ctest py_compile
  compileall doctest json.tool venv mktemp`);

/** Programs that take a list of goals. The first alone would not say what follows: `mvn clean deploy`. */
const TAKE_GOALS = names("make mvn mvnw gradle gradlew rake");

/** Commands that take one more word to say what they do. A program that is not here takes one. */
const GROUPS = table({
  "npm pnpm yarn bun": names("run run-script cache"),
  git: names("stash remote worktree submodule bisect notes lfs"),
  "docker podman": names("compose container image volume network system buildx"),
  go: names("mod tool work"),
  uv: names("pip tool python"),
  cargo: names("nextest insta"),
  rustup: names("component target toolchain self"),
  "kubectl helm": names("config rollout repo"),
  "gh aws gcloud az": undefined,
});

/** Subcommands whose arguments are the danger, in any program. */
const EXACT_VERBS = names("rm rmi remove delete destroy drop clear prune kill exec eval publish foreach");

/** And in these programs. */
const EXACT_SUBCOMMANDS = table({
  git: names(`push reset clean checkout restore rebase branch tag config clone filter-branch update-ref reflog gc run set-url
    difftool mergetool archive diff log show grep blame status shortlog ls-files cat-file`),
  "npm pnpm yarn bun pip pip3 uv poetry cargo go gem brew apt apt-get conda": names(
    "install i add get uninstall x dlx create init config set env node workspace workspaces",
  ),
  "docker podman kubectl helm gh": names("run down cp api merge"),
  coverage: names("run"),
});

/** The leading words that are enough, though their program or subcommand alone is not. */
const ENOUGH = table({
  git: /^(checkout -b|tag -a|stash push)(?= |$)/,
  gh: /^run (list|view|watch)(?= |$)/,
  go: /^run \.[\w./-]*(?= |$)/,
  deno: /^(test|lint|fmt|check|task [\w:-]+)(?= |$)/,
  cmake: /^--build(?= |$)/,
  chmod: /^u?\+x(?= |$)/,
});

export function isInterpreter(name: string): boolean {
  return INTERPRETER.test(name) || isShell(name);
}

/** The leading words that say what a command does. Nothing, where only all of its words do. */
export function widened(args: Arg[], command: Command): string[] | undefined {
  const [program, ...rest] = args;
  if (!program) return [];
  const name = baseName(program.text);
  const head = quote(program.text);
  const start = rest
    .slice(0, 3)
    .map(({ text, unknown }) => (unknown ? "?" : quote(text)))
    .join(" ");
  const behind = (count: number): string[] | undefined => {
    const inner = args.length > count ? widened(args.slice(count), command) : undefined;
    return inner && [...args.slice(0, count).map(({ text }) => quote(text)), ...inner];
  };
  const toModule = /^python[\d.]*$/.test(name) ? /^(-[uBI]+ )?-m/ : name === "coverage" ? /^run -m/ : undefined;
  const module = toModule?.exec(start)?.[0].split(" ");
  if (module) return rest[module.length - 1]?.text === "-m" ? behind(1 + module.length) : undefined;
  const wrapped = unwrap(name, rest);
  if (wrapped)
    return /^(run|exec)$/.test(rest[0]?.text ?? "") && name !== "npm" && name !== "pipx"
      ? behind(args.length - wrapped.command.length)
      : undefined;
  const enough = ENOUGH.get(name)?.exec(start)?.[0];
  if (enough) return [head, enough];
  if (ONE_JOB.has(name)) return [head];
  if (/^g?sed$/.test(name)) return inPlaceSed(head, rest);
  if (name === "curl") return localServer(head, command);
  if (EXACT.has(name) || isInterpreter(name) || isReader(name) || /^go run\b/.test(`${name} ${start}`))
    return undefined;
  // A project's own program, given a file.
  if (program.text.startsWith("./") && !TAKE_GOALS.has(name) && /^[\w.-]*\w[./]\w/.test(start) && !isFlag(start))
    return [head];
  const words = subcommand(name, rest, command);
  return words && [head, ...words.map(quote)];
}

/** The words up to the subcommand, without the harmless flags among them. */
function subcommand(name: string, args: Arg[], { usage }: Command): string[] | undefined {
  const kept: string[] = [];
  let group: string | undefined;
  for (let i = 0, arg = args[0]; arg; arg = args[i]) {
    // A word that holds its own value cannot take the next for one.
    const setting = /^(-D\w|\+\w|-{0,2}\w[\w.-]*=)/.test(arg.text);
    const span = usage.spans.get(arg) ?? Number(setting);
    const taken = args.slice(i, (i += span || 1));
    if (usage.spans.has(arg) && !usage.harmful.has(arg)) continue;
    if (taken.some(({ unknown }) => unknown)) return undefined;
    kept.push(...taken.map(({ text }) => text));
    if (span) continue;
    const isScript = group === "run" || group === "run-script";
    if (!isWord(arg) || (!isScript && (EXACT_VERBS.has(arg.text) || EXACT_SUBCOMMANDS.get(name)?.has(arg.text))))
      return undefined;
    const next = args[i];
    if (TAKE_GOALS.has(name) && next && isWord(next)) continue;
    if (group !== undefined || !GROUPS.has(name) || !(GROUPS.get(name)?.has(arg.text) ?? true)) return kept;
    group = arg.text;
  }
  return undefined;
}

function isWord({ text, unknown }: Arg): boolean {
  return !unknown && /^:?[a-zA-Z][\w:-]{0,39}$/.test(text);
}

/** A script that runs commands or writes elsewhere is judged apart, so the flag is enough. */
function inPlaceSed(head: string, args: Arg[]): string[] | undefined {
  const flag = args.find(({ text }) => /^(-[Ernsz]*i|--in-place)/.test(text));
  return flag && !args.some(({ text }) => /^(-f|--file)/.test(text)) ? [head, quote(flag.text)] : undefined;
}

/** Any path on the same local server, with harmless flags only. */
function localServer(head: string, command: Command): string[] | undefined {
  const [url, another] = loopbackUrls(command) ?? [];
  const server = /^(https?:\/\/)?[^/?#]+\//.exec(url?.text ?? "")?.[0];
  return server && !another && url === command.args.at(-1) && !command.usage.harmful.size
    ? [head, `${quote(server)}*`, "$"]
    : undefined;
}
