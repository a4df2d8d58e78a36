import { AppError, type Environment, parseDotenv } from '@quarterdeck/base';
import { expand, lookUpIn, type Part, textOf } from './variables.js';

/** What a template says about one name. */
export interface TemplateValue {
  parts: Part[];
  /** Whether variables or escapes made it differ from its text in the template. */
  isExpanded: boolean;
}

export const referencesIn = ({ parts }: TemplateValue): string[] =>
  parts.flatMap((part) => (part.kind === 'reference' ? part.reference : []));

export const fill = ({ parts }: TemplateValue, secrets: ReadonlyMap<string, string>): string =>
  parts.map((part) => (part.kind === 'reference' ? secrets.get(part.reference)! : part.text)).join('');

/** Whether an op:// is left that is neither the whole value nor in braces. It may be meant, as in a command. */
export const hasStrayReference = ({ parts }: TemplateValue): boolean =>
  parts.some((part) => part.kind === 'text' && !part.isEscaped && /\bop:\/\//i.test(part.text));

export const hasUnsetVariable = ({ parts }: TemplateValue): boolean =>
  parts.some(({ kind }) => kind === 'problem');

/** An unset `$word` in a plain value, such as `pa$word`, stays text. Every other problem stops the run. */
function problemsIn(parts: Part[], isPlain: boolean): string[] {
  return parts.flatMap((part) => (part.kind === 'problem' && !(isPlain && part.isBare) ? part.problem : []));
}

/**
 * The wanted names that have a value, with their variables filled in. The last of several assignments wins.
 * It throws if one of them needs a variable that is not set.
 */
export function parseTemplate(
  text: string,
  file: string,
  { env, only }: { env: Environment; only?: readonly string[] },
): Map<string, TemplateValue> {
  const earlier = new Map<string, Part[]>();
  const lookUp = lookUpIn(earlier, env);
  const values = new Map<string, TemplateValue & { start: number }>();
  const problems = new Set<string>();
  const report = (start: number, found: string[]): void => {
    for (const problem of found) problems.add(`line ${text.slice(0, start).split('\n').length}: ${problem}`);
  };

  for (const entry of parseDotenv(text, file, { isTemplate: true })) {
    const nameParts = expand({ value: entry.name, written: entry.name }, lookUp);
    const name = textOf(nameParts);
    if (!/^[A-Za-z_][\w.-]*$/.test(name) || nameParts.some(({ kind }) => kind !== 'text')) {
      const found = problemsIn(nameParts, false);
      report(entry.start, found.length > 0 ? found : [`${entry.name} does not give a name`]);
      continue;
    }
    const parts = expand(entry, lookUp);
    earlier.set(name, parts);
    values.set(name, { parts, isExpanded: textOf(parts) !== entry.value, start: entry.start });
  }

  const wanted = [...values].filter(([name]) => only?.includes(name) ?? true);
  for (const [, value] of wanted)
    report(value.start, problemsIn(value.parts, referencesIn(value).length === 0));
  if (problems.size > 0) {
    throw new AppError(
      'not_configured',
      `${file}, ${[...problems].join('; ')}. Nothing was read or written.`,
      {
        hint: 'Set each variable in the environment or on an earlier line, or give it a default: ${NAME:-default}. Write \\$ for a plain $.',
      },
    );
  }
  return new Map(wanted.filter(([, { parts }]) => textOf(parts) !== ''));
}
