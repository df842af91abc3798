import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

const INERT_MS = 500;
/** No event tells of every way that an element can move, so its place is looked at, and again at each click. */
const LOOK_MS = 50;

export interface Steady {
  /** Goes on the element that holds the buttons. */
  ref: RefObject<HTMLDivElement>;
  inert: boolean;
  /** Wraps an action so that it does nothing while the buttons are inert. */
  guard: (action: () => void) => () => void;
}

/** Keeps buttons inert for a moment after they appear or move, so that a click meant for one card never answers another. */
export function useSteady(): Steady {
  const ref = useRef<HTMLDivElement>(null);
  const last = useRef({ place: "", since: 0 });
  const [inert, setInert] = useState(true);

  function look(): boolean {
    if (!ref.current) return false;
    const { x, y, width } = ref.current.getBoundingClientRect();
    // The page cannot see its frame move in the window, but the frame's height changes when it does.
    const place = [x, y, width, innerHeight, screenX, screenY, document.visibilityState].join();
    if (place !== last.current.place) last.current = { place, since: performance.now() };
    const steady = performance.now() - last.current.since >= INERT_MS;
    setInert(!steady);
    return steady;
  }

  useLayoutEffect(() => void look());
  useLayoutEffect(() => {
    const timer = setInterval(look, LOOK_MS);
    return () => clearInterval(timer);
  }, []);

  return {
    ref,
    inert,
    guard: (action) => () => {
      if (look()) action();
    },
  };
}
