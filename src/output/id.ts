/** An id has no digits, which a model could take for a line number, and no vowels, which could spell a word. */
const LETTERS = "bcdfghjkmnpqrstvwxz";
/** About 51 bits, so that ids from all the servers that share a history do not meet. */
const LENGTH = 12;

/** Every letter is random. Ids that are counted up differ in one letter, and a model mixes them up. */
export function newId(): string {
  return Array.from({ length: LENGTH }, () => LETTERS[Math.floor(Math.random() * LETTERS.length)]).join("");
}
