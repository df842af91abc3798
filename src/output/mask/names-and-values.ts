// Which names are those of secrets, and what the value beside one may be instead of a secret: a switch, a path, a common
// word or source code.

/** A quick test that every secret's name passes. */
export const SECRET_WORD = /token|secret|pass|pw|key|auth|cred|salt|pat(?![a-z])/i;

const SECRET =
  /(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|_CREDENTIALS?)\d*_|(PASS|PASSCODE|_PAT|_AUTH|_CREDS|_KEY_DATA|(API|AUTH|ACCESS)_TOKENS)\d*_$|[^_](_?PWD?|_SECRETS|_PASSWORDS|_SALT)_$/;
const KEY =
  /[^_]_KEY_$|(API|SECRET|ACCESS|PRIV|PRIVATE|SIGNING|ENCRYPTION|MASTER|LICEN[CS]E)_?KEYS?\d*_|(APP|AUTH)KEY_$/;
/** An ending that only tells one secret of a kind from another, as in `DB_PASS_PROD`. */
const VARIANT = /(?<=[^_]_)((\d+|PROD|PRODUCTION|DEV|STAGING|LIVE|TEST|LOCAL|OLD|NEW|B64|BASE64)_)+$/;
const HARMLESS_KEY =
  /_(PUBLIC|PUB|PUBLISHABLE|SORT|CACHE|PRIMARY|FOREIGN|PARTITION|ROW|RANGE|INDEX|LOOKUP|CONFIG|STORAGE|OBJECT|S3|PROJECT|ISSUE|ROUTING|IDEMPOTENCY|GPG|HOT)_KEY_/;
/** Other words that end as a password's name does, and the tokens with which an API pages through a list. */
const LOOKALIKE = /(BY|COM|SUR|ASK|MULTI|SUB|LOW|HIGH|RENDER)PASS_$|OLDPWD_$|(NEXT|PAGE|CONTINUATION)_?TOKEN_$/;
/** Names that say something about a secret, and do not hold it. */
const ABOUT_A_SECRET =
  /_(FILE|PATH|DIR|URL|URI|ENDPOINT|HOST|PORT|NAME|USER|USERNAME|(?<!SECRET_)ID|ARN|TYPE|KIND|HEADER|PREFIX|FIELD|LABEL|LENGTH|LEN|SIZE|COUNT|LIMIT|TTL|TIMEOUT|EXPIRY|EXPIRES|EXPIRATION|IN|AT|MS|SECONDS|MINUTES|DAYS|ENABLED|REQUIRED|HELPER|COMMAND|CMD|PROMPT|PATTERN|REGEX|RE|ALGORITHM|PROVIDER|STORE|BACKEND|REGION|ENV|VAR|REF|VERSION)_$|^_(MAX|MIN|NUM)_/;

export function isSecretName(name: string): boolean {
  if (name.length > 128 || !SECRET_WORD.test(name)) return false;
  const snakeCase = name.replace(/([a-z])([A-Z])/g, "$1_$2").replace(/[.-]/g, "_");
  // Each word then has an underscore on both sides.
  const words = `_${snakeCase.toUpperCase()}_`.replace(VARIANT, "");
  if (ABOUT_A_SECRET.test(words) || LOOKALIKE.test(words)) return false;
  return SECRET.test(words) || (KEY.test(words) && !HARMLESS_KEY.test(words));
}

/** Whether a name is that of a password, which a person chooses, and not of a token or a key, which is generated. */
export function isPasswordName(name: string): boolean {
  return /(?:password|passwd|passphrase|pwd|(?:^|[_.-])pass)$/i.test(name);
}

/** Whether a name is that of an object's field in source code. */
export function isMemberName(name: string): boolean {
  return /^(?:this|self)\./.test(name);
}

/** Whether a name is written as environment variables are. */
export function isUpperCase(name: string): boolean {
  return name === name.toUpperCase();
}

const SWITCH = /^(true|false|yes|no|on|off|null|none|nil|undefined|enabled|disabled|required|optional|\d{1,3})$/i;
const PATH = /^(~|\.\.?|\/(home|Users|root|etc|tmp|var|run|usr|opt|mnt))\/[\w@./ -]*$|^\/[\w@/ -]*\.[\w@./ -]+$/;
/** A gap that a reader, a template or `printf` fills in, or a secret that is hidden already. */
const TEMPLATE = /^(?:<.*>|#?\{.*\}|%\(?\w*\)?[sv%]|\*+|x{3,}|\.{3}|…|\[masked:.*)$/i;

/** The words of which examples and development set-ups make their passwords. */
const EXAMPLE_WORDS = new Set(
  `access admin anonymous api app auth change changeit changeme client database db default demo dev development dummy
  example fake goes guest here in insecure jwt key local localhost mariadb me minio minioadmin mongo mysql my mypassword
  mysecretpassword needed not set unused
  pass passwd password placeholder please postgres postgresql prod production pwd rabbitmq redis refresh replace root
  sample secret test testing the this todo token user username your`.split(/\s+/),
);
/** Few words are longer than this, and few have five consonants in a row. */
const WORD = /^(?:[A-Za-z][a-z]{1,14}|[A-Z]{2,15})$/;
const UNPRONOUNCEABLE = /[b-df-hj-np-tv-xz]{5}/i;
const RANDOM_LOWER_CASE = /^(?=[a-z]{12,}$).*[b-df-hj-np-tv-xz]{6}/;

/** A blank, a script that has no blanks between its words, or a part of a regular expression. */
const PROSE_OR_PATTERN = /\s|\p{Lo}|^[rbf]["']|\[\^?\w-\w|\(\?:/u;
const VERSION = /^(?:npm:|workspace:)?[~^<>=v]*\d+\.[\dx*]+(?:\.[\w.+*-]+)?$/;
const URL_OR_ARN = /^(?:[a-z][a-z\d+]*:\/\/|arn:)/;
/** The numbers that programmers put in names, as in `Uint8Array`, `sha256`, `OAuth2Token` and `s3_secret`. */
const NUMBER_IN_A_NAME =
  /^[A-Za-z_.]+(?:(?:8|16|32|64|128|256|384|512|25519)[A-Za-z_.]*|\d(?:[A-Z][a-z]|[_.])[A-Za-z_.]+)$/;
/** A call or a subscript, a list or a group, a member of a well-known object, an argument that is followed by more. */
const EXPRESSIONS = [
  /^[a-z_][A-Za-z_.]*(?:\d\d[a-z_]*)?[([](?:$|["']|[\w.,=]*[)\]]*[,;]?$(?<=[)\],;]))/,
  /^[([{](?:$|["')\]}])/,
  /^(?:process\.env|os|self|this|settings|config|env|args)\./,
  /^(?:[A-Za-z_][A-Za-z_.]*|\d+|0x[\da-fA-F]+)[,)]$/,
];

/** False for a switch, the path to a secret, and a gap to fill in. */
export function couldBeSecret(value: string): boolean {
  return value !== "" && !SWITCH.test(value) && !(value.length < 512 && (PATH.test(value) || TEMPLATE.test(value)));
}

/** Whether a value is a stand-in for a secret, such as `changeme` or `your-api-key-here`. */
export function isExample(value: string): boolean {
  const words = value.split(/[-_. ]|(?<=[a-z])(?=[A-Z])/, 16);
  return "1234567890".startsWith(value) || words.every((word) => EXAMPLE_WORDS.has(word.toLowerCase()));
}

/** Whether a value is unusual enough to be masked wherever it stands, with no name beside it. */
export function isDistinctive(value: string): boolean {
  if (value.length < 6 || !couldBeSecret(value) || isExample(value)) return false;
  if (WORD.test(value) && !UNPRONOUNCEABLE.test(value)) return false;
  return value.length >= 8 || (/[a-z]/i.test(value) && /[^a-z]/i.test(value));
}

/** Whether a value looks like a password or a generated key, and not like a message, a name or a version. */
export function looksLikePassword(value: string): boolean {
  if (!isDistinctive(value) || PROSE_OR_PATTERN.test(value) || VERSION.test(value) || URL_OR_ARN.test(value))
    return false;
  const changesOfCase = value.match(/[a-z][A-Z]/g)?.length ?? 0;
  const isRandomLetters = changesOfCase > Math.max(2, value.length / 4.5) || RANDOM_LOWER_CASE.test(value);
  return /[a-z]/i.test(value) && (/[\d!@#$%^&*`]/.test(value) || isRandomLetters);
}

/** Whether a word reads as the name of a variable, a type or a member in a program. */
export function isIdentifier(word: string): boolean {
  if (!/^[A-Za-z_][\w.]{0,128}$/.test(word)) return false;
  if (!/\d/.test(word)) return !looksLikePassword(word);
  const isConstant = isUpperCase(word) && word.includes("_");
  const isNumbered = /^\D+\d$/.test(word) && ((/^[a-z]/.test(word) && SECRET_WORD.test(word)) || /[._]/.test(word));
  return isConstant || isNumbered || NUMBER_IN_A_NAME.test(word);
}

/** Whether a value with no quotes around it is an expression of a programming language. */
export function isExpression(value: string): boolean {
  const start = value.slice(0, 256);
  return EXPRESSIONS.some((expression) => expression.test(start));
}

/**
 * Whether a shell or a template would compute the value. `$uperS3cret` and a lone backtick are parts of passwords.
 * `following` is the rest of the line, where a substitution with blanks in it ends.
 */
export function isExpansion(value: string, following = ""): boolean {
  const start = value.slice(0, 256);
  const variable = /^\$(\w+)(?![\w!#%^*@`])/.exec(start)?.[1];
  if (variable && (isIdentifier(variable) || /^(?:\d|[A-Z]+\d?)$/.test(variable))) return true;
  if (/^\$(?:[({]|[@*]$)|^`$/.test(start)) return true;
  const substitution = /\$\(.*\)|\$\{.*\}|\{\{.*\}\}|`(.*)`/.exec(start + following);
  if (!substitution || substitution.index >= start.length) return false;
  return !looksLikePassword(substitution[1] ?? "") && (substitution.index === 0 || substitution[1] === undefined);
}
