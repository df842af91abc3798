import { findAssignments } from "./assignments";
import { findConfigValues } from "./config-values";
import { findConnectionPasswords, findShapes } from "./shapes";
import type { Span, TextKind } from "./text";

/** The secrets that `text` itself shows to be secrets, by a name beside them or by their format. Private keys aside. */
export function findSecrets(text: string, kind: TextKind, mayGoOn = false): Span[] {
  // In a command, a mask must never cover what bash would run. `findAssignments` knows bash's quoting; the others do not.
  const coversCode = ({ start, end }: Span): boolean => kind === "command" && /[;&|<>()`]/.test(text.slice(start, end));
  const others = [...findConfigValues(text, kind), ...findConnectionPasswords(text)].filter(
    (span) => !coversCode(span),
  );
  return [...findAssignments(text, kind, mayGoOn), ...others, ...findShapes(text)];
}
