/** Characters that mean nothing to a shell, or quotes around text in which a shell expands nothing. */
const PIECE = String.raw`[\p{L}\p{N}_@%+=:,./-]|'[^'\\\p{C}]*'|"[^"\\$${'`'}!\p{C}]*"`;
const WORD = new RegExp(`(?:${PIECE})+`, 'gu');

/** The words of a command that only starts one program, or undefined if a shell might do more with it. */
export function plainWords(command: string): string[] | undefined {
  if (/[^ \t]/.test(command.replace(WORD, ''))) return undefined;
  return (command.match(WORD) ?? []).map((word) => word.replace(/'([^']*)'|"([^"]*)"/g, '$1$2'));
}

/** A rule names a whole command. One that ends in ` *` also allows further plain arguments. */
export function ruleAllows(rule: string, command: string): boolean {
  const named = rule.trim();
  const takesArguments = named.endsWith(' *');
  const asked = command.replace(/\n$/, '');
  if (!takesArguments && named === asked) return true;
  const wanted = plainWords(takesArguments ? named.slice(0, -2) : named);
  const words = plainWords(asked);
  if (!wanted?.length || !words) return false;
  return (takesArguments || words.length === wanted.length) && wanted.every((word, at) => word === words[at]);
}
