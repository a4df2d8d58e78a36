import { type Check, countOf, failedCheck } from '@quarterdeck/base';
import type { RulesFile } from './rules-file.js';

export async function rulesCheck(file: RulesFile): Promise<Check> {
  const { rules, problem } = await file.load(new AbortController().signal);
  if (problem) return failedCheck('rules', problem);
  const names = rules.map(({ name }) => name).join(', ');
  const detail = names
    ? `${countOf(rules.length, 'rule')} in ${file.path}: ${names}.`
    : `None in ${file.path}.`;
  return { name: 'rules', status: 'ok', detail };
}
