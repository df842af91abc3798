import { useState } from "preact/hooks";

/** Preact's own `useId` repeats an id among components that mount in different renders. */
export function useId(): string {
  return useState(() => `id-${Math.random().toString(36).slice(2)}`)[0];
}
