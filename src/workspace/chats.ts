// The chats of a workspace: the name that each is shown under, and what the user has permitted for one chat alone.
import * as z from "zod";
import { readJson, writeJson } from "../files/whole-files";
import { PERMISSION_KINDS, type PermissionKind } from "../protocol/permissions";
import { Permission } from "../protocol/verdict";
import { Emitter } from "./emitter";
import type { History } from "./history";

const VERSION = 1;
/** No client says when a chat is over, so what was permitted is kept for this many of the latest chats. */
const MAX_CHATS = 200;

/** Beside its id, a chat has a list of values under the key of each kind of permission. */
const ChatsFile = z.object({ v: z.literal(VERSION), chats: z.array(z.looseObject({ id: z.string() })) });
const Listed = z.array(z.string()).catch([]);
const KINDS = Permission.shape.kind.options;

const keyOf = (kind: PermissionKind): string =>
  kind === "outsideRule" ? "outsideRules" : PERMISSION_KINDS[kind].setting;

export class Chats {
  readonly #permitted = new Emitter();
  readonly onPermit = this.#permitted.event;
  readonly #names = new Map<string, string>();

  constructor(
    private readonly file: string,
    private readonly history: History,
  ) {}

  /** Empty until the chat has been assigned a name. */
  nameOf(id: string): string {
    return this.#names.get(id) ?? this.history.chatNames.get(id) ?? "";
  }

  /** A new chat gets the number after the highest in the history, so a name means the same chat after a reload. */
  assignName(id: string): string {
    const name = this.nameOf(id) || `Chat ${this.#highestNumber() + 1}`;
    this.#names.set(id, name);
    return name;
  }

  /** A file that is missing or damaged permits nothing. */
  permissionsOf(id: string): Permission[] {
    const chat = this.#read().find((one) => one.id === id);
    return chat ? KINDS.flatMap((kind) => Listed.parse(chat[keyOf(kind)]).map((value) => ({ kind, value }))) : [];
  }

  permit(id: string, permissions: Permission[]): void {
    const all = [...this.permissionsOf(id), ...permissions];
    const valuesOf = (kind: PermissionKind): string[] => [
      ...new Set(all.flatMap((one) => (one.kind === kind ? one.value : []))),
    ];
    const chat = { id, ...Object.fromEntries(KINDS.map((kind) => [keyOf(kind), valuesOf(kind)])) };
    writeJson(this.file, {
      v: VERSION,
      chats: [...this.#read().filter((one) => one.id !== id), chat].slice(-MAX_CHATS),
    });
    this.#permitted.fire();
  }

  #read(): z.infer<typeof ChatsFile>["chats"] {
    return ChatsFile.safeParse(readJson(this.file)).data?.chats ?? [];
  }

  #highestNumber(): number {
    // Rows of the first release have a chat's name but no id.
    const ofRows = this.history.newestFirst().map(({ decided }) => decided.chat);
    const names = [...this.#names.values(), ...this.history.chatNames.values(), ...ofRows];
    return names.reduce((highest, name) => Math.max(highest, Number(/^Chat (\d+)$/.exec(name)?.[1] ?? 0)), 0);
  }
}
