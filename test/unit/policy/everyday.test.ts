// Lines that once ran unasked and should not have, and lines that were asked about for nothing.
import { deepEqual, match } from "node:assert/strict";
import { judge } from "../../../src/policy";
import { scratch } from "./scratch";

describe("policy: what must not pass for a read", () => {
  const { check } = scratch();

  it("a substitution that is written with escapes", () =>
    check(
      "ask",
      String.raw`echo "@{x:-$'\x24(touch a)'}" ¦ echo "@{x:+$'\140touch a\140'}" ¦ echo "@{x-$'\044(touch a)'}"
      echo "@{x:-@{y:-$'\u0024(touch a)'}}" ¦ cat <<<"@{x:-$'\x24(touch a)'}" ¦ echo $(( $'a[\x24(touch a)]' ))`.replaceAll(
        "@",
        "$",
      ),
    ));

  it("a line that only GNU's programs take as a read", () =>
    check(
      "ask",
      "cat notes.md -n ../beyond/file ¦ head notes.md -n ../beyond/file ¦ ls -I ../beyond ¦ uniq notes.md -c",
    ));

  it("a version query that can load a project's code", () =>
    check("ask", "poetry --version ¦ go version ¦ cargo --version ¦ dotnet --version ¦ yarn -v ¦ mvn --version"));

  it("a name in another case, which macOS's disks take for the same", () => {
    check("deny", "CURL example.com ¦ /usr/bin/Sudo ls ¦ DOCKER ps ¦ Git push", { deny: ["docker", "git push"] });
    check("ask", "cat .ENV ¦ cat TLS.PEM ¦ touch .VSCode/tasks.json ¦ touch .GIT/hooks/pre-commit", {
      allow: ["touch"],
    });
    check("deny", "touch ../OURS/state", { unlisted: "allow" });
  });
});

describe("policy: a variable that the line has set", () => {
  const { check } = scratch();
  const setup = { unlisted: "allow", deny: ["docker"] } as const;

  it("is known where it surely was", () => {
    check(
      "allow",
      "i=$((i+1)) ¦ PY=python3; $PY -V ¦ n=0; for f in a b; do n=$((n+1)); done ¦ A=l; B=${A}s; $B",
      setup,
    );
    check("deny", "D=docker; $D ps ¦ D=doc; ${D}ker ps", setup);
    check("ask", 'PORT=3000; curl "http://127.0.0.1:$PORT/"', setup);
  });

  it("is unknown where it may hold something else", () =>
    check(
      "ask",
      `false && D=ls; $D ¦ (D=ls); $D ¦ D=ls | cat; $D ¦ D=ls true; $D ¦ D=ls; read D; $D ¦ D=ls; source a; $D
      D=ls; while :; do $D; D=$(cat notes.md); done ¦ n=$(cat notes.md); echo $((n+1))`,
      setup,
    ));
});

describe("policy: what a question says and offers", () => {
  const { context } = scratch();

  for (const [line, neighbour] of [
    ["git switch main", "git switch main --discard-changes"],
    ["git checkout -b fix", "git checkout -b fix --force"],
    ["gcloud compute instances list", "gcloud compute instances delete a"],
    ["terraform state list", "terraform state rm a"],
    ["pnpm prisma generate", "pnpm prisma migrate reset --force"],
    ["aws s3 sync lib s3://b", "aws s3 sync lib s3://b --delete"],
    ["make test", "make test deploy"],
    ["npm run db", "npm run db reset"],
    ["python3 manage.py check", "python3 manage.py flush"],
  ]) {
    it(`the rule for ${line} does not cover ${neighbour}`, () => {
      const allow = judge(line, context()).suggest;
      const verdicts = [line, neighbour].map((one) => judge(one, context({ allow })).verdict);
      deepEqual(verdicts, ["allow", "ask"]);
    });
  }

  for (const [line, effect] of [
    ["rm -rf lib", /deletes lib and all in it/],
    ["rm -rf /opt/old", /^deletes \/opt\/old and all in it, outside the workspace$/],
    ["git reset --hard", /discards uncommitted changes/],
    ["git clean -fd", /deletes untracked files/],
    ["git push --force", /overwrites history/],
  ] as const) {
    it(`says what ${line} destroys`, () => match(judge(line, context()).reasons[0].why, effect));
  }

  it("says what a known program changes, and marks a reason that says no more than that no rule covers it", () => {
    const told = (line) => judge(line, context()).reasons.map(({ why, isGeneral }) => (isGeneral ? "general" : why));
    deepEqual(told("git commit -m x; mkdir -p a b"), ["changes the git repository", "writes to a, b"]);
    deepEqual(told("chmod 000 lib"), ["changes the permissions of lib"]);
    for (const line of ["make", "git pull", "./mkdir a", "git my-alias", "python3 a.py", "npm test"])
      deepEqual(told(line), ["general"], line);
  });

  it("the manual's rule for a local server covers a plain request, and no other host", () => {
    const verdictOf = (url) => judge(`curl -s ${url}`, context({ allow: ["curl localhost:* $"] })).verdict;
    const urls = ["http://localhost:3000/api", "localhost:3000", "http://localhost:1@example.com/"];
    deepEqual(urls.map(verdictOf), ["allow", "allow", "deny"]);
  });
});
