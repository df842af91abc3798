// Which pattern should "Always allow" save: wide enough that the question stays away, and no wider? The commands in the
// tables here are saved with their last words left open. All others are saved word for word, with `$`.
import type { Action, AssignedVariable, CommandAction } from "../action";
import { baseName, isFlag, names, type Arg } from "../arg";
import { isHarmlessVariable, steersShell } from "../known-paths";
import { under, type PathResolver } from "../path-resolver";
import { table } from "../programs/program";
import { isShell } from "../programs/shells";
import { unwrap } from "../programs/wrappers";
import { loopbackUrls } from "./bans";
import { concernsOf } from "./concerns";
import { quote } from "./pattern";

const MAX_PATTERN = 300;
/** Programs that run the code that comes through their input. Shells do too. */
const INTERPRETER =
  /^(python[\d.]*|pypy3?|node|nodejs|deno|tsx|ts-node|ruby|perl|php|lua|Rscript|osascript|pwsh|java|sqlite3|psql|mysql|redis-cli|mongosh|ed|ex|patch)$/;

/** The pattern that would allow this action, if a safe one can be written. */
export function patternFor(action: Action, width: "wide" | "exact", resolver: PathResolver): string | undefined {
  if (action.kind === "file") {
    const { use, cwd } = action;
    if (use.access === "read" || use.arg.unknown) return undefined;
    return `> ${quote(resolver.asPattern(resolver.resolve(under(cwd ?? "/", use.text))))}`;
  }
  if (action.kind !== "command") return undefined;
  const mustBeExact = width === "exact" || concernsOf(action, resolver).some(({ kind }) => kind !== "variable");
  const words = (mustBeExact ? undefined : widened(action.args, action)) ?? exactWords(action);
  const variables = action.variables.filter(({ name }) => !isHarmlessVariable(name)).map(variablePattern);
  if (!words || variables.includes(undefined)) return undefined;
  const pattern = [...variables, ...words].join(" ");
  const canBeSaved = pattern.length <= MAX_PATTERN && !/[\0-\x1f]/.test(pattern) && !holdsSecret(pattern);
  return pattern && canBeSaved ? pattern : undefined;
}

function variablePattern({ name, value }: AssignedVariable): string | undefined {
  if (!steersShell(name) || /^GIT_(AUTHOR|COMMITTER)_/.test(name)) return `${name}=*`;
  return value.unknown ? undefined : `${name}=${quote(value.text)}`;
}

function exactWords({ name, args, hasInput }: CommandAction): string[] | undefined {
  if (args.some(({ unknown, found }) => unknown ?? found)) return undefined;
  const texts = args.map(({ text }) => text);
  return hasMessage(name, texts) || (hasInput && runsItsInput(texts)) ? undefined : [...texts.map(quote), "$"];
}

function hasMessage(name: string, texts: string[]): boolean {
  const isMessageFlag = (text: string): boolean =>
    /^(-[a-z]*m|--(message|body|title|notes)(=|$))/.test(text) || (name === "gh" && /^-[bt]/.test(text));
  return /^(git|gh|hg|svn|jj|npm)$/.test(name) && texts.some(isMessageFlag);
}

/** Whether the code to run comes through the input, so that the same words would allow any other. */
function runsItsInput(texts: string[]): boolean {
  const at = texts.findIndex((text) => INTERPRETER.test(baseName(text)) || isShell(baseName(text)));
  if (at < 0) return false;
  const script = texts.slice(at + 1).find((text) => !isFlag(text)) ?? "-";
  return /^(-|\/dev\/.*)$/.test(script) || /sql|-cli|mongosh|^e[dx]$|patch/.test(texts[at] ?? "");
}

/** Programs, and Python's modules, that do one job whichever files and flags they are given. */
const ONE_JOB =
  names(`mkdir rmdir touch cp mv tee pytest py.test mypy pyright black isort flake8 pylint unittest tsc tsgo eslint prettier
  oxlint stylelint markdownlint jest vitest mocha ava rustfmt rustc gofmt goimports gofumpt staticcheck gcc g++ cc clang
  clang++ clang-format clang-tidy javac ktlint shellcheck shfmt yamllint rspec rubocop phpunit py_compile compileall doctest
  json.tool mktemp`);

/** Subcommands after which there can be no other verb, no other goal and no flag that destroys. */
const OPEN_SUBCOMMANDS = table({
  git: ["init", "add", "commit", "stash push"],
  "npm pnpm yarn bun": ["test"],
  deno: ["test", "lint", "fmt", "check"],
  cargo: ["build", "check", "test", "clippy", "fmt", "doc", "bench", "tree", "nextest run"],
  go: ["build", "test", "vet", "fmt", "list", "doc", "mod tidy"],
  "dotnet swift": ["build", "test"],
  "ruff biome": ["check", "format", "lint"],
  "pip pip3": ["list", "show", "freeze"],
  "docker podman": ["ps", "images", "logs", "inspect", "compose ps", "compose logs"],
  kubectl: ["get", "describe", "logs"],
  gh: ["pr checks", "pr diff", "pr create", "issue create", "run watch"].concat(
    ["pr", "issue", "run"].flatMap((group) => [`${group} list`, `${group} view`]),
  ),
  chmod: ["+x", "u+x"],
});

/** The names of package scripts that by custom do one job. Another may take a verb: `npm run db reset`. */
const USUAL_SCRIPT = /^(test|build|lint|check|type-?check|format|dev|start)(:[\w:-]+)?$/;

/** The words of a pattern that covers more than this one command, if the tables know that to be safe. */
function widened(args: Arg[], command: CommandAction): string[] | undefined {
  const [program, ...rest] = args;
  if (!program) return [];
  // A project's own `./scripts/jest` is not the program that the tables mean.
  if (program.text.includes("/") && !/(^|\/)\.?bin\/[^/]+$/.test(program.text)) return undefined;
  const name = baseName(program.text);
  const launcher = launcherLength(name, rest);
  if (launcher !== undefined) {
    const own = args.slice(0, 1 + launcher);
    const launched = own.length < args.length ? widened(args.slice(own.length), command) : undefined;
    return launched && [...own.map(({ text }) => quote(text)), ...launched];
  }
  const words = wordsAfterProgram(name, rest, command);
  return words && [quote(program.text), ...words];
}

/** How many of the arguments come before the module or the project's tool that this program runs, if it runs one. */
function launcherLength(name: string, args: Arg[]): number | undefined {
  const [first = "", second] = args.map(({ text, unknown }) => (unknown ? "" : text));
  const isPython = /^python[\d.]*$/.test(name);
  if (isPython && first === "-m") return 1;
  if (second === "-m" && (isPython ? /^-[uBI]+$/.test(first) : name === "coverage" && first === "run")) return 2;
  // `npm exec` and `pipx run` download what they lack.
  const wrapped = /^(run|exec)$/.test(first) && name !== "npm" && name !== "pipx" ? unwrap(name, args) : undefined;
  return wrapped && args.length - wrapped.command.length;
}

function wordsAfterProgram(name: string, args: Arg[], command: CommandAction): string[] | undefined {
  if (ONE_JOB.has(name)) return [];
  if (/^g?sed$/.test(name)) return inPlaceSed(args);
  if (name === "curl") return localServer(command);
  const { flags, words } = leadingWords(args, command);
  const open =
    OPEN_SUBCOMMANDS.get(name)
      ?.map((subcommand) => subcommand.split(" "))
      .find((subcommand) => subcommand.every((word, i) => words[i] === word)) ??
    packageScript(name, words) ??
    (name === "git" ? newBranch(words) : undefined);
  return open && [...flags.map(quote), ...open];
}

/** The arguments without the flags that a pattern may skip. `flags` come first and must be spelled out: `-c a=b`, `+nightly`. */
function leadingWords(args: Arg[], { name, usage }: CommandAction): { flags: string[]; words: string[] } {
  const flags: string[] = [];
  const words: string[] = [];
  for (let i = 0, arg = args[0]; arg; arg = args[i]) {
    const span = usage.spans.get(arg) ?? Number(name === "cargo" && arg.text.startsWith("+"));
    const taken = args.slice(i, (i += span || 1));
    if (usage.spans.has(arg) && !usage.harmful.has(arg)) continue;
    if (taken.some(({ unknown }) => unknown)) break;
    (span && !words.length ? flags : words).push(...taken.map(({ text }) => text));
  }
  return { flags, words };
}

function packageScript(name: string, words: string[]): string[] | undefined {
  if (!/^(npm|pnpm|yarn|bun)$/.test(name)) return undefined;
  const [first = "", script = ""] = words;
  if (/^run(-script)?$/.test(first)) return USUAL_SCRIPT.test(script) ? [first, script] : undefined;
  return /^(pnpm|yarn)$/.test(name) && USUAL_SCRIPT.test(first) ? [first] : undefined;
}

/** Any name for the branch, and nothing after it, since `--force` there would discard changes. */
function newBranch(words: string[]): string[] | undefined {
  const start = words.slice(0, 2);
  return words.length === 3 && /^(checkout -b|switch -c)$/.test(start.join(" ")) ? [...start, "*", "$"] : undefined;
}

/** A script that runs commands or writes elsewhere is judged apart, so the flag is enough. */
function inPlaceSed(args: Arg[]): string[] | undefined {
  const flag = args.find(({ text }) => /^(-[Ernsz]*i|--in-place)/.test(text));
  return flag && !args.some(({ text }) => /^(-f|--file)/.test(text)) ? [quote(flag.text)] : undefined;
}

/** Any path on the same local server, with harmless flags only. */
function localServer(command: CommandAction): string[] | undefined {
  const [url, another] = loopbackUrls(command) ?? [];
  const server = /^(https?:\/\/)?[^/?#]+\//.exec(url?.text ?? "")?.[0];
  return server && !another && url === command.args.at(-1) && !command.usage.harmful.size
    ? [`${quote(server)}*`, "$"]
    : undefined;
}

const SECRET_SHAPES = [
  /(token|secret|passw(or)?d|passphrase|api[-_]?key|access[-_]?key|credential|authorization|cookie)s?\w*['"]?(=(?!\*)|:)/i,
  /(token|secret|passw(or)?d|api[-_]?key)['"]? (?!\$$)/i,
  /--?[\w-]*(token|secret|pass(w(or)?d)?|key|auth)[\s=]|(_|\b)(pass|pwd|key|auth)=(?!\*)|\b(bearer|basic)\s|\s(-u|--user)[ =]?'?\S+:/i,
  /^(\S+=\S+ )*(mysql\w*|sshpass|docker login|redis-cli)\b.* -[pa]/,
  /:\/\/[^/\s]*@/,
  /\b(gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(live|test)_|xox[abprs]-|npm_|hf_|AKIA|AIza|eyJ)[\w-]{8,}/,
  /(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z\d]{24,}/,
];

/** Patterns are saved in settings files, which people commit. */
function holdsSecret(pattern: string): boolean {
  return SECRET_SHAPES.some((shape) => shape.test(pattern));
}
