export type { Excerpt } from "./excerpt";
export { Mask } from "./mask/mask";
export type { Output } from "./output";
export { Pattern } from "./pattern";
export { type Limits, OutputStore } from "./store";
export type { TerminalOutput } from "./terminal";
export type { Stream } from "./transcript";
