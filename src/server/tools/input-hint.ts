// A command in the shell has no terminal and no input. Where one seems to have wanted them, a note says what to do.
// Programs have no code for that, so this goes by the last lines of the output, and a wrong guess costs only a note.

const WANTED_INPUT = [
  /\/dev\/tty|inappropriate ioctl|terminal prompts disabled|could not read (Username|Password)/i,
  /not an? (interactive )?(tty|terminal)|(tty|terminal) is required|requires an? (interactive )?(tty|terminal)/i,
  /\bEOFError: EOF when reading a line|raw mode is not supported|EOF on (stdin|standard input)/i,
  /[[(]y(es)?[/,]no?\b[^\n]*$/i,
  /(\?|(password|passphrase|username|enter|choose|select)\b[^\n]*:) $/i,
];
/** `read` prints its prompt only on a terminal, so it fails with no output. */
const READS_WITH_PROMPT = /(^|[\n;&|(])\s*read\s+(-\w+\s+)*-\w*p\b/;
const EMPTY_GIT_MESSAGE = /Aborting commit due to empty commit message|no tag message\?|did not edit the message/;
const INTERACTIVE_REBASE = /\bgit\b[^\n;&|]*\brebase\b[^\n;&|]* (-i|--interactive)\b/;
const PICKS_HUNKS = /\bgit\b[^\n;&|]*\b(add|checkout|restore|reset|stash|commit)\b[^\n;&|"']* (-p|--patch)(\s|$)/;

const PROMPT_HINT =
  "it seems to have asked for input, and this shell has none. Give the answer as a flag such as --yes or through a " +
  "pipe, or run it with background: true and type with the job tool";

export function inputHint(line: string, failed: boolean, lastLines: () => string[]): string | undefined {
  if (INTERACTIVE_REBASE.test(line.slice(0, 2000)) && !/EDITOR=|\.editor=|--autosquash/.test(line)) {
    return "git opens no editor here, so the rebase's list was taken as it is. Set GIT_SEQUENCE_EDITOR to a command that edits it";
  }
  if (PICKS_HUNKS.test(line.slice(0, 2000)) && !/[|<]/.test(line)) return PROMPT_HINT;
  if (!failed) return undefined;
  const printed = lastLines().map((one) => one.slice(-300));
  if (printed.some((one) => EMPTY_GIT_MESSAGE.test(one)))
    return "git opens no editor here. Give the message with -m or -F";
  const asked = printed.some((one) => WANTED_INPUT.some((pattern) => pattern.test(one)));
  return asked || (READS_WITH_PROMPT.test(line.slice(0, 2000)) && !/[|<]/.test(line)) ? PROMPT_HINT : undefined;
}
