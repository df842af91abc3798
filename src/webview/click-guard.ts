// Protects the buttons that answer a question from a click that was meant for something else.
import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

const INERT_MS = 500;
/** The browser has no event for every way in which an element can move, so its position is polled. */
const POLL_MS = 50;

export interface ClickGuard {
  /** Goes on the element that holds the buttons. */
  ref: RefObject<HTMLDivElement>;
  inert: boolean;
  /** Wraps an action so that it does nothing while the buttons are inert. */
  wrap: (action: () => void) => () => void;
}

/** Keeps buttons inert for a moment after they appear or move, so that a click meant for one card never answers another. */
export function useClickGuard(): ClickGuard {
  const ref = useRef<HTMLDivElement>(null);
  const last = useRef({ position: "", since: 0 });
  const [inert, setInert] = useState(true);

  /** Measures the buttons' position, and returns whether it has been the same for long enough. */
  function checkPosition(): boolean {
    if (!ref.current) return false;
    const { x, y, width } = ref.current.getBoundingClientRect();
    // The page cannot see its frame move in the window, but the frame's height changes when it does.
    const position = [x, y, width, innerHeight, screenX, screenY, document.visibilityState].join();
    if (position !== last.current.position) last.current = { position, since: performance.now() };
    const settled = performance.now() - last.current.since >= INERT_MS;
    setInert(!settled);
    return settled;
  }

  useLayoutEffect(() => void checkPosition());
  useLayoutEffect(() => {
    const timer = setInterval(checkPosition, POLL_MS);
    return () => clearInterval(timer);
  }, []);

  return {
    ref,
    inert,
    wrap: (action) => () => {
      if (checkPosition()) action();
    },
  };
}
