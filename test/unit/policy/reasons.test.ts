import { deepEqual } from "node:assert/strict";
import { join } from "node:path";
import { judge } from "../../../src/policy";
import { scratch } from "./scratch";

describe("policy: the paths in a reason", () => {
  // What is under /tmp is writable in the sandbox, so the paths beside the workspace must lie elsewhere.
  const { top, root, context } = scratch("/var/tmp", "../beyond/test/a ../home/test/a lib/.env private/a .aws/config");
  const OUTSIDE = "which is outside the workspace";
  const hidden = [join(root, "private")];

  /** `expected` is the reason for the last part that is not allowed, with `TOP` for the scratch folder. */
  const check = (line, expected, setup = {}, more = {}) =>
    it(`${line}: ${expected}`, () => {
      const { reasons } = judge(line, { ...context({ hidden, ...setup }), ...more });
      const { why } = reasons
        .filter(({ verdict }) => verdict !== "allow")
        .toSorted((a, b) => a.range[0] - b.range[0])
        .at(-1);
      deepEqual(why.replaceAll(top, "TOP"), expected);
    });

  for (const command of ["npm ci", "npm run test", "git log main", "git checkout main", "git push origin a/b"])
    check(`cd ../beyond && ${command}`, `runs in TOP/beyond, ${OUTSIDE}`);
  check("git -C exit fetch origin", `runs in TOP/beyond, ${OUTSIDE}`, { allow: ["git -C exit fetch"] });
  check("cd private && make all", "runs in private, which the user has hidden");
  check("cd .aws && make all", "runs in .aws, which may hold secrets");
  check("cd .vscode && npm ci", "runs in .vscode, which decides what the editor, git or an agent runs");
  check("cd ../ours && npm ci", "runs in TOP/ours, which holds Bash MCP's own files");

  check("cd ../beyond && cat file", `names TOP/beyond/file, ${OUTSIDE}`);
  check("cd ../beyond && touch new", `writes to TOP/beyond/new, ${OUTSIDE}`);
  check("cd lib && tool ../../beyond/new", `names TOP/beyond/new, ${OUTSIDE}`);
  check("find ../beyond -exec cat {} +", `names what find finds in TOP/beyond, ${OUTSIDE}`);
  check("cd lib && cat .env", "names lib/.env, which may hold secrets");
  check("cd lib && npm run signing.key", "names signing.key, which may hold secrets");
  check("cd lib && rm -r deep", "deletes lib/deep and all in it");
  check("cd lib/deep && rm -r ..", "deletes lib and all in it");
  check("cd lib && mv one.js ../notes.md", "moves lib/one.js and overwrites notes.md");
  check("cd lib && sort -o new one.js", "writes to lib/new");
  check("find . -name '*.js' -delete", "deletes what it finds in TOP/work space");

  describe("in the sandbox", () => {
    const on = { unlisted: "sandbox" };
    check("cd ~ && npm run test", `runs in TOP/home, ${OUTSIDE}`, on, { sandbox: {} });
  });
});
