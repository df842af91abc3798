// Programs that do more than read, and what their words mean. The notation for flags is in flags.ts.
import { baseName } from "../arg";
import { given, type ParsedArgs } from "./flags";
import { addPath, program, table, writer, type PathUse, type ProgramUsage, type Refine } from "./program";

/** The last operand is the target. If it is a folder, each source's name in it is written: `cp x/.mcp.json .`. */
function copies(sources: PathUse["access"], copiesFolders = false): Refine {
  return (parsedArgs, usage) => {
    const { operands } = parsedArgs;
    const folder = given(parsedArgs, "-t", "--target-directory")?.value;
    const target = folder ?? (operands.length > 1 ? operands.pop() : undefined);
    const merges = copiesFolders && given(parsedArgs, "-r", "-R", "-a", "--recursive", "--archive");
    if (target) addPath(usage, target, merges && given(parsedArgs, "-T") ? "overwriteTree" : "overwrite");
    for (const source of operands.splice(0)) {
      addPath(usage, source, sources);
      const copy = `${target?.text ?? "."}/${baseName(source.text)}`;
      addPath(usage, target ?? source, merges ? "overwriteTree" : "overwrite", copy);
    }
  };
}

const refineRm: Refine = (parsedArgs, usage) => {
  const access = given(parsedArgs, "-r", "-R", "--recursive") ? "deleteTree" : "delete";
  for (const operand of parsedArgs.operands.splice(0)) addPath(usage, operand, access);
};

const refineDd: Refine = ({ operands }, usage) => {
  for (const operand of operands.splice(0)) {
    const [, key, path] = /^(if|of)=(.*)/s.exec(operand.text) ?? [];
    if (path !== undefined) addPath(usage, operand, key === "if" ? "read" : "overwrite", path);
  }
};

/** With `-i`, perl edits the files after its script in place. */
const refinePerl: Refine = (parsedArgs, usage) => {
  // The script is no path, but it is code, so an unknown one is not harmless.
  for (const { valueArg } of parsedArgs.flags) usage.texts.delete(valueArg);
  if (!given(parsedArgs, "-i")) return;
  const files = parsedArgs.operands.splice(given(parsedArgs, "-e", "-E") ? 0 : 1);
  for (const file of files) addPath(usage, file, "overwrite");
};

const refineRsync: Refine = (parsedArgs, usage) => {
  const last = parsedArgs.args.at(-1);
  if (last && parsedArgs.operands.length > 1 && parsedArgs.operands.at(-1) === last)
    addPath(usage, last, "overwriteTree");
};

/** A compressor replaces each file that it names, unless it keeps it or prints the result. */
export const refineCompressor: Refine = (parsedArgs, usage) => {
  const keeps = parsedArgs.args.some(({ text }) => /^(-\w*[cklt]\w*|--(keep|stdout|list|test))$/.test(text));
  if (keeps) return;
  const access = parsedArgs.args.some(({ text }) => /^(-\w*r|--recursive)/.test(text)) ? "deleteTree" : "delete";
  for (const operand of parsedArgs.operands) addPath(usage, operand, access);
};

/** The first operand is the mode or the owner, unless a flag such as `-x` was that. */
function refineChmod({ operands, unknownFlags }: ParsedArgs): void {
  if (!unknownFlags.length && !operands[0]?.unknown) operands.shift();
}

/** A body or header that starts with `@` is read from a file, and `%output{…}` in a report writes to one. */
function refineCurl({ flags, operands }: ParsedArgs, usage: ProgramUsage): void {
  for (const { name, arg, valueArg, value } of flags) {
    if (!value || !/^(-[dHwFb]|--(data|data-binary|data-urlencode|json|header|write-out|form|cookie))$/.test(name))
      continue;
    const file = /^(?:[\w-]*=?@|[\w-]+=<)([^;]*)/.exec(value.text)?.[1];
    if (file !== undefined) addPath(usage, valueArg, "read", file);
    if (!value.text || file !== undefined) usage.texts.delete(valueArg);
    const written = /^(-w|--write-out)$/.test(name) ? /%output\{>*([^}]*)/.exec(value.text)?.[1] : undefined;
    if (written !== undefined) addPath(usage, valueArg, "overwrite", written);
    if ((file ?? written) !== undefined) usage.harmful.add(arg);
  }
  for (const url of operands)
    if (/^file:/i.test(url.text)) addPath(usage, url, "read", url.text.replace(/^file:(\/\/\w*)?/i, ""));
}

const COPY = "-fivnTu -t> --force --verbose --no-clobber --no-target-directory --target-directory>";
const RM = `-v -fiIrRd! --verbose --force! --recursive! --dir! --interactive?! --one-file-system --no-preserve-root!
  --preserve-root?`;
const PACKAGES = "-sq --silent --quiet --loglevel= --if-present";

export const WRITERS = table({
  "rm unlink": writer("write", RM, { complete: true, refine: refineRm }),
  "truncate shred": writer("overwrite", "-cfuzv! -sn=! -r<! --size=! --reference<!"),
  cp: writer("write", `${COPY} -arRpP -L~ -ls! --archive --recursive --preserve? --parents!`, {
    refine: copies("read", true),
  }),
  mv: writer("write", COPY, { refine: copies("move") }),
  // A hard link is a second way to write to its source.
  ln: writer("write", `${COPY} -sr --symbolic --relative`, { refine: copies("guess") }),
  dd: writer("unknown", "", { refine: refineDd }),
  perl: writer("unknown", "-pnlaw0#! -i?! -eE=!", { ordered: true, refine: refinePerl }),
  rsync: writer("unknown", "", { refine: refineRsync }),
  "bzip2 bunzip2 xz unxz lzma": writer("unknown", "", { refine: refineCompressor }),

  "chmod chown chgrp": writer("write", "-v -Rhf! --verbose --recursive!", { refine: refineChmod }),
  mkdir: writer("write", "-pv -m= --parents --verbose --mode="),
  rmdir: writer("write", "-pv --parents --verbose --ignore-fail-on-non-empty"),
  touch: writer("write", "-acmh -dt= -r< --no-create --date= --reference<"),
  curl: writer(
    "text",
    `-sSfiIvkgN46 -m= -HAw= -L! -Xdu=! -Fb=! -oDc> -T<! --silent --show-error --fail --fail-with-body --include --head --verbose
     --insecure --globoff --no-buffer --compressed --no-progress-meter --max-time= --connect-timeout= --retry= --retry-delay=
     --retry-connrefused --header= --user-agent= --write-out= --location! --request=! --user=! --data=! --data-raw=!
     --data-binary=! --data-urlencode=! --json=! --form=! --cookie=! --output> --dump-header> --upload-file<! -GOJ! -er= --get! --remote-name! --referer= --range=
     --url=! --cookie-jar> --output-dir> --create-dirs! --http1.0 --http1.1 --http2 --ipv4 --ipv6 --max-redirs= --path-as-is
     --retry-all-errors --retry-max-time= --progress-bar --show-headers --raw --no-keepalive --oauth2-bearer=! --cacert<`,
    { refine: refineCurl },
  ),
  wget: writer(
    "text",
    `-qSv -TtnU= -OP> -c! --quiet --server-response --spider --no-verbose --timeout= --tries= --header= --output-document>
     --directory-prefix> --user-agent= --content-on-error --no-check-certificate --retry-connrefused --waitretry= --post-data=!
     --method=! --body-data=!`,
  ),

  npm: program("none", `${PACKAGES} -v -w= --workspace= --workspaces --prefix@`, {
    subcommands: table({
      "ls list": program(
        "text",
        "-agl --all --global --json --long --parseable --depth= --omit= --workspace= --workspaces -w=",
      ),
      "root prefix": program("none", "-g --global"),
      "run run-script test": writer("unknown", `${PACKAGES} -w= --workspace= --workspaces`),
    }),
  }),
  pnpm: writer("unknown", `${PACKAGES} -rw -F= -C@ --recursive --workspace-root --filter= --dir@`, {
    subcommands: table({}),
  }),
  yarn: writer("unknown", "-s --silent --cwd@", { subcommands: table({}) }),
  cargo: writer("unknown", "-qv --quiet --verbose --offline --locked --frozen --color=", { subcommands: table({}) }),
  make: writer("unknown", "-sk -j? -C@ --silent --keep-going --jobs? --no-print-directory --directory@"),
  "mvn mvnw": writer("unknown", "-qBeoUV -T= -f< --quiet --batch-mode --offline --no-transfer-progress --errors"),
  "gradle gradlew": writer(
    "unknown",
    "-qis -x= -p@ --quiet --info --stacktrace --offline --no-daemon --daemon --parallel --continue --console= --tests=",
  ),
  "docker podman": writer("unknown", "", {
    subcommands: table({
      compose: writer("unknown", "-f< -p= --file< --project-name= --profile=", { subcommands: table({}) }),
    }),
  }),
  kubectl: writer("unknown", "-n= --namespace=", { subcommands: table({}) }),
  gh: writer("unknown", "-tbmRq= --title= --body= --message= --notes= --repo= --jq= --json= --search="),
  "pytest py.test": writer("unknown", "-qvxs -km= --tb= --maxfail="),
});
