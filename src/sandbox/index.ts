export { doctor } from "./doctor";
export type { HostRules } from "./network/host-questions";
export { describeGuardEvent } from "./notes";
export { Sandbox } from "./sandbox";
