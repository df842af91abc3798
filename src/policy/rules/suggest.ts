// Which pattern should "Always allow" save: wide enough that the question stays away, and no wider?
import type { Action, Command, Variable } from "../action";
import { type Arg, baseName, isFlag, names } from "../arg";
import { type Places, under } from "../places";
import { table } from "../programs/program";
import { isShell } from "../programs/shells";
import { isReader } from "../programs/usage";
import { unwrap } from "../programs/wrappers";
import { isHarmlessVariable, steersShell } from "../sensitive";
import { loopbackUrls } from "./bans";
import { concernsOf } from "./concerns";
import { quote } from "./pattern";

const MAX_PATTERN = 300;

const INTERPRETER =
  /^(python[\d.]*|pypy3?|node|nodejs|deno|tsx|ts-node|ruby|perl|php|lua|Rscript|osascript|pwsh|java|sqlite3|psql|mysql|redis-cli|mongosh|ed|ex|patch)$/;

/** Programs whose arguments are the danger. */
const EXACT =
  names(`rm unlink shred truncate dd chmod chown chgrp ln kill pkill killall ssh scp sftp rsync tar unzip mount umount
  source . trap hash enable set shopt declare typeset local readonly unset umask ulimit crontab open xdg-open systemctl
  launchctl install curl wget nc`);

/** Programs that do one job, whichever files they are given. */
const ONE_JOB =
  names(`mkdir rmdir touch cp mv tee pytest py.test mypy pyright ruff black isort flake8 pylint unittest tox tsc tsgo
  eslint prettier biome jest vitest mocha rustfmt rustc gofmt goimports gcc g++ cc clang clang++ javac shellcheck rspec rubocop
  phpunit ctest py_compile compileall json.tool mktemp`);

/** Commands that take one more word to say what they do. A program that is not here takes one. */
const GROUPS = table({
  "npm pnpm yarn bun": names("run run-script"),
  git: names("stash remote worktree submodule bisect notes lfs"),
  "docker podman": names("compose container image volume network system buildx"),
  go: names("mod tool work"),
  uv: names("pip tool python"),
  "kubectl helm": names("config rollout repo"),
  "gh aws gcloud az": undefined,
});

/** Subcommands whose arguments are the danger. */
const EXACT_SUBCOMMANDS = table({
  git: names(`push reset clean checkout restore rebase branch tag rm config clone am apply filter-branch update-ref reflog gc prune
    drop clear remove foreach run set-url difftool mergetool archive
    diff log show grep blame status shortlog ls-files cat-file`),
  "npm pnpm yarn bun pip pip3 uv poetry cargo go gem brew apt apt-get conda": names(
    "install i add get remove uninstall exec x dlx create init publish config set env node workspace workspaces",
  ),
  "docker podman kubectl helm gh": names("run exec rm rmi prune delete down cp api merge kill"),
});

/** The pattern that would allow this action, if a safe one can be written. */
export function patternFor(action: Action, places: Places): string | undefined {
  if (action.kind === "file") {
    const { target, writes, cwd } = action;
    return writes && !target.unknown
      ? `> ${quote(places.shown(places.resolve(under(cwd ?? "/", target.text))))}`
      : undefined;
  }
  if (action.kind !== "command") return undefined;
  const spelt = concernsOf(action, places).some(({ kind }) => kind !== "variable");
  const words = (spelt ? undefined : widened(action.args, action)) ?? exact(action);
  const variables = action.variables.filter(({ name }) => !isHarmlessVariable(name)).map(variablePattern);
  const pattern = words && !variables.includes(undefined) ? [...variables, ...words].join(" ") : undefined;
  return pattern && pattern.length <= MAX_PATTERN && !/[\0-\x1f]/.test(pattern) && !holdsSecret(pattern)
    ? pattern
    : undefined;
}

function variablePattern({ name, value }: Variable): string | undefined {
  if (!steersShell(name) || /^GIT_(AUTHOR|COMMITTER)_/.test(name)) return `${name}=*`;
  return value.unknown ? undefined : `${name}=${quote(value.text)}`;
}

function exact({ name, args, fed }: Command): string[] | undefined {
  if (args.some(({ unknown, found }) => unknown ?? found)) return undefined;
  const texts = args.map(({ text }) => text);
  const hasMessage =
    /^(git|gh|hg|svn|jj|npm)$/.test(name) &&
    texts.some((text) => /^(-[a-z]*m|--(message|body|title|notes)(=|$))/.test(text));
  // The program comes through the input, so the same words would allow any other.
  const runs = texts.findIndex((text) => INTERPRETER.test(baseName(text)) || isShell(baseName(text)));
  const script = texts.slice(runs + 1).find((text) => !isFlag(text));
  const readsCode =
    fed &&
    runs >= 0 &&
    (script === undefined ||
      /^(-|\/dev\/.*)$/.test(script) ||
      /sql|-cli|mongosh|^e[dx]$|patch/.test(texts[runs] ?? ""));
  return hasMessage || readsCode ? undefined : [...texts.map(quote), "$"];
}

/** The leading words that say what a command does. Nothing, where only all of its words do. */
function widened(args: Arg[], command: Command): string[] | undefined {
  const [program, ...rest] = args;
  if (!program) return [];
  const name = baseName(program.text);
  const head = quote(program.text);
  const behind = (count: number): string[] | undefined => {
    const inner = args.length > count ? widened(args.slice(count), command) : undefined;
    return inner && [...args.slice(0, count).map(({ text }) => quote(text)), ...inner];
  };
  if (/^python[\d.]*$/.test(name) && rest[0]?.text === "-m") return behind(2);
  const wrapped = unwrap(name, rest);
  if (wrapped)
    return /^(run|exec)$/.test(rest[0]?.text ?? "") && name !== "npm"
      ? behind(args.length - wrapped.command.length)
      : undefined;
  if (ONE_JOB.has(name)) return [head];
  if (/^g?sed$/.test(name)) return inPlaceSed(head, rest);
  if (name === "curl") return localServer(head, command);
  if (EXACT.has(name) || INTERPRETER.test(name) || isShell(name) || isReader(name)) return undefined;

  const words: string[] = [];
  for (let i = 0, arg = rest[0]; arg; arg = rest[i]) {
    const span = command.usage.harmful.has(arg) ? undefined : command.usage.spans.get(arg);
    i += span ?? 1;
    if (span) continue;
    if (arg.unknown || !/^[a-zA-Z][\w:-]{0,29}$/.test(arg.text)) return undefined;
    if (name === "git" && arg.text === "checkout" && rest[i]?.text === "-b") return [head, arg.text, "-b"];
    const isScript = words[0] === "run" || words[0] === "run-script";
    if (!isScript && EXACT_SUBCOMMANDS.get(name)?.has(arg.text)) return undefined;
    words.push(arg.text);
    const isGroup = GROUPS.has(name) && (GROUPS.get(name)?.has(arg.text) ?? true);
    if (words.length > 1 || !isGroup) return [head, ...words];
  }
  return undefined;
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

const SECRET_SHAPES = [
  /(token|secret|passw(or)?d|passphrase|api[-_]?key|access[-_]?key|credential|authorization|cookie)s?\w*['"]?(=(?!\*)|:)/i,
  /--?[\w-]*(token|secret|pass(w(or)?d)?|key|auth)\s|\b(bearer|basic)\s|\s(-u|--user)[ =]?'?\S+:/i,
  /^(\S+=\S+ )*(mysql\w*|sshpass|docker login|redis-cli)\b.* -[pa]/,
  /:\/\/[^/\s]*@/,
  /\b(gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(live|test)_|xox[abprs]-|npm_|hf_|AKIA|AIza|eyJ)[\w-]{8,}/,
  /(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z\d]{24,}/,
];

function holdsSecret(pattern: string): boolean {
  return SECRET_SHAPES.some((shape) => shape.test(pattern));
}
