import { doesNotMatch, equal, ok } from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import { Mask } from "../../../src/server/output";

const asOutput = (mask: Mask, text: string, open = false) => mask.applyBetween("", text, "", open);

/** `«…»` marks what must be hidden; all else must stay. */
function check(marked: string, variables: Record<string, string> = {}, apply = asOutput) {
  it(JSON.stringify(marked).slice(1, 100), () => {
    const mask = new Mask();
    mask.learn(Object.entries(variables));
    const masked = apply(mask, marked.replace(/[«»]/g, ""));
    equal(masked.replace(/\[masked: [^\]]+\]/g, "█"), marked.replace(/«[^»]*»/g, "█"));
  });
}

describe("masking", () => {
  describe("the values of variables", () => {
    for (const name of ["GH_TOKEN", "PGPASSWORD", "MYSQL_PWD", "SECRET_KEY_BASE", "STRIPE_KEY", "apiKey", "DB_PASS"]) {
      check(`${name}: «hunter2pass»`, { [name]: "hunter2pass" });
    }
    for (const name of [
      "PWD",
      "OLDPWD",
      "SSH_AUTH_SOCK",
      "TOKEN_FILE",
      "GIT_AUTHOR_NAME",
      "PUBLIC_KEY",
      "key",
      "PATH",
    ]) {
      check(`${name}: hunter2pass`, { [name]: "hunter2pass" });
    }
    check("true 4096 postgres", { USE_TOKEN: "true", A_TOKEN: "4096", DB_PASSWORD: "postgres" });
    check("/home/me/key.json", { GOOGLE_APPLICATION_CREDENTIALS: "/home/me/key.json" });
    check("«/k8Jd/29fjs+Lw»", { AWS_SECRET_ACCESS_KEY: "/k8Jd/29fjs+Lw" });
    check("«abcd1234efgh»", { A_TOKEN: "abcd1234", B_TOKEN: "abcd1234efgh" });
    check("«abcd1234efgh»", { A_TOKEN: "abcd1234", B_TOKEN: "1234efgh" });
    check("«first-line-1»\n«x»\n«third-line-3»", { A_SECRET: "first-line-1\nx\nthird-line-3" });
    check("3:«third-line-3»", { A_SECRET: "first-line-1\nx\nthird-line-3" });
    check('"«p\\"a$s/w0rd»" «p%22a%24s%2Fw0rd» «p\\"a\\$s/w0rd»', { DB_PASSWORD: 'p"a$s/w0rd' });

    it("names the variable, keeps old values, and can be turned off", () => {
      const mask = new Mask();
      mask.learn([["A_TOKEN", "old-value-1"]]);
      mask.learnFromCommand("cd x && A_TOKEN='new value 2' make");
      equal(mask.apply("old-value-1, new value 2"), "[masked: A_TOKEN], [masked: A_TOKEN]");
      mask.enabled = false;
      equal(mask.apply("old-value-1"), "old-value-1");
    });

    it("forgets the oldest of too many, unless it is still set", () => {
      const mask = new Mask();
      for (let round = 0; round < 3000; round++) {
        mask.learn(Object.entries({ A_TOKEN: `value-${round}-a`, B_TOKEN: "lasting-1" }));
      }
      equal(mask.apply("value-0-a value-2999-a lasting-1"), "value-0-a [masked: A_TOKEN] [masked: B_TOKEN]");
    });
  });

  describe("lines of an env file", () => {
    check("DB_PASSWORD=«abc»\nDB_PORT=5432\nEMPTY_TOKEN=");
    check('export API_KEY="«a \\" b»" # note\nA_SECRET=\'«$x y»\'');
    check("./.env:1:DB_PASSWORD=«abc»\n.env-2-A_TOKEN=«abc»\n+A_TOKEN=«abc»\n     3\tA_TOKEN=«abc»\n# A_TOKEN=«abc»");
    check('A_SECRET="«first»\n«second»"\nB="2"');
    check('A_SECRET="«unclosed»\nB="2"');
    check("      - POSTGRES_PASSWORD=«example»");
    check("DB_PASSWORD=«correct horse battery» # note");
    check("DB_PASSWORD=«p@ss;w(o)rd&$1»\nA_PASSWORD=«Xy7(kL)»\nB_PASSWORD=«$2b$10$abc»");
    check("spring.datasource.password=«hunter2pass»");
    check("A=1␀A_TOKEN=«abc»␀B=2");
    check('"Env": ["DB_PASSWORD=«hunter2pass»","B=2"]');
    check("root 12 docker run -e DB_PASSWORD=«hunter2pass» image");
  });

  describe("source code", () => {
    for (const line of [
      "token = readToken()",
      "const password = options.password;",
      "connect(user=user, password=password)",
      "    password=password2,",
      "    SECRET_KEY=secret_key,",
      'API_TOKEN=os.environ["API_TOKEN"]',
      "API_TOKEN=read_token()",
      'API_TOKEN="$1" A_TOKEN=$(cat f) B_TOKEN=${B_TOKEN:-x} C_TOKEN=$OTHER',
      "API_TOKEN=<your-token>",
      "MAX_TOKENS=100000\nPASS=0\nTOKEN_URL=https://example.com/token",
      'if (TOKEN==="abcdefgh12") <Form apiKey={key} />',
      'grep "A_TOKEN=" some/file1.txt "x"',
      "commit 3f786850e387550fdab836ed7e6dc881de23001b sha512-Zm9vYmFyYmF6cXV4Zm9vYmFyYmF6cXV4Zm9vYmFy==",
      "task-0123456789abcdef0123456789abcdef npm_config_registry",
      "postgres://app:${PASSWORD}@db http://localhost:3000/@me git@host:a/b https://a.example:8080?to=a@b",
      'if (pem.startsWith("-----BEGIN PRIVATE KEY-----")) {\n  return strip(pem);\n}\nconst end = "-----END PRIVATE KEY-----";',
    ]) {
      check(line);
    }
  });

  describe("shapes", () => {
    const random = (length: number) => "aB3x".repeat(length).slice(0, length);
    for (const start of ["ghp_", "github_pat_", "glpat-", "npm_", "sk-", "sk-ant-", "sk_live_", "xoxb-1", "hf_"]) {
      check(`key: «${start}${random(40)}».`);
    }
    check(`«AKIA${"Q7".repeat(8)}» «AIza${random(35)}»`);
    check(`«eyJ${random(20)}.eyJ${random(30)}.${random(43)}»`);
    check("postgres://app:«hunter2»@db/x redis://:«p@ss:1»@cache:6379");
    check(`> Authorization: Bearer «${random(30)}»`);
    check(`//registry.example/:_authToken=«${random(30)}»`);
    check(`aws_secret_access_key = «${random(40)}»`);
  });

  describe("private keys", () => {
    const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 1024 });
    const pem = privateKey.export({ type: "pkcs8", format: "pem" }).toString();
    const rows = pem.trim().split("\n");
    const hides = (name: string, text: string) =>
      it(name, () => {
        const masked = asOutput(new Mask(), `before\n${text}\nand after`);
        for (const row of rows.slice(1, -1)) ok(!masked.includes(row.slice(0, 12)), masked);
        ok(masked.startsWith("before\n") && masked.endsWith("\nand after"), masked);
      });
    hides("whole", pem);
    hides("its first lines", rows.slice(0, 5).join("\n"));
    hides("its last lines", rows.slice(-5).join("\n"));
    hides("in JSON", JSON.stringify({ private_key: pem }));
    hides("on one line", rows.join(" "));
    hides("from grep", rows.map((row, index) => `./id:${index}:${row}`).join("\n"));
    hides("in a diff", rows.map((row) => `-${row}`).join("\n"));
    hides("in YAML", rows.map((row) => `    ${row}`).join("\n"));
    hides("in an env file", `SIGNING_KEY="${pem}"`);
    hides("encrypted", pem.replace("\n", "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n\n"));
  });

  describe("in a command, never what else it runs", () => {
    const inCommand = (marked: string) => check(marked, {}, (mask, text) => mask.apply(text));
    inCommand("A_TOKEN=$(cat file) B_TOKEN=abc$(id) make");
    inCommand('echo "no A_TOKEN="; reboot; echo "x"');
    inCommand("A_TOKEN=«abc»;reboot");
    inCommand("DB_PASSWORD=«abc» make deploy");
    inCommand('A_TOKEN="$(reboot)" B_TOKEN=`reboot`');
    inCommand('echo "A_TOKEN="; reboot; echo "x"');
    inCommand('echo "A_TOKEN=«abc123xyz»">>.env');
  });

  describe("while more may come", () => {
    const holds = (text: string, expected: string) =>
      it(text, () => {
        const mask = new Mask();
        mask.learn([["A_TOKEN", "s3cr3t-value"]]);
        equal(asOutput(mask, text, true), expected);
      });
    holds("is s3cr3t", "is ");
    holds("is s", "is ");
    holds("Copying files", "Copying files");
    holds("is s3cr3t-value", "is [masked: A_TOKEN]");
    holds("is ghp_a1B2", "is ");
    holds("postgres://app:hunt", "postgres://app:");
    holds("http://localhost:3000", "http://localhost:3000");
    holds("Password: ", "Password: ");
  });

  it("gets through text that is made to be slow", () => {
    // Quadratic time would take minutes here, and fail by the timeout.
    const units = [
      'TOKEN="',
      "TOKEN=$",
      "TOKEN=a(",
      "a://a:",
      "eyJ-",
      "eyJaaaaaaaaa.",
      "-----END PRIVATE KEY-----",
      "key",
    ];
    for (const unit of units)
      doesNotMatch(asOutput(new Mask(), `${unit.repeat(4e5 / unit.length)}\nA_TOKEN=abc`), /abc$/);
  });
});
