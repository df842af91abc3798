// Which keys of a settings file were meant for us, though they name no setting. Such a key may hold a `deny`.
import { SECTION, WRITTEN_SETTINGS } from "./table";

const KEYS = WRITTEN_SETTINGS.map((name) => `${SECTION}.${name}`);
/** Our section, or the package's name, in any case and with any punctuation. `bashMcpTools.` is another extension's. */
const OUR_SECTION = /^[\W_]*(vscode[\W_]*)?bash[\W_]*mcp\s*(\.|$)/i;

function lettersOf(key: string): string {
  return key.toLowerCase().replace(/[\W_]/g, "");
}

/** Whether two keys differ only in case, punctuation and one typing error: a letter more, less, wrong or swapped. */
function areAlike(one: string, other: string): boolean {
  const [a, b] = [lettersOf(one), lettersOf(other)];
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  const restIsEqual = (skipA: number, skipB: number): boolean => a.slice(at + skipA) === b.slice(at + skipB);
  const isSwap = a[at] === b[at + 1] && a[at + 1] === b[at] && restIsEqual(2, 2);
  return isSwap || restIsEqual(1, 1) || restIsEqual(1, 0) || restIsEqual(0, 1);
}

function likelyKey(written: string): string | undefined {
  return KEYS.find((key) => areAlike(key, written));
}

/** A quick test of a key at the top level, which spares the others a closer look. */
export function mayBeOurs(key: string): boolean {
  const [section = ""] = key.split(".");
  return /^(vscode)?bash/.test(lettersOf(key)) || areAlike(section, SECTION);
}

/** The mistaken keys that a key at the top level stands for. `nested` are the keys in its value, if that is an object. */
export function mistakenKeys(key: string, nested: string[] | undefined): string[] {
  if (!mayBeOurs(key)) return [];
  const isSection = nested && !key.includes(".") && !likelyKey(key);
  const written = isSection ? nested.map((name) => `${key}.${name}`) : [key];
  return written.filter((one) => !KEYS.includes(one) && (OUR_SECTION.test(one) || likelyKey(one)));
}

export function describeMistakenKey(written: string): string {
  const likely = likelyKey(written);
  return `${JSON.stringify(written)} is not a setting${likely ? ` (did you mean "${likely}"?)` : ""}`;
}
