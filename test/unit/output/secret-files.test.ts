import { equal, match } from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { Mask } from "../../../src/output";

const SECRET = "zq81hd72kq6Lm40";

describe("secrets in files", () => {
  let top, workspace, mask;
  beforeEach(() => {
    top = fs.mkdtempSync(join(tmpdir(), "secret-files-"));
    workspace = join(top, "workspace");
    fs.mkdirSync(workspace);
    mask = new Mask();
  });
  afterEach(() => fs.rmSync(top, { recursive: true }));

  const write = (name, text) => {
    fs.mkdirSync(dirname(join(workspace, name)), { recursive: true });
    fs.writeFileSync(join(workspace, name), text);
  };
  const place = (more = {}) => ({ cwd: workspace, folders: [workspace], ...more });
  const masksAfter = (line, more = {}, secret = SECRET) => {
    mask.learnForCommand(line, place(more));
    return /^\[masked: [^\]]+\]$/.test(mask.applyBetween("", secret, "", false));
  };

  describe("are learned", () => {
    const VARIABLE = `API_TOKEN=${SECRET}\n`;
    for (const [line, files] of [
      ["npm start", { ".env": VARIABLE }],
      ["npm start", { ".env.production.local": VARIABLE }],
      ["npm start", { "apps/api/.env": VARIABLE }],
      ["cd a/b/c && npm start", { "a/b/c/.env": VARIABLE }],
      ["if . ./vars; then app; fi", { vars: `export api_token=${SECRET}; true\n` }],
      ["(cd conf && source 'my vars')", { "conf/my vars": VARIABLE }],
      ['bash -c "source ../outside; app"', { "../outside": VARIABLE }],
      ['source "$PWD/vars"', { vars: VARIABLE }],
      ['file=vars; source "$file"', { vars: VARIABLE }],
      ["for f in a/b/c/*.env; do . $f; done", { "a/b/c/x.env": VARIABLE }],
      ["./start", { start: "#!/bin/bash\n. ./first\n", first: "source second\n. first\n", second: VARIABLE }],
      ["bin/start.sh", { "bin/start.sh": 'source "$here/vars"\n', "bin/vars": VARIABLE }],
      ["jq -r .db.password config.json", { "config.json": `{"db": {"password": "${SECRET}"}}` }],
      ["app --config=conf/app.yml", { "conf/app.yml": `db:\n  password: ${SECRET}\n` }],
      ["cat a.yml", { "a.yml": `db: { user: app, password: ${SECRET} }\n` }],
      ["cat a.toml", { "a.toml": `db = { password = "${SECRET}", user = "app" }\r\n` }],
      ["(. ./vars; app)", { vars: `: "\${API_TOKEN:=${SECRET}}"\n` }],
      ["(. ./vars; app)", { vars: "export API_TOKEN=$(cat value)\n", value: SECRET }],
      ["cut -d: -f3 config", { config: `url=postgres://app:${SECRET}@db\n` }],
      ['A_TOKEN="$(<value)" app', { value: `${SECRET}\n` }],
      ["cat secrets/db_password.txt", { "secrets/db_password.txt": `${SECRET}\n` }],
    ]) {
      it(`from ${Object.keys(files).join(", ")} for: ${line}`, () => {
        for (const [name, text] of Object.entries(files)) write(name, text);
        equal(masksAfter(line), true);
      });
    }

    for (const [text, secret = SECRET] of [
      [`\ufeffAPI_TOKEN=${SECRET}\r\nB=2\r\n`],
      [`# note\r\n\r\nexport API_TOKEN="${SECRET}" # note`],
      [`  api_token = '${SECRET}'\n`],
      ["API_TOKEN = purple-monkey-dishwasher\n", "purple-monkey-dishwasher"],
      [`API_TOKEN=${SECRET}# note\n`],
      [`DB_PASSWORD=~${SECRET}\n`, `~${SECRET}`],
      ["DB_PASSWORD=$uperS3cret99x\n", "$uperS3cret99x"],
      ['DB_PASSWORD="a\\"b\\$c9xyz"\n', 'a"b$c9xyz'],
      [`A_SECRET="first-line-1\n${SECRET}"\n`],
    ]) {
      it(`from an env file that holds ${JSON.stringify(text)}`, () => {
        write(".env", text);
        equal(masksAfter("app", {}, secret), true);
      });
    }

    it("from a configuration file, where a variable's value has no digit and is not its name", () => {
      write("a.json", '{ "DB_PASSWORD": "purple-monkey-dishwasher", "RESET_PASSWORD": "reset-password" }');
      equal(masksAfter("cat a.json", {}, "purple-monkey-dishwasher"), true);
      equal(masksAfter("cat a.json", {}, "reset-password"), false);
    });

    it("from the parents of the directory, and through the shell's variables", () => {
      write("a/b/c/.env", VARIABLE);
      write("a/b/c/d/vars", "B_TOKEN=other-value-2\n");
      const more = { cwd: join(workspace, "a/b/c/d"), variables: new Map([["FILE", "vars"]]) };
      equal(masksAfter("source ${FILE}", more), true);
      equal(masksAfter("true", {}, "other-value-2"), true);
    });

    it("again as soon as a file is made or changed", () => {
      equal(masksAfter("app"), false);
      for (let round = 10; round < 30; round++) {
        write(".env", `API_TOKEN=value-${round}-x\n`);
        equal(masksAfter("app", {}, `value-${round}-x`), true);
      }
    });
  });

  describe("are not learned", () => {
    it("from an example, from source code, or from a file that is only named beside a secret's variable", () => {
      write(".env.example", `API_TOKEN=${SECRET}\n`);
      write("test.py", `API_TOKEN = "${SECRET}"\n`);
      write("VERSION", SECRET);
      equal(masksAfter("python3 test.py $A_TOKEN; cat VERSION"), false);
    });

    it("from a FIFO, a device or a large file, none of which holds up the command", () => {
      execFileSync("mkfifo", [join(workspace, ".env"), join(workspace, "pipe")]);
      write("large", `API_TOKEN=${SECRET}\n${"#".repeat(300_000)}`);
      equal(masksAfter("source pipe; source /dev/zero; . /dev/stdin; source large; source \0"), false);
    });

    it("from what the sandbox hides, by its name or through a link", () => {
      write("../outside", `API_TOKEN=${SECRET}\n`);
      write("private/.env", `API_TOKEN=${SECRET}\n`);
      write(".env.local", "B_TOKEN=other-value-2\n");
      fs.symlinkSync("../outside", join(workspace, ".env"));
      fs.symlinkSync("private", join(workspace, "link"));
      const line = "source ../outside; source private/.env; source link/.env";
      const sandbox = { hidden: [join(workspace, "private")] };
      equal(masksAfter(line, sandbox), false);
      equal(mask.whyNotWrite(`${line}; echo see [masked: API_TOKEN] >x`, place(sandbox)), undefined);
      equal(masksAfter(line, sandbox, "other-value-2"), true);
      equal(masksAfter(line), true);
    });
  });

  describe("a write of a placeholder", () => {
    const why = (text) => mask.whyNotWrite(text, place());

    it("is refused where the placeholder has hidden a secret and stands as a value", () => {
      const shown = mask.applyBetween("", `API_TOKEN=${SECRET}\n{"password": "a${SECRET}"}`, "", false);
      for (const line of [...shown.split("\n"), "[masked: password]"]) {
        match(why(`cat >new <<'E'\n${line}\nE`), /\[masked: \w+\] is not the real text.*destroy/);
      }
    });

    it("is refused where it names a file with that secret, also in a server that has not shown it", () => {
      write("config", `url=postgres://app:${SECRET}@db\n`);
      match(why("echo 'use [masked: password]' > config"), /Refused/);
    });

    it("is let through where no secret is lost, or masking is off", () => {
      mask.applyBetween("", `API_TOKEN=${SECRET}`, "", false);
      equal(why("echo 'NAME=[masked: NAME]' >> manual.md"), undefined);
      equal(why("git commit -m 'The log now shows [masked: API_TOKEN]'"), undefined);
      mask.enabled = false;
      equal(why("echo 'API_TOKEN=[masked: API_TOKEN]' > .env"), undefined);
    });
  });
});
