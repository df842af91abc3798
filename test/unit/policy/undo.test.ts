import { equal } from "node:assert/strict";
import { join } from "node:path";
import { judgeUndo, PathTable, rowsOf } from "../../../src/policy";
import { scratch, type Setup } from "./scratch";

describe("policy: a call to the undo tool", () => {
  const { root, context } = scratch();
  const verdict = (names: string[], setup: Setup = {}, sandbox?: object) =>
    judgeUndo(
      names.map((name) => join(root, name)),
      { ...context(setup), sandbox },
    ).verdict;

  it("is an unlisted write, also where it changes only git's state", () => {
    for (const unlisted of ["allow", "ask", "deny"] as const) {
      equal(verdict(["notes.md"], { unlisted }), unlisted);
      equal(verdict([], { unlisted }), unlisted);
    }
    equal(verdict(["notes.md"], { unlisted: "allow", rulesProblem: "a settings file is broken" }), "ask");
  });

  it("goes by the rules for writes", () => {
    equal(verdict(["lib/one.js"], { allow: ["> lib/*"] }), "allow");
    equal(verdict(["lib/one.js", "notes.md"], { allow: ["> lib/*"] }), "ask");
    equal(verdict(["lib/one.js", "notes.md"], { unlisted: "allow", deny: ["> notes.md"] }), "deny");
  });

  it("is allowed with a sandbox that works, but for what the sandbox protects", () => {
    const unlisted = "sandbox";
    equal(verdict(["notes.md"], { unlisted }), "ask");
    equal(verdict(["notes.md", "exit", ".env.local"], { unlisted }, {}), "allow");
    equal(verdict(["notes.md", ".vscode/tasks.json"], { unlisted }, {}), "ask");
    const paths = new PathTable([...rowsOf("workspace", [root]), ...rowsOf("protected", [join(root, "lib")])]);
    equal(verdict(["lib/one.js"], { unlisted }, { paths }), "ask");
  });

  it("judges more paths than a line may name", () => {
    const names = Array.from({ length: 31_000 }, (_, i) => `lib/${i}`);
    equal(verdict(names, { unlisted: "allow" }), "allow");
  });
});
