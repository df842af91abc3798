// Programs that run another command, and where that command stands among their words. The notation is in flags.ts.
import { literal, names, type Arg } from "../arg";
import { Flags, given, type ParsedArgs } from "./flags";
import { emptyUsage, notHarmless, table, type ProgramUsage } from "./program";
import { applyFlags, asksVersion } from "./usage";

interface Wrapper {
  flags: Flags;
  /**
   * A `plain` one adds nothing to its command and needs no rule of its own. An `acting` one does. A `launcher` runs a
   * project's tools, so the rule that allows it covers its command, unless that is refused.
   */
  role: "plain" | "acting" | "launcher";
  /** How many operands come before the command. */
  skip?: number;
  /** Flags whose value is a line for a shell. */
  lineFlags?: string[];
  /** Flags with which it runs no command. */
  idleFlags?: string[];
  /** Its operands are joined into a line for a shell. */
  joins?: boolean;
  /** `NAME=value` may come before the command. */
  assigns?: boolean;
}

export interface Wrapped {
  role: Wrapper["role"];
  usage: ProgramUsage;
  /** The command's words, if there is one, or the words of a line for a shell. */
  command: Arg[];
  line: Arg[];
  assignments: Arg[];
  /** A flag was not understood, so the command may start elsewhere. */
  uncertain: boolean;
}

function wrapper(role: Wrapper["role"], flags = "", more: Partial<Wrapper> = {}): Wrapper {
  return { role, flags: new Flags(flags), ...more };
}

const COMMAND = ["-c", "--command"];

const WRAPPERS = table({
  command: wrapper("plain", "-pvV", { idleFlags: ["-v", "-V"] }),
  builtin: wrapper("plain"),
  exec: wrapper("plain", "-cl -a=!"),
  env: wrapper(
    "plain",
    `-i0v -u= -C@ -S=! --ignore-environment --null --unset= --chdir@ --split-string=! --debug --block-signal? --default-signal?
     --ignore-signal? --list-signal-handling -aP=! --argv0=!`,
    { assigns: true, lineFlags: ["-S", "--split-string"] },
  ),
  "timeout gtimeout": wrapper("plain", "-vfp -ks= --kill-after= --signal= --foreground --preserve-status --verbose", {
    skip: 1,
  }),
  time: wrapper("plain", "-pvqal -f= -o> --portability --verbose --quiet --append --format= --output>"),
  nice: wrapper("plain", "-# -n= --adjustment="),
  nohup: wrapper("plain"),
  stdbuf: wrapper("plain", "-ioe= --input= --output= --error="),
  ionice: wrapper("plain", "-t -cn= -pPu=! --class= --classdata= --ignore"),
  setsid: wrapper("plain", "-cfw --ctty --fork --wait"),
  caffeinate: wrapper("plain", "-dimsu -tw="),
  xargs: wrapper(
    "plain",
    `-0rtxop -a< -dEILnPsJRS= -eil? --null --arg-file< --delimiter= --eof? --replace? --max-lines? --max-args= --max-procs=
     --max-chars= --no-run-if-empty --verbose --exit --open-tty --interactive --show-limits --process-slot-var=!`,
  ),

  sudo: wrapper(
    "acting",
    `-AbEHnPSiskKlvB -CghprtTuUR= -D@ --askpass --background --preserve-env? --set-home --non-interactive --stdin --login --shell
     --group= --host= --prompt= --user= --chdir@`,
    { assigns: true },
  ),
  doas: wrapper("acting", "-nsL -uC="),
  pkexec: wrapper("acting", "--user= --keep-cwd"),
  "su runuser": wrapper("acting", "-lmpP -csgGu= --login --command= --shell= --user=", { lineFlags: COMMAND }),
  chroot: wrapper("acting", "--userspec= --groups= --skip-chdir", { skip: 1 }),
  flock: wrapper(
    "acting",
    "-sxenuoF -wEc= --shared --exclusive --nonblock --close --timeout= --wait= --nb --no-fork --verbose --command=",
    {
      skip: 1,
      lineFlags: COMMAND,
    },
  ),
  script: wrapper("acting", "-aefq -cEm= -IOBT> --append --return --flush --quiet --command=", {
    skip: 1,
    lineFlags: COMMAND,
  }),
  taskset: wrapper("acting", "-ac --all-tasks --cpu-list", { skip: 1 }),
  chrt: wrapper("acting", "-abdfiorRv -TPD= --batch --fifo --idle --other --rr", { skip: 1 }),
  "strace ltrace": wrapper("acting", "-cCfqrtTvxyS -esEpuP= -o> --trace= --output> --follow-forks"),
  unshare: wrapper("acting", "-mnuipUCTfrc --mount? --net? --pid? --user? --fork --map-root-user --mount-proc?"),
  nsenter: wrapper("acting", "-aFZ -tSG= -muinpCUTrw? --all --target= --mount? --uts? --ipc? --net? --pid? --user?"),
  prlimit: wrapper("acting", "-cdefilmnqrstuvxy? --core? --fsize? --nofile? --stack? --cpu? --nproc? --as?"),
  numactl: wrapper("acting", "-al -NmCip= --cpunodebind= --membind= --physcpubind= --interleave= --localalloc"),
  setarch: wrapper("acting", "-BRLv3 --addr-no-randomize", { skip: 1 }),
  sg: wrapper("acting", "-c=", { skip: 1, joins: true, lineFlags: ["-c"] }),
  entr: wrapper("acting", "-acdnprsz", { joins: true }),
  watch: wrapper(
    "acting",
    "-bcegptwx -d? -nq= --interval= --differences? --color --no-title --exec --errexit --chgexit",
    { joins: true },
  ),
  parallel: wrapper("acting", "-0kqvX -jnNIPa= --jobs= --keep-order --bar --will-cite", { joins: true }),
  "busybox toybox unbuffer chronic fakeroot valgrind torsocks proxychains proxychains4": wrapper("acting", "-q"),
  "xvfb-run": wrapper("acting", "-al -nsefpw= --auto-servernum --server-args="),

  "npx bunx pnpx": wrapper("launcher", "-yq -pcw= --yes --no --no-install --quiet --package= --call= --workspace=", {
    lineFlags: ["-c", "--call"],
  }),
  "cross-env": wrapper("launcher", "", { assigns: true }),
  dotenv: wrapper("launcher", "-ecv="),
  uvx: wrapper("launcher", "-q -p= --from= --with= --python="),
});

/** Launchers of two words. */
const LAUNCHES = new Map([
  ["run", names("uv poetry pipenv pdm hatch rye conda pixi pipx")],
  ["exec", names("npm pnpm yarn bundle asdf rbenv pyenv")],
  ["dlx", names("pnpm yarn")],
]);
const LAUNCHER = wrapper(
  "launcher",
  "-qy -np= --quiet --yes --frozen --locked --no-sync --with= --python= --extra= --group= --package= --name=",
);

/** The command that these words run through another program, if they do. */
export function unwrap(name: string, args: readonly Arg[]): Wrapped | undefined {
  const launches = LAUNCHES.get(args[0]?.text ?? "")?.has(name);
  const row = launches ? LAUNCHER : WRAPPERS.get(name);
  if (!row || asksVersion(name, args)) return undefined;
  const own = launches ? args.slice(1) : args;
  const parsedArgs = row.flags.read(own, { ordered: true, abbreviated: true });
  const usage = emptyUsage();
  applyFlags(parsedArgs.flags, usage);
  const [unknownFlag] = parsedArgs.unknownFlags;
  if (unknownFlag) usage.whyNotRead ??= notHarmless(unknownFlag);

  const { operands } = parsedArgs;
  let start = (row.skip ?? 0) + Number(operands[0]?.text === "-" && !operands[0].unknown);
  const first = start;
  while (row.assigns && operands[start]?.text.includes("=")) start++;
  const assignments = operands.slice(first, start);
  let command = given(parsedArgs, ...(row.idleFlags ?? [])) ? [] : operands.slice(start);
  const before = own.slice(0, own.length - command.length);
  const mayShift = (arg: Arg): boolean =>
    arg.unknown === "words" || (arg.unknown === "word" && !usage.texts.has(arg) && !assignments.includes(arg));
  const uncertain = command.length > 0 && (Boolean(unknownFlag) || before.some(mayShift));

  let line = row.joins ? command : [];
  if (row.lineFlags) {
    // `su root -c …` and `flock file -c …` have the flag after an operand.
    const late = row.assigns || row.role === "launcher" ? parsedArgs : row.flags.read(own, { abbreviated: true });
    const value = given(late, ...row.lineFlags)?.value;
    const ownedByCommand = name === "flock" && command.length > 0 && !command[0]?.text.startsWith("-");
    if (value && !ownedByCommand) line = row.assigns ? [literal(name), value, ...operands] : [value];
  }
  if (line.length) command = [];
  if (name === "xargs") command = withInput(command, parsedArgs);
  if (name === "env" && !command.length && !line.length) usage.whyNotRead ??= "prints every variable";
  if (name === "command" && !command.length) usage.anyWords = true;
  return { role: row.role, usage, command, line, assignments, uncertain };
}

/** What xargs reads takes the place of its marker, or else follows the command. */
function withInput(command: Arg[], parsedArgs: ParsedArgs): Arg[] {
  const words = command.length ? command : [literal("echo")];
  const replaces = given(parsedArgs, "-I", "-J", "-i", "--replace");
  const input: Arg = { text: "", source: "what xargs reads", unknown: "words" };
  if (!replaces) return [...words, input];
  if (replaces.value?.unknown) return [input];
  const marker = replaces.value?.text ?? "{}";
  const filled = words.map((word): Arg => {
    if (!word.text.includes(marker)) return word;
    return {
      ...word,
      text: word.text.slice(0, word.text.indexOf(marker)),
      unknown: word.unknown ?? "word",
      approximation: word.text,
    };
  });
  // A later `-L` or `-n` cancels the marker.
  return given(parsedArgs, "-L", "-l", "-n", "--max-lines", "--max-args") ? [...filled, input] : filled;
}
