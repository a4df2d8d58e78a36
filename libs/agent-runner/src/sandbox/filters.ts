// A filter's program or key may lie outside the sandbox. git passes over a filter that fails, and would then
// commit a file as it is on disk, such as the plain text of an encrypted one.
import { AppError } from '@quarterdeck/base';
import { nameFiles } from '../git/file-names.js';
import { type Git, type Setting, splitEntries } from '../git/git.js';
import type { Programs } from '../git/guard.js';

const namesOf = (filters: Programs): string[] => [
  ...new Set(Object.keys(filters).map((key) => key.slice('filter.'.length, key.lastIndexOf('.')))),
];

/** Settings with which git stops if one of these filters fails. */
export function requiredFilters(filters: Programs): Setting[] {
  const defaults = namesOf(filters).flatMap((name): Setting[] => [
    [`filter.${name}.required`, 'true'],
    // A required filter must work both ways.
    [`filter.${name}.clean`, 'cat'],
    [`filter.${name}.smudge`, 'cat'],
  ]);
  return [...defaults, ...Object.entries(filters)];
}

/** Throws if a tracked file of the checkout uses one of these filters. */
export async function refuseFilteredFiles(git: Git, filters: Programs): Promise<void> {
  const names = namesOf(filters);
  if (names.length === 0) return;
  const tracked = await git.bytes(['ls-files', '-z']);
  // Three entries for each file: its name, the attribute and the value.
  const answers = splitEntries(await git.bytes(['check-attr', '-z', '--stdin', 'filter'], tracked));
  for (const name of names) {
    const raw = Buffer.from(name).toString('latin1');
    const files = answers.filter((_, at) => at % 3 === 0 && answers[at + 2] === raw);
    if (files.length > 0)
      throw new AppError(
        'not_configured',
        `The git filter "${name}" applies to ${nameFiles(files)}, and a sandboxed worktree cannot carry it.`,
        { hint: 'Start the session without worktree, or without sandbox.' },
      );
  }
}
