/** Characters that mean nothing to a shell, or quotes around text in which a shell expands nothing. */
const PIECE = String.raw`[\p{L}\p{N}_@%+=:,./-]|'[^'\\\p{C}]*'|"[^"\\$${'`'}!\p{C}]*"`;
const WORD = new RegExp(`(?:${PIECE})+`, 'gu');
/** No system passes more to a shell, and far more would overflow the pattern's stack. */
const MOST_CHARACTERS = 1024 * 1024;

/** The words of a command that only starts one program, or undefined if a shell might do more with it. */
export function plainWords(command: string): string[] | undefined {
  if (command.length > MOST_CHARACTERS || /[^ \t]/.test(command.replace(WORD, ''))) return undefined;
  return (command.match(WORD) ?? []).map((word) => word.replace(/'([^']*)'|"([^"]*)"/g, '$1$2'));
}

/** Whether the rule is the command's own text, which allows it whatever it does. */
export function equalsRule(rule: string, command: string): boolean {
  const named = rule.trim();
  return !named.endsWith(' *') && named === command.replace(/\n$/, '');
}

/**
 * Whether a rule allows the command as a whole, with no need of a shell parser: by its text, or by its plain words.
 * A rule that ends in ` *` also allows further plain arguments.
 */
export function anyRuleAllows(rules: string[], command: string): boolean {
  if (rules.some((rule) => equalsRule(rule, command))) return true;
  const words = plainWords(command.replace(/\n$/, ''));
  if (!words) return false;
  return rules.some((rule) => {
    const named = rule.trim();
    const takesArguments = named.endsWith(' *');
    const wanted = plainWords(takesArguments ? named.slice(0, -2) : named);
    if (!wanted?.length) return false;
    return (
      (takesArguments || words.length === wanted.length) && wanted.every((word, at) => word === words[at])
    );
  });
}
