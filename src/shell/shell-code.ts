// Writing shell code.

/** One shell word whose value is `text`. */
export function quote(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** Shortens one of our own scripts, because bash reads a pipe one byte at a time. */
export function withoutComments(code: string): string {
  return code.replace(/^ *#.*\n|^ +/gm, "");
}

/**
 * Code that runs `command` in the current shell. Bash numbers the lines of an `eval` from the line that the `eval` is
 * on, so an expansion that yields nothing first sets that line to 1.
 */
export function evalCode(command: string): string {
  return `\\builtin eval -- "\${0:LINENO=1:0}"${quote(command)}`;
}
