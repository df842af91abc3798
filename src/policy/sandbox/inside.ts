// The verdict on an action that runs inside the sandbox, where only refusals and a few named paths still matter.
import { pathsOverlap } from "../../files/path-names";
import { type Action, folderOf, onlyReads } from "../action";
import { shorten } from "../arg";
import type { Context } from "../context";
import { folderAtFault, lostAt, type NamedPath, namedPaths, pathUses } from "../named-paths";
import type { PathResolver } from "../path-resolver";
import type { PathUse } from "../programs/program";
import { type Concern, outsidePathOf, pathConcerns } from "../rules/concerns";
import { type ActionVerdict, Decider } from "../rules/decide";
import { isSecretFile } from "../known-paths";
import type { Areas } from "./areas";

export class InsideDecider {
  private readonly decider: Decider;

  constructor(
    private readonly context: Context,
    private readonly areas: Areas,
    private readonly resolver: PathResolver,
  ) {
    this.decider = new Decider(context.settings, resolver, { inSandbox: true });
  }

  decide(action: Action): ActionVerdict | undefined {
    const decided = this.decider.decide(action);
    if (decided && decided.verdict !== "allow") return decided;
    const concerns = this.concernsOf(action);
    const [concern] = concerns;
    if (concern && !this.decider.allowSpellsOut(action, concerns))
      return { verdict: "ask", why: concern.why, by: "guard", outsidePath: outsidePathOf(concern) };
    if (this.context.undo?.noSnapshot && decided && decided.by !== "rule" && !onlyReads(action))
      return { verdict: "ask", why: "may change files, and Undo has no snapshot to restore them from", by: "guard" };
    return decided;
  }

  private concernsOf(action: Action): Concern[] {
    const secrets = pathUses(action).flatMap(({ use, cwd }) => this.secretConcerns(use, cwd));
    // Changing directory reads nothing. The commands that then run there are judged by where they run.
    const name = action.kind === "command" ? action.name : "";
    if (/^(cd|pushd|popd)$/.test(name)) return secrets;
    const paths = namedPaths(action, this.resolver);
    const reads = paths.filter((path) => this.readsUsersFiles(path, name)).map((path) => this.readConcern(path));
    return [...secrets, ...reads, ...this.folderConcerns(action), ...paths.flatMap((path) => this.lossConcerns(path))];
  }

  private secretConcerns(use: PathUse, cwd: string | undefined): Concern[] {
    const { arg, access } = use;
    if (access !== "name" && (arg.unknown || cwd === undefined)) {
      const why = `names ${shorten(arg.source)}, which may hold secrets`;
      const isSecret = isSecretFile(arg.unknown ? (arg.approximation ?? "") : use.text);
      return isSecret && !/\s/.test(arg.source) ? [{ kind: "unknown", why }] : [];
    }
    // A word that is only guessed to be a path, such as `config.key`, counts if there is such a file.
    return pathConcerns(use, cwd, this.resolver).filter(
      (concern) => concern.kind === "secret" && (access !== "guess" || this.resolver.kind(concern.real)),
    );
  }

  private readsUsersFiles({ use, real }: NamedPath, program: string): boolean {
    if (!this.areas.isUsersOwn(real)) return false;
    if (use.access === "guess") return real !== "/" && this.resolver.kind(real) !== undefined;
    // `find / -name x` looks for something installed, and these programs print no file's content.
    return real !== "/" || !/^(ls|df|du|find)$/.test(program);
  }

  private readConcern(path: NamedPath): Concern {
    const { resolver } = this;
    const { use, cwd, real } = path;
    const folder = folderAtFault(path, (one) => this.areas.isUsersOwn(one), resolver);
    const verb = folder ? "runs in" : use.access === "read" ? "reads" : "names";
    const why = `${verb} ${resolver.describe(folder ?? real)}, which is outside the workspace`;
    return { kind: "outside", why, use, cwd, real };
  }

  private folderConcerns(action: Action): Concern[] {
    const folder = action.kind === "command" && action.name && !action.transparent ? folderOf(action) : undefined;
    const real = folder && this.resolver.resolve(folder);
    if (!real || real === "/" || !this.areas.isUsersOwn(real)) return [];
    return [{ kind: "folder", why: `runs in ${this.resolver.describe(real)}, which is outside the workspace`, real }];
  }

  private lossConcerns(path: NamedPath): Concern[] {
    const uncovered = this.context.undo?.uncovered ?? [];
    if (!uncovered.length) return [];
    const lost = lostAt(path, this.resolver);
    const first = uncovered.find((one) => lost.some((named) => pathsOverlap(one, named)));
    if (first === undefined) return [];
    const shown = this.resolver.describe(first);
    // Of a folder, Undo may lack only some files, and the command may remove only some.
    const why = this.resolver.isFolder(first)
      ? `may lose files in ${shown} that Undo cannot bring back`
      : `would lose ${shown}, which Undo cannot bring back`;
    return [{ kind: "loss", why, use: path.use, cwd: path.cwd, real: path.real }];
  }
}
