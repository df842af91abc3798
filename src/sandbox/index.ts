export type { HostRules } from "./connections";
export { doctor } from "./doctor";
export { Sandbox } from "./sandbox";
