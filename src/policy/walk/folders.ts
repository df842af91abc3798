// Where do `cd`, `pushd` and `popd` leave the shell?
import { posix } from "node:path";
import { type Arg, literal } from "../arg";
import { MAX_PATH, under } from "../places";
import { Flags } from "../programs/flags";
import { type Usage, use } from "../programs/program";
import { TooComplex } from "../syntax/tree";
import type { Call, Scene } from "./scene";
import { assign, type Outcome, type State } from "./state";

const MAX_STACK = 64;
const FLAGS = new Flags("-LPe");

export function changeFolder(call: Call, usage: Usage, scene: Scene): Outcome {
  const { state, cwd } = call;
  const name = call.args[0]?.text;
  const { flags, operands, strange } = FLAGS.read(call.args.slice(1), { ordered: true });
  const [operand] = operands;
  const physical =
    (flags.findLast((flag) => flag.name !== "-e")?.name ?? (state.options.has("physical") && "-P")) === "-P";

  let targets: State["folders"] = [undefined];
  if (name === "popd") {
    if (call.args.length === 1) targets = state.stack.at(-1) ?? targets;
  } else if (!strange.length && (name === "cd" || /^[^+]/.test(operand?.text ?? ""))) {
    const target = !operand ? state.known.get("HOME") : operand.text === "-" ? state.known.get("OLDPWD") : operand;
    if (target && !operand?.unknown) targets = destinations(target, physical, call, scene);
  }
  for (const target of targets) {
    if (target === undefined) usage.doubt = "changes to a folder that cannot be known beforehand";
    else use(usage, operand ?? literal(target), "read", target);
  }

  const stack =
    name === "pushd"
      ? [...state.stack.slice(-MAX_STACK), [cwd]]
      : name === "popd"
        ? state.stack.slice(0, -1)
        : state.stack;
  const ok = { ...assign(state, "OLDPWD", cwd === undefined ? undefined : literal(cwd)), folders: targets, stack };
  const certain = operands.length < 2 && !scene.diskChanged && targets.every((to) => to && scene.places.isFolder(to));
  return { ok, failed: certain ? undefined : state };
}

function destinations({ text }: Arg, physical: boolean, { cwd, state }: Call, { places }: Scene): State["folders"] {
  const searches = !/^(\/|\.\.?(\/|$))/.test(text);
  if ((cwd === undefined && !text.startsWith("/")) || (searches && state.upset)) return [undefined];
  const from = cwd ?? "/";
  const bases = searches ? (state.known.get("CDPATH")?.text.split(":") ?? []) : [];
  const path =
    bases.map((base) => under(under(from, base), text)).find((found) => places.isFolder(found)) ?? under(from, text);
  if (path.length > MAX_PATH) throw new TooComplex("changes to too deep a folder");
  if (physical) return [places.resolve(path)];
  // Bash takes `..` off the path as written, and follows links only if that leads nowhere.
  const logical = posix.resolve(path);
  if (searches && state.options.has("cdable_vars") && !places.isFolder(logical)) return [undefined];
  if (!text.includes("..") || places.resolve(logical) === places.resolve(path)) return [logical];
  const walkable = path.split(/\/\.\.(?=\/|$)/).length === 2 && places.isFolder(path.slice(0, path.indexOf("/..")));
  return walkable && places.isFolder(logical) ? [logical] : [logical, places.resolve(path)];
}
