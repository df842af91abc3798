export { doctor } from "./doctor";
export { Sandbox } from "./sandbox";
export type { Place, PlaceRequest, SandboxService } from "../shell/execution";
