// Does a pattern look as if it holds a secret? Patterns are saved in settings files, which people commit.

const SECRET_SHAPES = [
  /(token|secret|passw(or)?d|passphrase|api[-_]?key|access[-_]?key|credential|authorization|cookie)s?\w*['"]?(=(?!\*)|:)/i,
  /(token|secret|passw(or)?d|api[-_]?key)['"]? (?!\$$)/i,
  /--?[\w-]*(token|secret|pass(w(or)?d)?|key|auth)[\s=]|(_|\b)(pass|pwd|key|auth)=(?!\*)|\b(bearer|basic)\s|\s(-u|--user)[ =]?'?\S+:/i,
  /^(\S+=\S+ )*(mysql\w*|sshpass|docker login|redis-cli)\b.* -[pa]/,
  /:\/\/[^/\s]*@/,
  /\b(gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(live|test)_|xox[abprs]-|npm_|hf_|AKIA|AIza|eyJ)[\w-]{8,}/,
  /(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z\d]{24,}/,
];

export function holdsSecret(pattern: string): boolean {
  return SECRET_SHAPES.some((shape) => shape.test(pattern));
}
