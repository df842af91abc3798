// A job's earlier output, for a terminal that is opened later.
//
// Programs query their terminal, as for the cursor's position or its colours, and the answer comes as typed input. A
// query that is replayed would be answered again, into whatever prompt the job has reached. Terminals keep gaining
// queries, so this lists the control sequences that only draw or set a mode, and leaves out all others.

const STRING = /(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x18\x1a\x1b\x80-\x9f]*(\x07|\x9c|\x1b\\)?/;
/** A terminal carries out a control character in the middle of a sequence, and then goes on with the sequence. */
const CSI = /(?:\x1b\[|\x9b)[\0-\x17\x19\x1c-?\x7f]*([@-~])?/;
const ESCAPE = /\x1b[\0-\x17\x19\x1c-/\x7f]*([0-~])?/;
/** ENQ and DECID are queries of one character. Each group holds the end of a sequence, unless that is missing. */
const SEQUENCE = new RegExp(`${STRING.source}|${CSI.source}|${ESCAPE.source}|([\x05\x9a])`, "g");

const UNANSWERED = [
  // Moving, erasing, scrolling and colours.
  /^\x1b\[[\d;:]*[@A-MPSTXZ`abd-hlmrsu]$/,
  // Selective erasing, the cursor's shape, a soft reset, and how keys are sent.
  /^\x1b\[(?:\?\d*[JK]|\d* q|!p|>[\d;]*m|[<=>][\d;]*u)$/,
  // Character sets, the keypad, saving the cursor, moving by a line, and a reset.
  /^\x1b(?:[()*+#%].|[78=>DEHMcno])$/,
  // Links, and colours that are set or reset.
  /^\x1b\](?:8;|(?:4|1[0-2]|104|11[0-2])\b[^?]*$)/,
];

const PRIVATE_MODES = /^\x1b\[\?([\d;]+)([hl])$/;
/** Turning these on is answered at once: with the focus, and with the size. */
const REPORTING_MODES = [1004, 2048];

/** `output` without what a terminal would answer. An unfinished sequence at its end stays, since its rest follows. */
export function withoutQueries(output: string): string {
  const reporting = new Set<number>();
  let unfinished = "";
  const drawn = output.replace(SEQUENCE, (sequence: string, ...rest: unknown[]) => {
    const [ends, offset] = [rest.slice(0, 4), rest[4] as number];
    if (!ends.some(Boolean)) {
      if (offset + sequence.length === output.length) unfinished = sequence;
      return "";
    }
    const [, list, action] = PRIVATE_MODES.exec(sequence) ?? [];
    if (!list) return UNANSWERED.some((pattern) => pattern.test(sequence)) ? sequence : "";
    const modes = list.split(";").map(Number);
    for (const mode of modes.filter((one) => REPORTING_MODES.includes(one))) {
      if (action === "h") reporting.add(mode);
      else reporting.delete(mode);
    }
    return setModes(
      modes.filter((one) => !REPORTING_MODES.includes(one)),
      action,
    );
  });
  // A program that still has such a mode on expects its reports.
  return drawn + setModes([...reporting], "h") + unfinished;
}

const setModes = (modes: number[], action?: string): string =>
  modes.length > 0 ? `\x1b[?${modes.join(";")}${action}` : "";
