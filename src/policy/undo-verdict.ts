// The verdict on a call to the `undo` tool, which counts as an unlisted write to each path that it would change.
import type { Judgement, Reason } from "../protocol/verdict";
import type { FileAction } from "./action";
import { literal } from "./arg";
import type { Context } from "./context";
import { distinct, verdictsOnEveryLine } from "./judgement";
import { grantsTrust } from "./known-paths";
import { PathResolver } from "./path-resolver";
import { Decider, type ActionVerdict } from "./rules/decide";
import { Areas } from "./sandbox/areas";

/** An undo may change far more paths than one `PathResolver` will look up. */
const PATHS_PER_RESOLVER = 1000;

/**
 * `paths` are absolute, and empty for an undo of git's state alone. `home` is what `~` means in a rule's pattern. The
 * undo itself never runs in the sandbox. A rewind is always asked about, since it takes back the user's work too.
 */
export function judgeUndo(
  paths: readonly string[],
  given: Omit<Context, "shell">,
  home?: string,
  isRewind = false,
): Judgement {
  const context = undoContext(paths, given, home);
  const reasons: Reason[] = [];
  const add = (verdict: ActionVerdict): number => reasons.push({ part: "undo", ...verdict });
  try {
    for (let i = 0; i < paths.length; i += PATHS_PER_RESOLVER)
      decidePaths(paths.slice(i, i + PATHS_PER_RESOLVER), context).forEach(add);
  } catch (error) {
    add({ verdict: "ask", why: `cannot be judged (${String(error)})`, by: "guard" });
  }
  if (isRewind) add({ verdict: "ask", why: "takes back all changes since then, whoever made them", by: "guard" });
  if (!paths.length) add(unlistedUndo(context));
  verdictsOnEveryLine(context).forEach(add);
  const shown = distinct(reasons);
  return { verdict: shown[0]?.verdict ?? "ask", reasons: shown, suggest: [], readOnly: false, changesShell: false };
}

/** Those of the absolute `paths` that are in the workspace, and that a command could read with no question. */
export function readableUnasked(paths: readonly string[], given: Omit<Context, "shell">, home?: string): Set<string> {
  const context = undoContext(paths, given, home);
  const readable = new Set<string>();
  for (let i = 0; i < paths.length; i += PATHS_PER_RESOLVER) {
    const resolver = new PathResolver(context);
    const [decider, areas] = [
      new Decider(context.settings, resolver, { inSandbox: false }),
      new Areas(context, resolver),
    ];
    for (const path of paths.slice(i, i + PATHS_PER_RESOLVER)) {
      const real = resolver.resolve(path);
      const { verdict = "allow" } = decider.decide(fileAction(path, "read", resolver)) ?? {};
      if (verdict === "allow" && resolver.inWorkspace(real) && !areas.hiddenBy(real)) readable.add(path);
    }
  }
  return readable;
}

function fileAction(path: string, access: "read" | "write", resolver: PathResolver): FileAction {
  const real = resolver.resolve(path);
  return {
    kind: "file",
    part: { text: "undo", range: undefined },
    cwd: resolver.inWorkspace(real) ? real : resolver.root,
    refusalsOnly: false,
    use: { arg: literal(path), text: path, access },
  };
}

function undoContext(paths: readonly string[], given: Omit<Context, "shell">, home: string | undefined): Context {
  const { settings, disk } = given;
  const changed = new Set(paths);
  return {
    ...given,
    sandbox: settings.unlisted === "sandbox" ? given.sandbox : undefined,
    shell: {
      cwd: settings.workspace[0] ?? "/",
      variables: new Map(home === undefined ? [] : [["HOME", home]]),
      functions: new Set(),
      options: new Set(),
    },
    // An undo replaces a link, and never writes through one.
    disk: { ...disk, kind: (path) => (changed.has(path) ? "file" : disk.kind(path)) },
  };
}

function unlistedUndo({ settings: { unlisted }, sandbox }: Context): ActionVerdict {
  const verdict = unlisted !== "sandbox" ? unlisted : sandbox ? "allow" : "ask";
  return { verdict, why: "takes back a command's changes", by: "unlisted" };
}

function decidePaths(paths: readonly string[], context: Context): ActionVerdict[] {
  const resolver = new PathResolver(context);
  const decider = new Decider(context.settings, resolver, { inSandbox: Boolean(context.sandbox) });
  const areas = context.sandbox && new Areas(context, resolver);
  return paths.map((path) => {
    const real = resolver.resolve(path);
    const decided = decider.decide(fileAction(path, "write", resolver));
    if (decided && decided.by !== "unlisted") return decided;
    const isGuarded =
      areas &&
      (!resolver.inWorkspace(real) ||
        areas.isProtected(real) ||
        areas.hiddenBy(real) ||
        grantsTrust(resolver.belowWorkspace(real)));
    if (!isGuarded) return unlistedUndo(context);
    const why = `changes ${resolver.describe(real)}, which no command in the sandbox may change`;
    return { verdict: "ask", why, by: "guard" };
  });
}
