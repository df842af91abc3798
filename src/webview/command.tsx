// A whole command, however long, with the parts that are asked about marked.
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { IconText } from "./controls";
import { count } from "./format";
import { showInvisible, Words } from "./untrusted";

type Range = [from: number, to: number];

/** The browser lays out only the pages that are in view, which keeps a command of 1 MiB quick. */
const PAGE_LENGTH = 4000;
const STYLED_PAGES = 4;
const MOST_MARKS = 500;

/** Pages end at a line's end where one is near, and never inside a character or a run of blanks. */
function pagesOf(text: string): Range[] {
  const pages: Range[] = [];
  const pageEnd = /(?:[^\n]{0,1000}(?=\n)|[^])[\s\p{Default_Ignorable_Code_Point}]*/uy;
  for (let from = 0; from < text.length;) {
    pageEnd.lastIndex = from + PAGE_LENGTH;
    const end = pageEnd.exec(text);
    // The next line keeps its indentation.
    const indent = end?.[0].includes("\n") ? end[0].length - end[0].lastIndexOf("\n") - 1 : 0;
    const to = end ? pageEnd.lastIndex - indent : text.length;
    pages.push([from, to]);
    from = to;
  }
  return pages;
}

function drawPage(text: string, [start, end]: Range, marks: Range[], styled: boolean): ComponentChildren[] {
  const draw = (from: number, to: number): ComponentChildren =>
    styled ? <Words block text={text.slice(from, to)} /> : showInvisible(text.slice(from, to), true);
  const parts: ComponentChildren[] = [];
  let at = start;
  for (const mark of marks) {
    const from = Math.max(mark[0], at);
    const to = Math.min(mark[1], end);
    if (from >= to) continue;
    parts.push(draw(at, from), <mark>{draw(from, to)}</mark>);
    at = to;
  }
  return [...parts, draw(at, end)];
}

interface Props {
  text: string;
  label: string;
  marks?: Range[];
  /** What it holds, if its lines are not commands. Only the start of a list is in view. */
  holds?: "data" | "list";
}

export function Command({ text, label, marks = [], holds }: Props): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  const [scrolls, setScrolls] = useState(false);
  const pages = useMemo(() => {
    const ordered = marks.toSorted(([a], [b]) => a - b).slice(0, MOST_MARKS);
    return pagesOf(text).map((page, index) => (
      <div class="page">{drawPage(text, page, ordered, index < STYLED_PAGES)}</div>
    ));
  }, [text, marks.join()]);
  const lines = useMemo(() => text.trimEnd().split("\n").length, [text]);

  useLayoutEffect(() => {
    const element = box.current!;
    const measure = (): void => setScrolls(element.scrollHeight > element.clientHeight + 1);
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, [text]);

  return (
    <div class={holds === "list" ? "command list" : "command"}>
      <div ref={box} class="code" role="group" aria-label={label} tabIndex={scrolls ? 0 : undefined}>
        {pages}
      </div>
      {scrolls && (
        <IconText class="caution" icon="arrow-down">
          Scroll to read all of it: {count(lines, "line")}
          {holds !== "list" && `, ${count(text.length, "character")}`}.
        </IconText>
      )}
      {/* A line break, which starts a new command, can look like mere wrapping. */}
      {!scrolls && !holds && lines > 1 && <p class="muted">{count(lines, "line")}</p>}
    </div>
  );
}

export function LabelledCommand({ label, text }: Pick<Props, "label" | "text">): JSX.Element {
  return (
    <div>
      <p class="muted small">{label}</p>
      <Command label={label} text={text} />
    </div>
  );
}
