// Which names of variables and configuration keys are the names of secrets.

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
