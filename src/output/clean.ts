/** Stands for NUL, so that names from `find -print0` stay apart while line numbers stay as they were. */
export const NUL = "␀";

/** In UTF-16 and UTF-32 there are NULs between the two. Taken for a redraw, that CR would erase its line. */
const CRLF = /\r\0*\n/g;
const CONTROL = /[\0-\x08\x0b-\x1f\x7f-\x9f]/;
const CONTROLS = /[\x01-\x07\x0b\x0c\x0e-\x1f\x7f-\x9f]/g;
// Node's stripVTControlCharacters leaves most of a title or link that holds a space, and can swallow a newline.
const ESCAPE = /\x1b(?:\[[0-?]*[ -/]*[@-~]?|[\]PX^_k][^\x07\x1b\n]*|[ -/]*[0-~]?)/g;
const TO_FIRST_COLUMN = /\x1b\[[01]?G/g;
const ERASE_LINE = /\r\x1b\[0?K|\x1b\[2K/g;
/** A noncharacter that tells an erased line from one whose cursor only went back to its start. */
const ERASED = "\ufffe";

/** Text without terminal codes, each line in its last state. It has as many lines as `raw`. */
export function clean(raw: string): string {
  if (!CONTROL.test(raw)) return raw;
  let text = raw.replace(CRLF, "\n");
  if (text.includes("\x1b")) {
    text = text.replace(TO_FIRST_COLUMN, "\r").replace(ERASE_LINE, `\r${ERASED}`).replace(ESCAPE, "");
  }
  text = text.replace(CONTROLS, "").replaceAll("\0", NUL);
  if (!text.includes("\r") && !text.includes("\b")) return text;
  return text.split("\n").map(lastState).join("\n");
}

/** A redraw replaces the whole line. Writing over only its start, as a screen does, could expose the end of a secret. */
function lastState(line: string): string {
  let end = line.length;
  while (line[end - 1] === "\r") end--;
  const state = line.slice(line.lastIndexOf("\r", end - 1) + 1, end).replace(ERASED, "");
  if (!state.includes("\b")) return state;
  const kept: string[] = [];
  let column = 0;
  for (const character of state) {
    if (character === "\b") {
      column = Math.max(0, column - 1);
    } else {
      kept.length = column++;
      kept.push(character);
    }
  }
  return kept.join("");
}
