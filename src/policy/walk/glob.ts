// The names that a glob stands for. In a pattern here, a backslash quotes the next character.
import { type PathResolver, under } from "../path-resolver";

const MAX_MATCHES = 4096;
const MAX_PATTERN = 1024;

type GlobToken = "*" | RegExp | { char: string };

export function isGlob(pattern: string): boolean {
  if (!/[*?[]/.test(pattern)) return false;
  const bare = pattern.replace(/\\[^]/g, "x");
  return /[*?]/.test(bare) || (bare.includes("[") && bare.indexOf("[") < bare.lastIndexOf("]"));
}

export function quoteGlob(text: string): string {
  return text.replace(/[\\*?[\]!^-]/g, "\\$&");
}

export function unquoteGlob(pattern: string): string {
  return pattern.replace(/\\([^])/g, "$1");
}

/** The matches in order, or nothing if they are too many to find. `charge` is told how many names are compared. */
export function expandGlob(
  pattern: string,
  cwd: string,
  options: ReadonlySet<string>,
  resolver: PathResolver,
  charge: (names: number) => boolean,
): string[] | undefined {
  if (pattern.length > MAX_PATTERN) return undefined;
  const list = (prefix: string): string[] => {
    const real = resolver.resolve(under(cwd, prefix));
    return resolver.kind(real) === "folder" ? resolver.list(real) : [];
  };
  const visible = (name: string): boolean => options.has("dotglob") || !name.startsWith(".");
  const segments = pattern.split("/");
  let paths = [""];
  for (const [i, segment] of segments.entries()) {
    const slash = i < segments.length - 1 ? "/" : "";
    if (!isGlob(segment)) {
      paths = paths.map((path) => path + unquoteGlob(segment) + slash);
      continue;
    }
    if (segment === "**" && options.has("globstar")) {
      for (const path of paths) {
        const folders = list(path).filter((name) => visible(name) && resolver.isFolder(under(cwd, path + name)));
        if (!charge(list(path).length) || paths.length > MAX_MATCHES) return undefined;
        for (const name of folders) paths.push(`${path}${name}/`);
      }
      if (slash) continue;
    }
    const tokens = tokenize(segment, options.has("nocaseglob"));
    if (!tokens) return undefined;
    const dotted = unquoteGlob(segment).startsWith(".");
    // Before bash 5.2, `.*` matches `..` too.
    const dots = dotted ? [".."] : [];
    const next: string[] = [];
    for (const path of paths) {
      if (!charge(list(path).length + 1)) return undefined;
      for (const name of [...dots, ...list(path)]) {
        if ((dotted || visible(name)) && matches(tokens, [...name])) next.push(path + name + slash);
      }
      if (next.length > MAX_MATCHES) return undefined;
    }
    paths = next;
  }
  if (isGlob(segments.at(-1) ?? "")) return paths;
  return paths.filter((path) =>
    path.endsWith("/") ? resolver.isFolder(under(cwd, path)) : resolver.kind(under(cwd, path)),
  );
}

const CLASSES = new Map([
  ["alpha", "\\p{L}"],
  ["alnum", "\\p{L}\\d"],
  ["upper", "\\p{Lu}"],
  ["lower", "\\p{Ll}"],
  ["digit", "\\d"],
]);

/** Nothing, if the segment has a bracket that is not understood. */
function tokenize(segment: string, anyCase: boolean): GlobToken[] | undefined {
  const code = (char: string): string => `\\u{${char.codePointAt(0)?.toString(16)}}`;
  const member = (text: string, name?: string): string =>
    name ? (CLASSES.get(name) ?? "\\p{}") : text === "-" ? text : code(text.replace(/^\\/, ""));
  const flags = anyCase ? "isu" : "su";
  const found = segment.matchAll(/\[([!^]?)(\]?(?:\[:\w+:\]|\\[^]|[^\]\\[])*)\]|\\?([^])/gu);
  try {
    return [...found].map(([text, not, members = "", char]): GlobToken => {
      if (text === "[") throw new SyntaxError("a bracket within a bracket");
      if (text === "*") return text;
      if (text === "?") return /./su;
      if (char !== undefined) return anyCase ? new RegExp(code(char), flags) : { char };
      return new RegExp(`[${not ? "^" : ""}${members.replace(/\[:(\w+):\]|\\?[^]/gu, member)}]`, flags);
    });
  } catch {
    return undefined;
  }
}

/** Going back to the last star alone is enough, and keeps many stars from costing exponential time. */
function matches(tokens: GlobToken[], chars: string[]): boolean {
  let [t, c, star, resume] = [0, 0, -1, 0];
  for (let char = chars[c]; char !== undefined; char = chars[c]) {
    const token = tokens[t];
    if (token === "*") [star, resume] = [t++, c];
    else if (token instanceof RegExp ? token.test(char) : token?.char === char) [t, c] = [t + 1, c + 1];
    else if (star < 0) return false;
    else [t, c] = [star + 1, ++resume];
  }
  return tokens.slice(t).every((token) => token === "*");
}
