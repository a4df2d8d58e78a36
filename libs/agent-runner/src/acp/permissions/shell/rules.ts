import { readCommandLine } from './read.js';
import { Objection, type Word } from './steps.js';

/** A rule that names one program, and so can allow a part of a command line. */
export interface ProgramRule {
  words: Word[];
  takesArguments: boolean;
}

/** Undefined for any other rule, such as `make && make check`, which allows only its own text. */
export function programRule(rule: string): ProgramRule | undefined {
  const takesArguments = rule.trim().endsWith(' *');
  const named = (takesArguments ? rule.trim().slice(0, -2) : rule).trim();
  try {
    const step = readCommandLine(named);
    const isProgram = step.kind === 'command' && step.text === named && step.redirections === 'none';
    return isProgram ? { words: step.words, takesArguments } : undefined;
  } catch (error) {
    if (error instanceof Objection) return undefined;
    throw error;
  }
}

/** A word that a shell expands matches only if the rule spells it the same way. */
function isSame(named: Word, word: Word | undefined): boolean {
  if (!word || named.isAssignment !== word.isAssignment) return false;
  return named.text === word.text || (named.value !== undefined && named.value === word.value);
}

export function matches(rule: ProgramRule, words: Word[]): boolean {
  const fits = rule.takesArguments || words.length === rule.words.length;
  return fits && rule.words.every((named, at) => isSame(named, words[at]));
}
