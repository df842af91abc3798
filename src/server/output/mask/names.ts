/** A quick test that every secret's name passes. */
export const SECRET_WORD = /token|secret|pass|pwd|key|auth|credential|pat(?![a-z])/i;

const SECRET =
  /(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|APIKEY|_CREDENTIALS?)\d*_|_(PASS|PAT|AUTH)_(\d+_)?$|[^_]_PWD_$/;
const KEY = /[^_]_KEY_(\d+_)?$|_(API|ACCESS|PRIVATE|SIGNING|ENCRYPTION|MASTER)_?KEYS?_/;
const HARMLESS_KEY =
  /_(PUBLIC|PUB|PUBLISHABLE|SORT|CACHE|PRIMARY|FOREIGN|PARTITION|ROW|RANGE|INDEX|LOOKUP|CONFIG|STORAGE|OBJECT|S3|PROJECT|ISSUE|ROUTING|IDEMPOTENCY|GPG|HOT)_KEY_/;
/** Names that say something about a secret, and do not hold it. */
const ABOUT_A_SECRET =
  /_(FILE|PATH|DIR|URL|URI|ENDPOINT|HOST|PORT|NAME|USER|USERNAME|(?<!SECRET_)ID|ARN|TYPE|KIND|HEADER|PREFIX|FIELD|LABEL|LENGTH|LEN|SIZE|COUNT|LIMIT|TTL|TIMEOUT|EXPIRY|EXPIRES|EXPIRATION|IN|AT|MS|SECONDS|MINUTES|DAYS|ENABLED|REQUIRED|HELPER|COMMAND|CMD|PROMPT|PATTERN|REGEX|RE|ALGORITHM|PROVIDER|STORE|BACKEND|REGION|ENV|VAR)_$|^_(MAX|MIN|NUM)_/;

const SETTING = /^(true|false|yes|no|on|off|null|none|nil|undefined|enabled|disabled|required|optional|\d{1,3})$/i;
const PATH = /^(~|\.\.?|\/(home|Users|root|etc|tmp|var|run|usr|opt|mnt))\/[\w@./ -]*$|^\/[\w@/ -]*\.[\w@./ -]+$/;
/** Usual stand-ins for a password, which are also words that programs print all day. */
const COMMON_WORD = /^(password|postgres|localhost|development|production|anonymous)$/i;

export function isSecretName(name: string): boolean {
  if (name.length > 128 || !SECRET_WORD.test(name)) return false;
  const words = `_${name
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .replace(/[.-]/g, "_")
    .toUpperCase()}_`;
  if (ABOUT_A_SECRET.test(words)) return false;
  return SECRET.test(words) || (KEY.test(words) && !HARMLESS_KEY.test(words));
}

/** The secret-named variables that a command may set. A lower-case `token` is mostly a word, unless a program fills it. */
export function secretNamesIn(command: string): string[] {
  if (!SECRET_WORD.test(command)) return [];
  const names = new Set<string>();
  for (const [, name = "", filled] of command.matchAll(/\b([A-Za-z_]\w*)(=["']?(?:\$\(|`))?/g)) {
    if ((filled || name === name.toUpperCase()) && isSecretName(name)) names.add(name);
  }
  return [...names];
}

/** Whether a secret-named variable with this value holds a secret, and not a switch or the path to one. */
export function couldBeSecret(value: string): boolean {
  return value !== "" && !SETTING.test(value) && !(value.length < 512 && PATH.test(value));
}

/** Whether a value is odd enough to be masked wherever it stands, with no name beside it. */
export function isDistinctive(value: string): boolean {
  if (value.length < 6 || !couldBeSecret(value) || COMMON_WORD.test(value)) return false;
  return value.length >= 8 || (/[a-z]/i.test(value) && /[^a-z]/i.test(value));
}
