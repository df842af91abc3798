export type { Excerpt } from "./excerpt";
export { looksSecret, Mask } from "./mask/mask";
export type { CommandPlace } from "./mask/read-file";
export { lastBytes, shorten } from "./bytes";
export type { Output } from "./output";
export { Pattern } from "./pattern";
export { OutputStore } from "./store";
export type { TerminalOutput } from "./terminal";
export type { Stream } from "./stored-output";
