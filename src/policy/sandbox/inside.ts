// The verdict on an action that runs inside the sandbox, where only refusals and a few named paths still matter.
import { isWithin, pathsOverlap } from "../../files/path-names";
import type { Permission } from "../../protocol/verdict";
import { mayReachDatabase } from "../../settings/hosts";
import { type Action, type CommandAction, folderOf, onlyReads } from "../action";
import { names, shorten } from "../arg";
import type { Context } from "../context";
import { isSecretFile } from "../known-paths";
import { folderAtFault, lostAt, type NamedPath, namedPaths, pathUses, takesAll, writesTo } from "../named-paths";
import type { PathResolver } from "../path-resolver";
import type { PathUse } from "../programs/program";
import { type Concern, pathConcerns } from "../rules/concerns";
import { type ActionVerdict, Decider } from "../rules/decide";
import { changesUsersFile } from "./access";
import type { Areas } from "./areas";
import { erasesDatabase } from "./databases";
import { changesRepository, changesWholeTree, destroysHistory, dotGitOf, settingChangedBy } from "./git-lines";
import { PATH_REASONS } from "./path-table";

/** The programs that print what is in the files that they name. */
const PRINTS_FILES =
  names(`cat tac head tail less more bat nl pr rev sort uniq cut paste join comm column fold fmt expand
  od hexdump xxd strings base64 base32 iconv diff jq yq awk gawk mawk nawk sed gsed grep egrep fgrep rg ag ack shuf`);
const GIT_PRINTS_FILES = /^(show|diff.*|log|blame|annotate|grep|cat-file)$/;

/** A concern, with what the line must be given so that it does not fail on it once it is allowed. */
type Limit = Concern & { needs?: Permission; opens?: string[] };

export class InsideDecider {
  private readonly decider: Decider;

  constructor(
    private readonly context: Context,
    private readonly areas: Areas,
    private readonly resolver: PathResolver,
    /** The line and its standard input. */
    private readonly text: string,
  ) {
    this.decider = new Decider(context.settings, resolver, { inSandbox: true });
  }

  decide(action: Action): ActionVerdict | undefined {
    const decided = this.decider.decide(action);
    if (decided?.verdict === "deny") return decided;
    const limits = this.limitsOf(action);
    const needs = limits.flatMap((limit) => limit.needs ?? []);
    const opens = limits.flatMap((limit) => limit.opens ?? []);
    if (decided?.verdict === "ask") return { ...decided, needs, opens };
    if (decided?.by !== "rule" && this.mayEraseDatabase(action))
      return { verdict: "ask", why: "erases a database, where Undo cannot reach", by: "guard", needs, opens };
    // What no permission can settle is the main thing to tell.
    const first = limits.find((limit) => !limit.needs) ?? limits[0];
    if (first && !this.decider.allowSpellsOut(action, limits)) {
      const settled = first.needs && { settledBy: needs, caution: "That is outside the workspace." };
      return { verdict: "ask", why: first.why, by: "guard", needs, opens, ...settled };
    }
    if (decided?.by !== "rule" && destroysHistory(action))
      return { verdict: "ask", why: "destroys git's history for good", by: "guard" };
    if (this.context.undo?.noSnapshot && decided && decided.by !== "rule" && !onlyReads(action))
      return { verdict: "ask", why: "may change files, and Undo has no snapshot to restore them from", by: "guard" };
    // A rule that names a file does not give the folder around it.
    const named = limits.flatMap(({ needs, ...limit }) =>
      needs?.kind === "readable" && "real" in limit ? { ...needs, value: limit.real } : (needs ?? []),
    );
    return decided && { ...decided, needs: named, opens };
  }

  /** A database that is not allowed yet is asked about when the command connects to it. */
  private mayEraseDatabase(action: Action): boolean {
    const { settings, sandbox } = this.context;
    return erasesDatabase(action, this.text) && (!!sandbox?.sharesLoopback || mayReachDatabase(settings.hosts));
  }

  private limitsOf(action: Action): Limit[] {
    const command = action.kind === "command" ? action : undefined;
    const uses = !command || printsFiles(command) ? pathUses(action) : [];
    const secrets = uses.flatMap(({ use, cwd }) => this.secretConcerns(use, cwd));
    // Changing directory reads nothing. The commands that then run there are judged by where they run.
    if (/^(cd|pushd|popd)$/.test(command?.name ?? "")) return [];
    const paths = namedPaths(action, this.resolver);
    return [
      ...secrets,
      ...(command
        ? [...this.folderLimits(command), ...this.gitSettingLimits(command), ...this.gitTreeLimits(command)]
        : []),
      ...paths.flatMap((path) => this.outsideLimits(path, action)),
      // The guard judges what git does to protected files.
      ...(changesRepository(action) ? [] : paths.flatMap((path) => this.protectedLimits(path))),
      ...paths.flatMap((path) => this.lossLimits(path)),
    ];
  }

  private secretConcerns(use: PathUse, cwd: string | undefined): Concern[] {
    const { arg, access } = use;
    if (access !== "name" && access !== "read" && access !== "guess") return [];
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

  private outsideLimits(path: NamedPath, action: Action): Limit[] {
    const { areas, resolver } = this;
    const { use, cwd, real } = path;
    const limit = (verb: string, needs: Permission): Limit[] => {
      const folder = folderAtFault(path, (one) => !areas.inWritableArea(one), resolver);
      const why = `${folder ? "runs in" : verb} ${resolver.describe(folder ?? real)}, which is outside the workspace`;
      return [{ kind: "outside", why, use, cwd, real, needs }];
    };
    const file = writesTo(use) && areas.usersFileInTmp(real);
    if (file) return [{ kind: "outside", why: changesUsersFile(file), use, cwd, real, opens: [file] }];
    const toAdd = writesTo(use) && !areas.inWritableArea(real) && areas.folderToAdd(real, use);
    if (toAdd) return limit("writes to", { kind: "folder", value: toAdd });
    if (!areas.needsReading(real) || (use.access === "guess" && !resolver.kind(real))) return [];
    // `find / -name x` looks for something installed, and these programs print no file's content.
    if (real === "/") {
      const isListing = use.access === "guess" || (action.kind === "command" && /^(ls|df|du|find)$/.test(action.name));
      return isListing ? [] : [{ kind: "outside", why: "reads /, which is outside the workspace", use, cwd, real }];
    }
    return limit(use.access === "read" ? "reads" : "names", { kind: "readable", value: areas.pathToRead(real) });
  }

  private folderLimits(command: CommandAction): Limit[] {
    const { areas, resolver } = this;
    const folder = command.name && !command.transparent ? folderOf(command) : undefined;
    const real = folder && resolver.resolve(folder);
    if (!real || real === "/" || areas.inWritableArea(real) || resolver.isTemporary(real)) return [];
    const toAdd = !onlyReads(command) && !this.context.sandbox?.isInPrivateHome?.(real) && areas.folderToAdd(real);
    if (!toAdd && !areas.needsReading(real)) return [];
    const needs: Permission = toAdd
      ? { kind: "folder", value: toAdd }
      : { kind: "readable", value: areas.pathToRead(real) };
    return [{ kind: "folder", why: `runs in ${resolver.describe(real)}, which is outside the workspace`, real, needs }];
  }

  private gitSettingLimits(command: CommandAction): Limit[] {
    const { resolver } = this;
    const why = command.name === "git" ? settingChangedBy(command) : undefined;
    const folder = why && resolver.resolve(folderOf(command) ?? "/");
    if (!why || !folder || resolver.isTemporary(folder)) return [];
    // An earlier part of the line may make the repository.
    const opens = [dotGitOf(command, resolver) ?? [], `${folder}/.git`].flat();
    const named = namedPaths(command, resolver).find(({ use }) => use.text.startsWith(".git/"));
    return [named ? { ...named, kind: "trust", why, opens } : { kind: "setting", why, opens }];
  }

  /** Git would move HEAD, change only the files in the workspace, and report success. */
  private gitTreeLimits(command: CommandAction): Limit[] {
    const { areas, resolver } = this;
    const dotGit = changesWholeTree(command) ? dotGitOf(command, resolver) : undefined;
    const top = dotGit?.endsWith("/.git") ? dotGit.slice(0, -"/.git".length) : undefined;
    if (!top || areas.inWritableArea(top) || !isWithin(resolver.root, top) || isWithin(areas.home ?? "/", top))
      return [];
    const why = `may change files anywhere in ${top}, of which the workspace is only a part`;
    return [{ kind: "folder", why, real: top, needs: { kind: "folder", value: top } }];
  }

  private protectedLimits(path: NamedPath): Limit[] {
    const { areas, resolver } = this;
    const { use, real } = path;
    const isNestedRepository = takesAll(use) && real.endsWith("/.git") && resolver.belowWorkspace(real) !== "/.git";
    if (!writesTo(use) || isNestedRepository) return [];
    const opens = areas.isProtected(real) ? [real] : takesAll(use) ? areas.protectedIn(real) : [];
    const why = `changes ${resolver.describe(opens[0] ?? real)}, which decides what git, the editor or an agent runs`;
    return opens.length > 0 ? [{ ...path, kind: "trust", why, opens }] : [];
  }

  /** What Undo cannot cover is read-only. So only a line that would surely fail on that is asked about. */
  private lossLimits(path: NamedPath): Limit[] {
    const { areas, resolver } = this;
    const { use, real } = path;
    const { settings, undo } = this.context;
    if (settings.undo && !undo?.noSnapshot && resolver.inWorkspace(real)) {
      if (!writesTo(use) || use.access === "overwriteTree") return [];
      const lost = use.onlyNames || use.arg.found ? lostAt(path, resolver) : [real];
      const reaches = (locked: string): boolean =>
        lost.some((one) => (use.access === "deleteTree" ? pathsOverlap(one, locked) : isWithin(one, locked)));
      const rows = areas.withoutUndo(real.replace(/\/\{\}$/, "")).filter((row) => reaches(row.path));
      const [first] = rows;
      const why = first && `changes ${resolver.describe(first.path)}, which ${PATH_REASONS[first.reason].why}`;
      return why ? [{ ...path, kind: "loss", why, opens: rows.map((row) => row.path) }] : [];
    }
    const lost = undo?.uncovered?.length ? lostAt(path, resolver) : [];
    const first = undo?.uncovered?.find((one) => lost.some((named) => pathsOverlap(one, named)));
    if (first === undefined || !resolver.inWorkspace(first)) return [];
    return [{ ...path, kind: "loss", why: `may lose ${resolver.describe(first)}, which Undo cannot bring back` }];
  }
}

function printsFiles({ name, usage }: CommandAction): boolean {
  return name === "git" ? GIT_PRINTS_FILES.test(usage.subcommand?.name ?? "") : PRINTS_FILES.has(name);
}
