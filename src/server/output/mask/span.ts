/** A stretch of text that holds a secret, and what to call it. */
export interface Span {
  start: number;
  end: number;
  label: string;
}
