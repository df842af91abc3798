import { byteLength, firstBytes } from "./bytes";
import { cutMiddle, OMITTED, readPreview, type Preview, type Selection } from "./cut";

export interface Excerpt {
  stdout: string;
  stderr: string;
  notes: string[];
}

const OMITTED_LINE = new RegExp(`${OMITTED}\n?`, "g");
/** Room for the notes on one stream that is cut. */
const NOTE_BYTES = 280;

/**
 * Both streams within `maxBytes`, notes included. A short stream stays whole, and the other has the rest of the room.
 * At most `scanBytes` of a cut are searched for errors. With an `id`, the note on a cut says how to read the rest.
 */
export function excerpt(selections: [Selection, Selection], maxBytes: number, scanBytes: number, id?: string): Excerpt {
  const previews = [readPreview(selections[0], maxBytes), readPreview(selections[1], maxBytes)] as const;
  const notes = [...previews[0].notes, ...previews[1].notes];
  const [outNeed, errNeed] = [bytesNeeded(previews[0]), bytesNeeded(previews[1])];
  const room = Math.max(0, maxBytes - byteLength(notes.join("")));
  const errRoom = outNeed + errNeed <= room ? errNeed : Math.min(errNeed, Math.max(room / 2, room - outNeed));

  const fit = (index: 0 | 1, needed: number, share: number): string => {
    const { source, edit } = selections[index];
    let { text } = previews[index];
    if (needed > share) {
      const cut = cutMiddle(source, previews[index], share - NOTE_BYTES, scanBytes);
      const how = `; read the rest with output with id "${id}" and ${cut.from ? `from=${cut.from}` : "from"} or grep`;
      notes.push(`${source.stream} was cut, ${cut.summary}${id ? how : ""}`);
      text = cut.text;
    }
    return (edit ? text.replace(OMITTED_LINE, "") : text).trimEnd();
  };
  const result = { stdout: fit(0, outNeed, room - errRoom), stderr: fit(1, errNeed, errRoom), notes };
  if (notes.length === 0) return result;

  // Only a limit of a few hundred bytes has no room for the notes.
  let left = maxBytes - byteLength(result.stdout) - byteLength(result.stderr);
  result.notes = [];
  for (const note of notes) {
    if (left > 0) result.notes.push(firstBytes(note, left));
    left -= byteLength(note);
  }
  return result;
}

function bytesNeeded({ text, whole }: Preview): number {
  return whole ? byteLength(text.trimEnd()) : Infinity;
}
