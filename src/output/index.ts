export type { Excerpt } from "./excerpt";
export { looksSecret, Mask } from "./mask/mask";
export type { SecretSources } from "./mask/secret-files";
export { lastBytes, shorten } from "./bytes";
export { newId } from "./store";
export type { Output } from "./output";
export { Pattern } from "./search";
export { OutputStore } from "./store";
export type { TerminalOutput } from "./terminal";
