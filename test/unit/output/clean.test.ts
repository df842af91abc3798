import { equal } from "node:assert/strict";
import fc from "fast-check";
import { clean } from "../../../src/output/clean";
import { countNewlines } from "../../../src/output/bytes";

describe("cleaning output", () => {
  const check = (name: string, raw: string, expected: string) => it(name, () => equal(clean(raw), expected));

  check("colours", "\x1b[1;38:5:9mred\x1b[0m\x1b(B", "red");
  check("a link", "\x1b]8;;file:///a b\x1b\\link\x1b]8;;\x1b\\!", "link!");
  check("a title with spaces", "\x1b]0;my title\x07text", "text");
  check("a code that never ends costs one line", "a\x1b]0;title\nb", "a\nb");
  check("CRLF, also doubled", "a\r\nb\r\r\n", "a\nb\n");
  check("a progress bar", " 10%\r 50%\r100%\ndone", "100%\ndone");
  check("a bar that returns after each state", "10%\r100%\r", "100%");
  check("a bar that goes to the first column", "10%\x1b[1G100%", "100%");
  check("a bar that is erased", "10%\r\x1b[K\nnext", "\nnext");
  check("a bar that is erased and drawn again", "10%\x1b[2K\r20%\x1b[K", "20%");
  check("a spinner", "wait |\b/\b-\bok", "wait ok");
  check("a manual's bold and underline", "N\bNA\bA _\bx", "NA x");
  check("NUL between names", "a\0b\0", "a␀b␀");
  check("bells go, tabs stay", "a\x07\tb", "a\tb");

  it("keeps the number of lines and leaves no control character", () => {
    const unit = fc.constantFrom(..."\x1b\x1b\n\r\b\0\x07[]0;Km\\a");
    const property = fc.property(fc.string({ unit, maxLength: 40, size: "max" }), (raw) => {
      const text = clean(raw);
      return text.split("\n").length === raw.split("\n").length && !/[\0-\x08\x0b-\x1f\ufffe]/.test(text);
    });
    fc.assert(property, { seed: 1, numRuns: 3000 });
  });

  it("counts newlines at any alignment", () => {
    const bytes = fc.array(fc.constantFrom(10, 10, 11, 0, 138, 255), { maxLength: 700, size: "max" });
    const property = fc.property(bytes, fc.nat(5), (all, skip) => {
      equal(countNewlines(Uint8Array.from(all).subarray(skip)), all.slice(skip).filter((byte) => byte === 10).length);
    });
    fc.assert(property, { seed: 1 });
  });
});
