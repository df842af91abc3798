import { deepEqual, equal, match } from "node:assert/strict";
import { join } from "node:path";
import { judge, judgeScriptCall, liftsBan, patternProblem } from "../../../src/policy";
import { scratch } from "./scratch";

const rows = String.raw;

describe("policy: rules", () => {
  const { check, context, root, top } = scratch();

  it("knows a path by the second name that macOS gives it", () => {
    const { disk, ...rest } = context({ unlisted: "allow" });
    const kind = (path) => ("/System/Volumes/Data".startsWith(path) ? "folder" : disk.kind(path));
    const verdictOn = (name) =>
      judge(`touch /System/Volumes/Data${top}/${name}`, { ...rest, disk: { ...disk, kind } }).verdict;
    deepEqual([verdictOn("ours/state"), verdictOn("beyond/file")], ["deny", "allow"]);
  });

  it("covers only what an allow spells out", () => {
    const allow = [
      "make",
      "cp",
      "cat ../beyond/*",
      "head .env*",
      "A=* just",
      "export B=*",
      "> *.log",
      "> ~/out/*",
      "git",
      "sudo apt update",
      "env D=1 just",
      "find",
      "curl localhost:* $",
    ];
    check(
      "allow",
      rows`
      make -j4 all >lib/a.log ¦ cat ../beyond/none ¦ head .env.local ¦ A=1 timeout 5 just ¦ export B=2 ¦ ls >~/out/a
      cp .vscode/tasks.json a ¦ git commit -am "$x" ¦ sudo apt update ¦ env D=1 just ¦ find . -name a -delete`,
      { allow },
    );
    check(
      "ask",
      rows`
      make -C .. ¦ make OUT=/etc/a ¦ make -I/etc ¦ make --file=tls.pem ¦ make $x ¦ cat ../beyond/../home/file ¦ C=1 just ¦ export C=1
      cp a/.mcp.json . ¦ cp a b.code-workspace ¦ ls >../a.log ¦ ls >.vscode/a.log ¦ ls >~/out/../a ¦ git config core.pager x
      git commit -m $x ¦ /usr/bin/make ¦ env D=2 just ¦ find . -name .mcp.json -delete ¦ curl -w '%output{a}' localhost:1`,
      { allow },
    );
  });

  it("refuses past paths, the order of flags and their spellings", () => {
    const deny = [
      "git push --force",
      "rm -rf",
      "kubectl delete",
      "helm -n prod",
      "> *.lock",
      "npm i *",
      "git commit --amend",
    ];
    check(
      "deny",
      rows`
      /bin/git -c a=b push origin -f ¦ git push --forc ¦ rm a -f -R ¦ kubectl --context c delete a ¦ helm list -n=prod
      ls >lib/a.lock ¦ npm i a@1 ¦ uv run rm -fr a`,
      { deny, unlisted: "allow" },
    );
    check("ask", rows`git push $x ¦ git "$x" --force ¦ ls >"$x" ¦ eval "$x"`, { deny, unlisted: "allow" });
    check(
      "allow",
      rows`git push ¦ git log --force push ¦ git commit -m "$x" ¦ rm -r a ¦ kubectl get delete ¦ helm -n dev list
      git commit -m --amend`,
      { deny, unlisted: "allow" },
    );
  });

  it("lets an allow beat only the ask that it extends", () => {
    check("allow", "docker ps", { ask: ["docker", "*"], allow: ["docker ps"] });
    check("ask", "docker ps", { ask: ["docker ps"], allow: ["docker", "docker ps"] });
  });

  it("lifts a ban only by name", () => {
    check("deny", 'nc a ¦ curl -x proxy localhost ¦ curl localhost.example.org ¦ curl "localhost$x"', {
      allow: ["n*"],
      ask: ["*"],
    });
    check("ask", "nc a ¦ wget -qO- http://127.0.0.1:8/ ¦ curl -X POST '[::1]/a'", { ask: ["nc"], unlisted: "allow" });
    check("ask", "curl --url localhost:1 -O ¦ curl me:pw@localhost ¦ wget -nv -P lib localhost/a", {
      unlisted: "allow",
    });
    check("deny", "curl --url a.example localhost ¦ http_proxy=a curl localhost ¦ curl localhost@a.example");
    deepEqual(["curl a", "/bin/nc", "rm -r ~", "rm", "*"].map(liftsBan), [true, true, true, false, false]);
  });

  it("holds every command to BASH_MCP_ALLOW", () => {
    check("allow", "nc a | cat", { onlyPrograms: ["nc", "cat"], unlisted: "allow" });
    check("deny", "cd lib ¦ $x ¦ env cat", { onlyPrograms: ["cat"], unlisted: "allow" });
    match(judge("/bin/id", context({ onlyPrograms: [] })).reasons[0]?.why ?? "", /"id" is not in BASH_MCP_ALLOW/);
  });

  it("goes by the rules of the folder that a command runs in", () => {
    const folders = [root, join(top, "beyond")];
    const setup = {
      workspace: folders,
      windowFolders: folders,
      rules: [{ pattern: "make", verdict: "allow", origin: "workspace", folder: folders[1] } as const],
    };
    check("allow", "cd exit && make ¦ make -C exit", setup);
    check("ask", "make ¦ cd exit && make -C '../work space'", setup);
  });

  it("names the folder whose rules judged each command, where there are several", () => {
    const folders = [root, join(top, "beyond")];
    const named = (line: string, windowFolders: string[]) =>
      judge(line, context({ workspace: folders, windowFolders })).reasons.flatMap(({ verdict, folder }) =>
        verdict === "ask" ? [folder] : [],
      );
    deepEqual(named("make; cd ../beyond && git init", folders), folders);
    deepEqual(named("make", [root]), [undefined]);
  });

  it("asks about every command while a refusal cannot be read", () => check("ask", "ls", { deny: ["make 'a"] }));

  it("allows nothing while a rule may be missing", () =>
    check("ask", "ls ¦ make", { allow: ["make"], rulesProblem: "settings.json is broken" }));

  it("judges a script's tool by the rules alone", () => {
    const { settings } = context({ allow: ["todo.sh"], deny: ["todo.sh wipe"] });
    const calls = [
      ["todo.sh", "add"],
      ["todo.sh", "wipe"],
      ["ls", "a"],
    ] as const;
    deepEqual(
      calls.map(([file, tool]) => judgeScriptCall(file, tool, settings).verdict),
      ["allow", "deny", "ask"],
    );
  });

  it("says why a pattern cannot be understood", () => {
    for (const pattern of ["", "a; b", "a | b", "a 'b", "a $(b)", "a > b", "$", "a # b"])
      match(patternProblem(pattern) ?? "", /\w/, pattern);
    for (const pattern of ["*", "a * $", "> ~/a", "A=*", "time", "a 'b;c'"])
      equal(patternProblem(pattern), undefined, pattern);
  });

  const SUGGESTIONS: [string, string[]][] = [
    ["git -C lib commit -m 'a note'", ["git commit"]],
    ["git init -q -b main", ["git init"]],
    ["git init --templ=lib", ["git init --templ=lib $"]],
    ["git push origin dev", ["git push origin dev $"]],
    ["cargo test -p a 2>&1 | tee lib/log", ["cargo test", "tee"]],
    ["pnpm --filter a run lint >out", ["> out", "pnpm run lint"]],
    ["uv run python -m pytest -x", ["uv run python -m pytest"]],
    ["API_TOKEN=hunter2 go test ./...", ["API_TOKEN=* go test"]],
    ["NODE_OPTIONS=--inspect npm test", ["NODE_OPTIONS=--inspect npm test"]],
    ["rm lib/*.js", ["rm lib/one.js $"]],
    ["node -e 'a(1)'", ["node -e 'a(1)' $"]],
    ["cat /etc/hosts", ["cat /etc/hosts $"]],
    ["curl -s localhost:81/a", ["curl localhost:81/* $"]],
    ["mvn -q -DskipTests clean package", ["mvn -q -DskipTests clean package $"]],
    ["./gradlew --no-daemon :app:test --tests A", ["./gradlew --no-daemon :app:test --tests A $"]],
    ["cargo +nightly nextest run a", ["cargo +nightly nextest run"]],
    ["docker compose -f a.yml up -d", ["docker compose -f a.yml up -d $"]],
    ["git -c user.name=a commit -m note", ["git -c user.name=a commit"]],
    ["git stash push -m note", ["git stash push"]],
    ["coverage run -m pytest -x", ["coverage run -m pytest"]],
    ["python -u -m pytest -x", ["python -u -m pytest"]],
    ["go run ./cmd/a b", ["go run ./cmd/a b $"]],
    ["go run a.example/b@latest", ["go run a.example/b@latest $"]],
    ["./build/app notes.md", ["./build/app notes.md $"]],
    ["chmod +x a.sh", ["chmod +x"]],
    ["aws s3 rm s3://a", ["aws s3 rm s3://a $"]],
    ["npm config set //a/:_authToken abc", []],
    ["make DB_PASS=abc all", []],
    ["python3 - <<E\na\nE", []],
    ["git tag -m note v1", []],
    ["tool --token abc", []],
    ["make $x", []],
    ["make; nc a", []],
  ];
  for (const [line, patterns] of SUGGESTIONS) {
    it(`suggests ${JSON.stringify(patterns)} for ${JSON.stringify(line)}`, () =>
      deepEqual(judge(line, context()).suggest, patterns));
  }
});
