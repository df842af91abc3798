// Whether a program's prompt asks for a secret. It goes by what the prompt names, so the wording around that is free.
import { isSecretName } from "./names-and-values";

const oneOf = (words: string): string => `(?:${words.trim().split(/\s+/).join("|")})`;

const SECRET_NOUN = new RegExp(
  `^${oneOf(`
    .*token .*secret .*pass(?:word|wd|wort|phrase|code|key) pass pwd? (?:api|auth|access|secret|private)?key code pin [th]?otp
    2fa mfa credentials? creds pat jwt bearer cookie phrase mnemonic seed psk dsn webhook
    .*kennwort .*schlüssel passe jeton clé contraseña clave código senha chave wachtwoord hasło пароль токен ключ код`)}s?$`,
  "iu",
);
/** In scripts with no blanks between words. */
const SECRET_IN_TEXT = /密[码碼钥]|口令|令牌|验证码|パスワード|トークン|비밀번호|토큰/u;
/** After a secret's noun, as in "Token name", or before it, as in "Name of the key": something about a secret is asked for. */
const ABOUT = oneOf(`
  name names username label title description comment note file filename path folder directory location url type kind
  size length bits format algorithm scopes? expiry expiration lifetime ttl prefix store provider method editor style hint`);
const ABOUT_AFTER = new RegExp(`^(?:${ABOUT}|id|pair)$`, "i");
const ABOUT_BEFORE = new RegExp(`\\b${ABOUT} (?:of|for|in which to)(?: \\S+){0,3}$`, "i");
/** The answer that a prompt suggests, as in "Project name: (token-service)". */
const SUGGESTION = new RegExp(`(?<=\\b${ABOUT})(?:[:?\\s]*[([]\\S*[)\\]]\\W*|\\s*[:?›»][\\s›»]*\\S*[^\\s:]\\s*)$`, "i");
/** What makes a key, a code or a seed an ordinary one. */
const ORDINARY_KIND = new RegExp(
  `^${oneOf(`
    any public project issue sort primary foreign partition cache config object enter return arrow
    country zip postal post area language locale region state currency colou?r exit error status source product vs random`)}$`,
  "i",
);
const HAS_ORDINARY_KINDS = /^(?:key|code|seed|phrase)s?$/i;
const YES_OR_NO = /\b(?:y(?:es)? ?[/|,] ?no?|no? ?[/|] ?y(?:es)?)\b/i;
const ASKING_VERB = /\b(?:enter|paste|type|provide|input|insert|copy|supply|give)\b/i;
/** The end of a prompt, which may be followed by a hint or a default in brackets. */
const PROMPT_END = /[:：?？>›»=]\s*(?:[([][^()[\]]*[)\]]\s*)?$/;
/** The end of the prompt of a shell, an interpreter or a debugger, at which code is typed. */
const CODE_PROMPT = /(?:[$#%]|>>>|^\.\.\.|^\(\w+db\))\s*$/;
/** A default of one word after the question, as in "Which branch? (fix-token-refresh)". */
const DEFAULT_ANSWER = /(?<=[:?])\s*[([]\S*[)\]]\W*$/;
/** The words of a prompt that leaves it to an earlier sentence to say what is wanted, such as "Paste it here:". */
const FILLER = new RegExp(
  `^${oneOf(`
    enter paste type input value answer it this that here below now again please and then press return when done to continue
    the your you got confirm repeat retype re is will not be hidden shown`)}$`,
  "i",
);
/** A path, a URL or a host, whose parts are no words of the prompt. */
const PLACE = /(?<!\S)(?:[('"[]?[~/.]\S*\/|\S*(?::\/\/|@))\S*/g;

function wordsOf(sentence: string): string[] {
  return sentence.replace(PLACE, " ").match(/[\p{L}\p{N}_]+/gu) ?? [];
}

/** The word by which `sentence` names a secret as the thing that it wants. */
function secretNamedIn(sentence: string): string | undefined {
  if (YES_OR_NO.test(sentence)) return undefined;
  const words = wordsOf(
    sentence
      .replace(SUGGESTION, "")
      .replace(DEFAULT_ANSWER, "")
      .replace(/\bfile(?= contents?\b)/i, ""),
  );
  const named = words.find((word, at) => {
    if (!SECRET_NOUN.test(word) && !isSecretName(word)) return false;
    if (HAS_ORDINARY_KINDS.test(word) && ORDINARY_KIND.test(words[at - 1] ?? "")) return false;
    return !ABOUT_AFTER.test(words[at + 1] ?? "") && !ABOUT_BEFORE.test(words.slice(0, at).join(" "));
  });
  return named?.slice(0, 64) ?? SECRET_IN_TEXT.exec(sentence)?.[0];
}

/** Whether `text` reads as a request for input. */
export function isPrompt(text: string): boolean {
  return /\p{L}/u.test(text) && (PROMPT_END.test(text) || ASKING_VERB.test(text));
}

/** What the prompt that ends a terminal's `lines` calls the secret that it asks for. Undefined if it asks for none. */
export function secretAskedFor(lines: string[]): string | undefined {
  const last = lines.at(-1) ?? "";
  if (CODE_PROMPT.test(last) && !ASKING_VERB.test(last.replace(PLACE, ""))) return undefined;
  const saysSomething = (text: string): boolean => !wordsOf(text).every((word) => FILLER.test(word));
  const sentencesOf = (line: string): string[] => line.split(/(?<=[.!])\s+(?=\p{Lu})/u).filter(saysSomething);
  const own = sentencesOf(last);
  // A statement such as "Token saved." asks for nothing.
  const asking = own.filter((one, at) => isPrompt(one) || (at === own.length - 1 && !/[^.][.!]\s*$/.test(one)));
  if (own.length > 0 && (asking.length > 0 || !isPrompt(last))) return asking.map(secretNamedIn).find(Boolean);

  // The last line only marks where to type, as "> " and "Paste it here:" do.
  const earlier = lines.flatMap(sentencesOf);
  const question = earlier.findLast((one) => isPrompt(one) || /^\W*[?◆]/.test(one));
  return (question ? [question] : isPrompt(last) ? earlier : []).map(secretNamedIn).findLast(Boolean);
}
