export type { Excerpt } from "./excerpt";
export { Mask, type Variables } from "./mask/mask";
export { secretNamesIn } from "./mask/names";
export { lastBytes, shorten } from "./measure";
export type { Output } from "./output";
export { Pattern } from "./pattern";
export { type Limits, OutputStore } from "./store";
export type { TerminalOutput } from "./terminal";
export type { Stream } from "./transcript";
