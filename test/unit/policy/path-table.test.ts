import { deepEqual, equal } from "node:assert/strict";
import { PathTable, rowsOf } from "../../../src/policy/sandbox/path-table";

describe("the table of paths", () => {
  const table = new PathTable([
    ...rowsOf("workspace", ["/w", "/secret/project", "/both"]),
    ...rowsOf("protected", ["/w/.git", "/secret/settings.json"]),
    ...rowsOf("setting", ["/secret", "/w/keys", "/both"]),
  ]);
  const reasonAt = (path) => table.rowAt(path)?.reason;

  it("goes by the innermost row, and by the stricter of two for one path", () => {
    deepEqual(["/w/a", "/w/.git/config", "/secret/a", "/secret/project/a", "/both/a", "/work"].map(reasonAt), [
      "workspace",
      "protected",
      "setting",
      "workspace",
      "setting",
      undefined,
    ]);
  });

  it("keeps a protected path hidden if its folder is", () => {
    equal(reasonAt("/secret/settings.json"), "setting");
  });

  it("takes away in any case of a name, and gives only in the exact one", () => {
    deepEqual(["/w/KEYS/a", "/w/.GIT", "/W/a"].map(reasonAt), ["setting", "protected", undefined]);
  });
});
