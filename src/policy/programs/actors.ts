// Programs that do more than read, and what their words mean. The notation is in flags.ts.
import { baseName } from "../arg";
import { given, type Reading } from "./flags";
import { actor, program, table, type Usage, use } from "./program";

/** The last operand is written, and so is each source's name within it: `cp x/.mcp.json .`. */
function copies(sources: "read" | "write"): (reading: Reading, usage: Usage) => void {
  return (reading, usage) => {
    const folder = given(reading, "-t", "--target-directory")?.value;
    const target = folder ?? (reading.operands.length > 1 ? reading.operands.pop() : undefined);
    if (target) use(usage, target, "write");
    for (const source of reading.operands.splice(0)) {
      use(usage, source, sources);
      use(usage, target ?? source, "write", `${target?.text ?? "."}/${baseName(source.text)}`);
    }
  };
}

function refineRm(reading: Reading, usage: Usage): void {
  if (!given(reading, "-r", "-R", "--recursive")) return;
  for (const operand of reading.operands.splice(0)) use(usage, operand, "remove");
}

/** A body or header that starts with `@` is read from a file, and `%output{…}` in a report writes to one. */
function refineCurl({ flags, operands }: Reading, usage: Usage): void {
  for (const { name, arg, holder, value } of flags) {
    if (!value || !/^(-[dHwFb]|--(data|data-binary|data-urlencode|json|header|write-out|form|cookie))$/.test(name))
      continue;
    const file = /^(?:[\w-]*=?@|[\w-]+=<)([^;]*)/.exec(value.text)?.[1];
    if (file !== undefined) use(usage, holder, "read", file);
    if (!value.text || file !== undefined) usage.texts.delete(holder);
    const written = /^(-w|--write-out)$/.test(name) ? /%output\{>*([^}]*)/.exec(value.text)?.[1] : undefined;
    if (written !== undefined) use(usage, holder, "write", written);
    if ((file ?? written) !== undefined) usage.harmful.add(arg);
  }
  for (const url of operands)
    if (/^file:/i.test(url.text)) use(usage, url, "read", url.text.replace(/^file:(\/\/\w*)?/i, ""));
}

const COPY = "-fivnTu -t> --force --verbose --no-clobber --no-target-directory --target-directory>";
const PACKAGES = "-sq --silent --quiet --loglevel= --if-present";

export const ACTORS = table({
  rm: actor(
    "write",
    "-v -fiIrRd! --verbose --force! --recursive! --dir! --interactive?! --one-file-system --no-preserve-root! --preserve-root?",
    {
      complete: true,
      refine: refineRm,
    },
  ),
  mkdir: actor("write", "-pv -m= --parents --verbose --mode="),
  rmdir: actor("write", "-pv --parents --verbose --ignore-fail-on-non-empty"),
  touch: actor("write", "-acmh -dt= -r< --no-create --date= --reference<"),
  cp: actor("write", `${COPY} -arRpP -L~ -ls! --archive --recursive --preserve? --parents!`, {
    refine: copies("read"),
  }),
  mv: actor("write", COPY, { refine: copies("write") }),
  // A hard link is a second way to write to its source.
  ln: actor("write", `${COPY} -sr --symbolic --relative`, { refine: copies("write") }),
  curl: actor(
    "text",
    `-sSfiIvkgN46 -m= -HAw= -L! -Xdu=! -Fb=! -oDc> -T<! --silent --show-error --fail --fail-with-body --include --head --verbose
     --insecure --globoff --no-buffer --compressed --no-progress-meter --max-time= --connect-timeout= --retry= --retry-delay=
     --retry-connrefused --header= --user-agent= --write-out= --location! --request=! --user=! --data=! --data-raw=!
     --data-binary=! --data-urlencode=! --json=! --form=! --cookie=! --output> --dump-header> --upload-file<! -GOJ! -er= --get! --remote-name! --referer= --range=
     --url=! --cookie-jar> --output-dir> --create-dirs! --http1.0 --http1.1 --http2 --ipv4 --ipv6 --max-redirs= --path-as-is
     --retry-all-errors --retry-max-time= --progress-bar --show-headers --raw --no-keepalive --oauth2-bearer=! --cacert<`,
    { refine: refineCurl },
  ),
  wget: actor(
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
      "run run-script test": actor("unknown", `${PACKAGES} -w= --workspace= --workspaces`),
    }),
  }),
  pnpm: actor("unknown", `${PACKAGES} -rw -F= -C@ --recursive --workspace-root --filter= --dir@`, {
    subcommands: table({}),
  }),
  yarn: actor("unknown", "-s --silent --cwd@", { subcommands: table({}) }),
  cargo: actor("unknown", "-qv --quiet --verbose --offline --locked --frozen --color=", { subcommands: table({}) }),
  make: actor("unknown", "-sk -j? -C@ --silent --keep-going --jobs? --no-print-directory --directory@"),
  "mvn mvnw": actor("unknown", "-qBeoUV -T= -f< --quiet --batch-mode --offline --no-transfer-progress --errors"),
  "gradle gradlew": actor(
    "unknown",
    "-qis -x= -p@ --quiet --info --stacktrace --offline --no-daemon --daemon --parallel --continue --console= --tests=",
  ),
  "docker podman": actor("unknown", "", {
    subcommands: table({
      compose: actor("unknown", "-f< -p= --file< --project-name= --profile=", { subcommands: table({}) }),
    }),
  }),
  kubectl: actor("unknown", "-n= --namespace=", { subcommands: table({}) }),
  gh: actor("unknown", "-tbmRq= --title= --body= --message= --notes= --repo= --jq= --json= --search="),
  "pytest py.test": actor("unknown", "-qvxs -km= --tb= --maxfail="),
});
