export type { HostRules } from "./connections";
export { doctor } from "./doctor";
export { describeGuardEvent } from "./notes";
export { Sandbox } from "./sandbox";
