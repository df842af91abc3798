import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Intent } from "../protocol/panel";

/** The extension host, as the cards see it. */
export interface Host {
  post: (intent: Intent) => void;
  /** The time by its clock, which may be another machine's. */
  now: () => number;
}

export const Host = createContext<Host | undefined>(undefined);

export const useHost = (): Host => useContext(Host)!;
