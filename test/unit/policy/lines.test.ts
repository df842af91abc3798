import { deepEqual, equal, match, notEqual, throws } from "node:assert/strict";
import { judge, judgeInput } from "../../../src/policy";
import { withTimeLimit } from "../../../src/policy/syntax/tree";
import { scratch } from "./scratch";

const rows = String.raw;

describe("policy: following a line", () => {
  const { check, context, root } = scratch();

  describe("finds what it leaves for later commands", () => {
    const leaves = (line, ...changes) =>
      it(line, () =>
        deepEqual(judge(line, context({ shell: { functions: new Set(["nvm"]) } })).sessionChanges, changes),
      );

    leaves("cd lib && A=1 && make", "the cd", "the variable A");
    leaves('cd "$(pick)" || exit 1; make', "the cd");
    leaves("if make; then export A=1; else unset B; fi", "the variable A", "the variable B");
    leaves("while make; do A=1; done", "the variable A");
    leaves("f() { A=1; }; make", "the function f");
    leaves(". ./vars && make", "what source sets");
    leaves('eval "$(direnv export bash)"; make', "what eval sets");
    leaves("export $(cat vars); make", "what export sets");
    leaves("nvm use 20; make", "what nvm sets");
    leaves("shopt -s extglob; umask 077; make", "the shell's options", "what umask sets");

    for (const line of [
      "A=1 make",
      "(cd lib; A=1; make)",
      "bash -c 'cd lib; . ./vars; make'",
      'make "$(cd lib; A=1; pwd)" | while read a; do echo; done',
      "make & wait; kill 1; umask",
      "set -euo pipefail; make",
      "for i in 1 2; do make; done",
      "pushd lib; make; popd",
      "cd . && $TOOL <(ls)",
    ])
      leaves(line);
  });

  it("finds a banned command wherever bash would run it", () =>
    check(
      "deny",
      rows`
      case $(wget a) in b) ;; esac ¦ until wget a; do :; done ¦ [[ -n $(wget a) ]] ¦ a=(1 $(wget a)) ¦ : > "$(wget a)"
      {wget,a} ¦ w\↵get a ¦ for p in ls wget; do $p a; done ¦ /usr/bin/../bin/wget a ¦ "$dir"/wget a ¦ !(wget a) ¦ coproc wget a
      echo $(( 'a[$(wget a)]' )) ¦ let 'a[$(wget a)]' ¦ echo "${"$"}{a:-'$(wget a)'}" ¦ trap 'wget a' EXIT ¦ exit; wget a
      timeout --sig KILL 5 wget a ¦ env -u A -- B=1 wget a ¦ env -S 'wget a' ¦ nice -5 stdbuf -oL setsid wget a ¦ \time -f %e wget a
      xargs -I @ -P2 wget @ ¦ xargs -I{} sh -c 'wget {}' ¦ watch -n1 'wget a' ¦ flock lock -c 'wget a' ¦ flock lock wget -c a
      bash -o pipefail -ec 'wget a' ¦ sh <<< 'wget a' ¦ echo wget a | sh ¦ cat <<E | bash↵wget a↵E ¦ eval "wget $x"
      uv run wget a ¦ builtin eval -- wget a ¦ busybox wget a ¦ wget a; echo "open
      fd -e js -x wget ¦ git rebase -ix 'wget a' b ¦ git bisect run wget a ¦ git submodule foreach 'ls; wget a' ¦ ls | entr wget a
      nsenter -t 1 -n wget a ¦ prlimit --nofile=9 wget a ¦ setarch x86_64 wget a ¦ sg g -c 'wget a' ¦ flock --wait 5 lock wget a`,
      { unlisted: "allow" },
    ));

  it("bans removing the root or home, and fork bombs", () => {
    check(
      "deny",
      rows`
      rm -fR "$HOME"/ ¦ rm -r ${"$"}{HOME:?} ¦ rm --rec ~/* ¦ cd / && rm -r . ¦ rm /usr/.. -r ¦ rm -r ~/.. ¦ find ~ -delete ¦ env rm -r -- //
      find ~ -exec rm -rf {} + ¦ function f { f & f; } ¦ f() { g | g; }; g() { f; }`,
      { unlisted: "allow", allow: ["rm"], ownFolders: [] },
    );
    check(
      "allow",
      rows`rm -r ~/file ¦ rm -r "$x" ¦ rm -r '' ¦ f() { f; } ¦ rm -r '~' ¦ find ~ -name a -exec rm -r {} +`,
      { unlisted: "allow" },
    );
  });

  it("follows cd", () => {
    check(
      "allow",
      rows`
      cd lib; cat ../notes.md ¦ cd new && cat ../notes.md ¦ cd new || exit; cat ../notes.md ¦ (cd lib); cat notes.md
      pushd lib && popd && ls ¦ cd lib/deep; cd -; ls ¦ if cd new; then ls ..; fi ¦ for d in lib odd; do (cd $d; ls ..); done`,
    );
    check(
      "ask",
      rows`
      cd new; cat ../notes.md ¦ (cd lib); ls .. ¦ cd lib | ls .. ¦ cd lib & ls .. ¦ cd new || ls .. ¦ ! cd new && ls .. ¦ cd exit
      cd ¦ cd "$x" ¦ popd ¦ cd lib/deep; while :; do cd ..; done ¦ true || cd lib; ls .. ¦ env cd lib; ls .. ¦ env -C .. ls
      cd lib/deep; for i in 1 2 3; do command cd ..; done ¦ for i in 1; do break; cd lib; done; ls .. ¦ cat exit/../beyond/file`,
    );
  });

  it("expands what is known", () => {
    check(
      "allow",
      rows`
      cat lib/{one,deep/two}.js ¦ wc "$PWD"/lib/*.js ¦ cat '~x' ¦ head -{1..3} ¦ diff <(ls) <(ls lib) ¦ n=1; echo $n
      while IFS= read -r l; do echo "$l"; done < notes.md ¦ set -euo pipefail ¦ export CI=1 ¦ [[ $a == b* && -f notes.md ]]`,
    );
    check(
      "ask",
      rows`
      cat {notes.md,/etc/hosts} ¦ sort {-o,x} ¦ cat .e*l ¦ cat t[k-m]s.p?m ¦ cat plain ¦ cat e*/file ¦ cd odd; rg a * ¦ cat $PWD/a
      echo /etc/* ¦ for f in /etc/*; do :; done ¦ for f in a; do read f; cat $f; done ¦ for _ in a; do cat $_; done ¦ cat ~root
      f=$1; cat $f ¦ for PATH in .; do :; done ¦ read PATH ¦ export A=1 ¦ RANDOM=a ¦ [[ $a -eq 1 ]] ¦ ((a)) ¦ unset 'a[1]'
      echo ${"$"}{a:=b} ¦ echo ${"$"}{!a} ¦ echo ${"$"}{a[i]} ¦ timeout "$x" ls ¦ sh -c '[[ a > b ]]' ¦ bash <<E↵head -c5↵echo id↵E`,
    );
  });

  it("judges redirections", () => {
    check("allow", rows`ls &>/dev/null ¦ ls >&2 2>&- ¦ ls >/dev/stderr ¦ <notes.md wc ¦ ls > >(wc) ¦ cat <<< "$x"`);
    check(
      "ask",
      rows`
      >x ¦ ls >|x ¦ ls <>x ¦ ls 2>>x ¦ ls >"$x" ¦ ls >&$x ¦ cat <tls.pem ¦ ls 1<notes.md >/dev/stdout ¦ ls <notes.md >/dev/stdin
      ls 63<notes.md >/dev/fd/63 ¦ ls 3<notes.md >&3 ¦ while :; do :; done >x ¦ cat <<E↵open`,
    );
    check("deny", rows`ls >../ours/a ¦ touch ../ours/a ¦ mv ../ours x ¦ cd ../ours; tool a`, {
      unlisted: "allow",
      allow: ["*"],
    });
  });

  it("trusts no name that the session or the workspace defines", () => {
    check("ask", "ls ¦ timeout 1 cat", { shell: { functions: new Set(["ls", "timeout"]) } });
    check("ask", "cat *l", { shell: { options: new Set(["dotglob"]) } });
    check("ask", "lib/ls ¦ ../beyond/ls ¦ ./env ls");
  });

  it("says what a line changes", () => {
    const facts = (line: string) => {
      const { readOnly, changesShell } = judge(line, context({ unlisted: "allow" }));
      return [readOnly, changesShell];
    };
    for (const line of ["echo hi", "/bin/echo hi", "git status | head", "cat /etc/hosts"])
      deepEqual(facts(line), [true, false], line);
    for (const line of ["npm test", "ls >x", "sort $x", "A=1 ls"]) deepEqual(facts(line), [false, false], line);
    for (const line of ["cd lib", "a=1", "ls &", "printf -v a b", "for a in b; do :; done"])
      deepEqual(facts(line), [true, true], line);
    for (const line of ["$x", "f() { :; }", ". a", "command umask 0"]) deepEqual(facts(line), [false, true], line);
  });

  it("marks the part that it asks about", () => {
    deepEqual(judge("ls && echo a >out", context()).reasons[0], {
      part: ">out",
      range: [13, 17],
      verdict: "ask",
      why: "writes to out",
      by: "unlisted",
    });
    deepEqual(judge("ls; sh -c 'nc a'", context()).reasons[0]?.range, [4, 16]);
    match(judge("ls )", context()).reasons[0]?.why ?? "", /syntax error/);
  });

  it("judges input that feeds a shell", () => {
    const open = context({ unlisted: "allow" });
    deepEqual(
      ["sh", "cat | sh", "cat"].map((line) => judge(line, open, "nc a").verdict),
      ["deny", "deny", "allow"],
    );
    deepEqual(
      ["bash -i", "python3"].map((job) => judgeInput("nc a\r", job, open).verdict),
      ["deny", "allow"],
    );
    equal(judgeInput("ls\n", "bash", context({ allow: ["*"] })).verdict, "ask");
  });

  it("interrupts work that does not end", () => {
    const endless = () => {
      for (;;);
    };
    throws(() => withTimeLimit("a".repeat(1000), endless), /takes too long/);
  });

  it("gives up on a line past its limits, and does not allow it", () => {
    const loops = "for a in 1 2 3 4 5 6 7 8 9; do while :; do cd a; ".repeat(20) + "done; done; ".repeat(20);
    const lines = [
      "( ".repeat(9000),
      `echo ${"${a:-".repeat(999)}${"}".repeat(999)}`,
      `${"eval ".repeat(99)}ls`,
      ":;".repeat(300_000),
      `ls ${"a".repeat(1 << 20)}`,
      loops,
      "ls\0",
      "$(".repeat(50_000),
      "cd a && ".repeat(5000) + "ls",
      `a=xxxxxxxx; ${"a=$a$a$a$a$a$a$a$a; ".repeat(9)}`,
    ];
    for (const line of lines)
      notEqual(judge(line, context({ unlisted: "allow", defaultBans: false })).verdict, "allow", line.slice(0, 20));
    equal(judge(`awk '/${"[[:a:]".repeat(70)}'`, context()).verdict, "ask");
    equal(judge(`cat ${"{a,b}".repeat(40)}`, context({ workspace: [root] })).verdict, "ask");
  });
});
