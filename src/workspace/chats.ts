// The chats of a workspace: the name that each is shown under, and what the user has allowed for one chat alone.
import * as z from "zod";
import { Emitter } from "./emitter";
import type { History } from "./history";
import { readJson, writeJson } from "../files/whole-files";

const VERSION = 1;
/** No client says when a chat is over, so what was allowed is kept for this many of the latest chats. */
const MAX_CHATS = 200;

const Allowances = z.object({ rules: z.array(z.string()), hosts: z.array(z.string()) });
export type Allowances = z.infer<typeof Allowances>;

const Versioned = z.object({ v: z.number() });
const ChatsFile = z.object({ v: z.literal(VERSION), chats: z.array(Allowances.extend({ id: z.string() })) });

export class Chats {
  readonly #allowed = new Emitter();
  /** Fires when the user allows a rule or a host for a chat. */
  readonly onAllow = this.#allowed.event;
  readonly #names = new Map<string, string>();

  constructor(
    private readonly file: string,
    private readonly history: History,
  ) {}

  /** A new chat gets the number after the highest in the history, so a name means the same chat after a reload. */
  nameOf(id: string): string {
    const name = this.#names.get(id) ?? this.history.chatNames.get(id) ?? `Chat ${this.#highestNumber() + 1}`;
    this.#names.set(id, name);
    return name;
  }

  /** A file that is missing or damaged allows nothing. */
  allowancesOf(id: string): Allowances {
    return (
      ChatsFile.safeParse(readJson(this.file)).data?.chats.find((chat) => chat.id === id) ?? { rules: [], hosts: [] }
    );
  }

  allow(id: string, { rules = [], hosts = [] }: Partial<Allowances>): void {
    const stored = readJson(this.file);
    if ((Versioned.safeParse(stored).data?.v ?? 0) > VERSION)
      throw new Error(`${this.file} was written by a newer version of Bash MCP`);
    const chats = ChatsFile.safeParse(stored).data?.chats ?? [];
    const known = chats.find((chat) => chat.id === id);
    const merged = (old: string[] = [], added: string[]): string[] => [...new Set([...old, ...added])];
    const updated = { id, rules: merged(known?.rules, rules), hosts: merged(known?.hosts, hosts) };
    writeJson(this.file, { v: VERSION, chats: [...chats.filter((chat) => chat !== known), updated].slice(-MAX_CHATS) });
    this.#allowed.fire();
  }

  #highestNumber(): number {
    // Rows of the first release have a chat's name but no id.
    const ofRows = this.history.newestFirst().map(({ decided }) => decided.chat);
    const names = [...this.#names.values(), ...this.history.chatNames.values(), ...ofRows];
    return names.reduce((highest, name) => Math.max(highest, Number(/^Chat (\d+)$/.exec(name)?.[1] ?? 0)), 0);
  }
}
