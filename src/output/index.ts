export { lastBytes, shorten } from "./bytes";
export type { Excerpt } from "./excerpt";
export { looksSecret, Mask } from "./mask/mask";
export { isSecretName } from "./mask/names-and-values";
export type { SecretSources } from "./mask/secret-files";
export type { Output } from "./output";
export { Pattern } from "./pattern";
export { newId, OutputStore } from "./store";
export type { TerminalOutput } from "./terminal";
