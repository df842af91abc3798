import { doesNotMatch, equal, ok } from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import { Mask } from "../../../src/output";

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
    for (const name of [
      "GH_TOKEN",
      "PGPASSWORD",
      "MYSQL_PWD",
      "SECRET_KEY_BASE",
      "STRIPE_KEY",
      "apiKey",
      "DB_PASS",
      "DBPASS",
      "DBPWD",
      "ADMIN_PW",
      "DB_PASS_PROD",
      "OPENAI_KEY_2",
      "JWT_SECRETS",
      "API_TOKENS",
      "LICENSEKEY",
      "DB_CREDS",
      "HASH_SALT",
    ]) {
      check(`${name} is «hunter2pass»`, { [name]: "hunter2pass" });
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
      "PROXY_BYPASS",
      "nextPageToken",
      "INPUT_TOKENS",
      "KEY_TEST",
    ]) {
      check(`${name}: hunter2pass`, { [name]: "hunter2pass" });
    }
    check("true 4096 postgres", { USE_TOKEN: "true", A_TOKEN: "4096", DB_PASSWORD: "postgres" });
    for (const word of [
      "database",
      "changeme",
      "Administrator",
      "PRODUCTION",
      "secret_key",
      "not_set",
      "your-api-key-here",
    ]) {
      check(`the ${word} layer`, { DB_PASSWORD: word });
    }
    for (const value of ["zqxkwvbnrt", "correcthorsebattery", "purple-monkey-dishwasher", "xKcdQpLm", "80417395"]) {
      check(`it is «${value}»`, { DB_PASSWORD: value });
    }
    check("/home/me/key.json", { GOOGLE_APPLICATION_CREDENTIALS: "/home/me/key.json" });
    check("«/k8Jd/29fjs+Lw»", { AWS_SECRET_ACCESS_KEY: "/k8Jd/29fjs+Lw" });
    check("«abcd1234efgh»", { A_TOKEN: "abcd1234", B_TOKEN: "abcd1234efgh" });
    check("«abcd1234efgh»", { A_TOKEN: "abcd1234", B_TOKEN: "1234efgh" });
    check("«first-line-1»\n«x»\n«third-line-3»", { A_SECRET: "first-line-1\nx\nthird-line-3" });
    check("«zq81hd72kq6» «k9x2Lq7w»", { A_TOKEN: "zq81hd72kq6==", B_TOKEN: "k9x2Lq7w#note" });
    check("3:«third-line-3»", { A_SECRET: "first-line-1\nx\nthird-line-3" });
    check('"«p\\"a$s/w0rd»" «p%22a%24s%2Fw0rd» «p\\"a\\$s/w0rd»', { DB_PASSWORD: 'p"a$s/w0rd' });

    it("names the variable, keeps old values, and can be turned off", () => {
      const mask = new Mask();
      mask.learn([["A_TOKEN", "old-value-1"]]);
      mask.learnForCommand("cd x && A_TOKEN='new value 2' make", { cwd: __dirname, folders: [] });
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
    check("DB_PASSWORD=«$uperS3cret99x»\nA_PASSWORD=«ab`c9Xk2»\nB_PASSWORD=«`k9x2Lq7w`»\nC_PASSWORD=«a`b7`c9»");
    check('DB_PASSWORD="«$uperS3cret99x»"\nA_PASSWORD="«ab`c9Xk2»"\nB_PASSWORD=«k9$(x2Lq»');
    check("DBPASS=«abc»");
    check("\ufeffA_TOKEN=«abc»\nB_TOKEN=$'«abc»'");
  });

  describe("configuration", () => {
    for (const text of [
      '{ "VECTOR_API_KEY": "«zq81hd72kq6»", "port": 5432 }',
      '{"user":"app","password":"«hunter2pass»","clientSecret":"«a\\"b9!xyz»"}',
      "{'api_key': '«zq81hd72kq6»'}",
      "    POSTGRES_PASSWORD: «zq81hd72kq6»\n    POSTGRES_USER: app",
      "    POSTGRES_PASSWORD: «purple-monkey-dishwasher»",
      "db:\n  password: «hunter2» # note\n  api-key: '«zq81hd72kq6»'\n  secret: \"«Tr0ub4dor&3»\"",
      "values.yml:7:  password: «S3cr3t!pass»\nvalues.yml-8-  token: «zq81hd72kq6»\n-  secret: «xKcdQpLmWzRt»",
      "- name: DB_PASSWORD\n  value: «zq81hd72kq6»",
      '{"name": "DB_PASSWORD", "value": "«zq81hd72kq6»"}',
      'api_key = "«zq81hd72kq6»"\npassword = «hunter2pass»\nAPI_TOKEN = «c9zq81hd72»\nB_TOKEN= «d9zq81hd72»',
      '<password>«zq81hd72kq6»</password> <add key="ApiKey" value="«a9zq81hd72»" />',
      "password: |\n  «zq81hd72kq6»\ntoken: >-\n  «a9zq81hd72»\nsecret:\n  «b9zq81hd72»\napiKey: &key «c9zq81hd72»",
      '{ "apiKey" :\n  "«zq81hd72kq6»" }\npassword : «zqxkwvbnrtplm»\ntoken = """«a9zq81hd72»"""',
      '{"SecretString":"{\\"password\\":\\"«zq81hd72kq6»\\"}"}',
      "  DB_PASSWORD: ${DB_PASSWORD:-«zq81hd72kq6»}",
      'Server=db;Password="«zq81 hd72»";\nDriver={x};PWD={«a9zq81hd72»};\nServer=db; Password = «b9zq81hd72»; Uid=a',
      "origin https://«a1b2c3d4e5f6a7b8c9d0e1f2»@git.example/app",
      "> X-Api-Key: «zq81hd72kq6»",
      "Server=db;User Id=sa;Password=«swordfish»;Encrypt=true",
      '"Default": "Server=db; Uid=sa; Pwd=«S3cr3t!x»"',
      "Password=«hunter2pass»;Server=db",
      "AccountName=a;AccountKey=«zq81hd72kq6+Lm40==»;EndpointSuffix=core.example",
      "host=db password=«hunter2pass» user=app",
      "jdbc:postgresql://db/app?user=app&password=«swordfish»&ssl=true",
      "root 12 mysql --password=«hunter2pass» app",
      "Server=db;Password=«my s3cret x»;Encrypt=true",
      "cache:6380,ssl=True,password=«zq81hd72kq6=»,abortConnect=False",
      "app:«zq81hd72kq6»@tcp(db:3306)/app",
      "API_TOKEN := «zq81hd72kq6»\nB_TOKEN ?= «a9zq81hd72»",
      "    client-key-data: «LS0tLS1CRUdJTiBSU0EgUFJJ»\n    password: «SuperSecret1»",
      "machine api.example login me password «hunter2pass»",
    ]) {
      check(text);
    }
  });

  describe("a value that was masked once", () => {
    check("«zq81hd72kq6»\nDB_PASSWORD=«zq81hd72kq6»");

    it("is masked when it is printed alone later, unless it is a common word", () => {
      const mask = new Mask();
      asOutput(mask, 'A_TOKEN=zq81hd72kq6\nDB_PASSWORD=database\nredis://:hunter2pass@cache\n{"secret":"k9x2Lq7w"}');
      equal(
        asOutput(mask, "zq81hd72kq6 database hunter2pass k9x2Lq7w"),
        "[masked: A_TOKEN] database [masked: password] [masked: secret]",
      );
    });

    it("is not remembered while it is unfinished, and does not give away its start", () => {
      const mask = new Mask();
      asOutput(mask, "A_TOKEN=zq81hd72kq6\nB_TOKEN=build-2024", true);
      equal(asOutput(mask, "build-2024 zq81h", true), "build-2024 zq81h");
    });

    it("cannot push out the value of a variable", () => {
      const mask = new Mask();
      mask.learn([["A_TOKEN", "lasting-1"]]);
      for (let round = 0; round < 2000; round++) asOutput(mask, `B_TOKEN=value-${round}-b\n`);
      equal(asOutput(mask, "lasting-1"), "[masked: A_TOKEN]");
    });
  });

  describe("source code", () => {
    for (const line of [
      "token = readToken()",
      'HEX_PAT = "[0-9A-F]{1,4}"\n"password": "8文字以上のpassword"\n  BAD_TOKEN=0x10100,\n  token: onLastEventIdUpdate',
      "url = 'postgres://postgres:postgres@localhost:5432/test'\npassword: str",
      "    POSTGRES_PASSWORD: postgres\n    API_TOKEN: ${{ secrets.API_TOKEN2 }}\n    password: !vault |",
      "  token: Uint8Array\n  secret: OAuth2Secret\n  privateKey: Ed25519PrivateKey\n  token: Option<Token2>",
      "token = tokens[0]\npassword = password2\nsecret = sha256(data)\ntoken = args.token1\ntoken = *next_token",
      "token = b64encode(raw).decode()\nSECRET_KEY = S3_SECRET_KEY\ntoken = lexer->next2\ntoken = $token2",
      'RESET_PASSWORD = "reset-password"\nINVALID_TOKEN: "The token 2 is invalid"',
      '"jsonwebtoken": "^9.0.2", "password": "Mot de passe", "token": "keyword.control.ts"',
      'const token = "fixture-123";\nlogin({ password: "fixture-123" });\n  password: "fixture-123",',
      'connect(password="fixture-123")\nthis.token=e1x9ab,n.password=t.x2;',
      '"Server=db;Password=" + password + ";" `Server=db;Password=${password};` "Server=db;Password={0};"',
      "A_TOKEN=`cat file` B_TOKEN=$S3_SECRET C_TOKEN=$my_token2 D_TOKEN=x$(id -u)",
      "http://localhost:8888/lab?token=0123456789abcdef",
      "const password = options.password;",
      'self.token = "fixture-123"\nreturn{lastKey:-1,next:2}\npassword:\n  type: string\nA=${A_TOKEN:-$B2}',
      `"Server=db;Password='" + password + "';"`,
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
    inCommand('A_TOKEN="x9`reboot`" true');
    inCommand("token: abc123xyz;reboot");
    inCommand("true;Password=x$(reboot)|sh");
    inCommand("echo a?password=x1|sh");
    inCommand(`send '{"password": "«abc123xyz»"}'`);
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
      "token: ",
      'token":"',
      "token>",
      "token=a;",
      ";Pwd=",
      ";Pwd={",
      "token:\n ",
      "${TOKEN:-",
      'token\\":\\"',
    ];
    for (const unit of units)
      doesNotMatch(asOutput(new Mask(), `${unit.repeat(4e5 / unit.length)}\nA_TOKEN=abc`), /abc$/);
  });
});
