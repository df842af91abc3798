// Protects a button from a click that was meant for whatever was in its place a moment ago.
import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

const INERT_MS = 500;
/** The browser has no event for every way in which an element can move, so positions are polled. */
const POLL_MS = 50;

export interface ClickGuard<Guarded = HTMLDivElement> {
  /** Goes on the button, or on the element that holds the buttons. */
  ref: RefObject<Guarded>;
  inert: boolean;
  /** Wraps an action so that it does nothing while the guard is inert. */
  wrap: (action: () => void) => () => void;
}

interface Position {
  onScreen: string;
  /** It stays the same when the user only scrolls. */
  inPage: string;
}

function positionOf(element: Element): Position {
  const { x, y, width } = element.getBoundingClientRect();
  // The page cannot see its frame move in the window, but the frame's height changes when it does.
  const frame = [innerHeight, screenX, screenY, document.visibilityState];
  return {
    onScreen: [x, y, width, frame].join(),
    inPage: [x, Math.round(y + scrollY), width, frame, document.documentElement.scrollHeight].join(),
  };
}

/** One timer serves all the guards of the page. */
const checks = new Set<() => void>();
setInterval(() => checks.forEach((check) => check()), POLL_MS);

/** Inert for a moment after its element appears or moves. For the answers to a question, scrolling counts as a move. */
export function useClickGuard<Guarded extends Element = HTMLDivElement>({
  ignoresScrolling = false,
} = {}): ClickGuard<Guarded> {
  const ref = useRef<Guarded>(null);
  const last = useRef({ onScreen: "", inPage: "", since: 0 });
  const [inert, setInert] = useState(true);

  /** Measures the position, and returns whether it has been the same for long enough. */
  function checkPosition(): boolean {
    if (!ref.current) return false;
    const position = positionOf(ref.current);
    const { onScreen, inPage, since } = last.current;
    const hasMoved = position.onScreen !== onScreen && !(ignoresScrolling && position.inPage === inPage);
    const isShown = ref.current.checkVisibility();
    last.current = { ...position, since: hasMoved || !isShown ? performance.now() : since };
    const settled = performance.now() - last.current.since >= INERT_MS;
    setInert(!settled);
    return settled;
  }

  useLayoutEffect(() => void checkPosition());
  useLayoutEffect(() => {
    checks.add(checkPosition);
    return () => checks.delete(checkPosition);
  }, []);

  return {
    ref,
    inert,
    wrap: (action) => () => {
      if (checkPosition()) action();
    },
  };
}
