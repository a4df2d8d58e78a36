import { countOf } from '@quarterdeck/base';
import { formatTable } from '@quarterdeck/terminal';
import type { SyncFailed, SyncSucceeded } from './sync.js';

interface Files {
  template: string;
  out: string;
}

const OUTCOMES = {
  fetched: 'read from 1Password',
  empty: 'empty in 1Password, so it counts as not set',
  copied: 'copied from the template',
  expanded: 'copied from the template, with its variables filled in',
  kept: 'kept as the file has it',
  outdated: "kept as the file has it, though the template's variables give another value",
};

export function describeSuccess(
  { variables, unresolved, stray, unexpanded }: SyncSucceeded,
  { template, out }: Files,
): string {
  const rows = variables.map(({ name, outcome }) => [name, OUTCOMES[outcome]]);
  const lines =
    rows.length === 0
      ? [
          `${template} has no variable to fill in, so nothing was written. Add lines like NAME=op://vault/item/field.`,
        ]
      : [formatTable(['VARIABLE', 'RESULT'], rows), '', `Wrote ${out} (mode 0600) from ${template}.`];
  if (unresolved.length > 0) {
    lines.push(
      `Still an op:// reference in ${out}: ${unresolved.join(', ')}. Move such lines to the template.`,
    );
  }
  if (stray.length > 0) {
    lines.push(
      `Not read from 1Password: the op:// in ${stray.join(', ')}. In the template, make it the whole value, in lower case, or write {{ op://vault/item/field }}.`,
    );
  }
  if (unexpanded.length > 0) {
    lines.push(
      `Copied as written: a $ in ${unexpanded.join(', ')} names no variable that is set. In the template, write \\$ for a plain $.`,
    );
  }
  return lines.join('\n');
}

/** References that failed for one reason are listed together, above their repair. */
export function describeFailures({ failures }: SyncFailed, { template, out }: Files): string {
  const groups = new Map<string, string[]>();
  for (const { names, reference, problem, repair } of failures) {
    const explanation = `  ${problem}\n  Repair: ${repair}`;
    groups.set(explanation, [...(groups.get(explanation) ?? []), `${names.join(', ')} (${reference})`]);
  }
  return [
    `${countOf(failures.length, 'reference')} in ${template} could not be read. ${out} is untouched.`,
    ...[...groups].map(([explanation, subjects]) => [...subjects, explanation].join('\n')),
  ].join('\n\n');
}
