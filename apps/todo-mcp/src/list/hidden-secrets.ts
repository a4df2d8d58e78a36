import { AppError, MASK, type Redactor } from '@quarterdeck/base';
import { type Fields, tagsOf } from '../store/rows.js';
import type { TodoRow } from '../store/schema.js';
import { Description, Title } from '../todo.js';

function wouldOverwrite(id: number, field: string): AppError {
  return new AppError(
    'conflict',
    `Todo ${id} has a configured secret in its ${field}, shown as ${MASK}, which this change would overwrite. Nothing was changed.`,
    {
      hint: `To keep the secret, leave the text as it is shown and only add to it. To drop it, leave ${MASK} out.`,
    },
  );
}

/**
 * A todo that holds a configured secret is shown masked. When a caller saves that text back, perhaps with
 * additions, this puts the stored text in its place. Any other edit that keeps the mask is refused.
 */
export function keepHiddenSecrets(
  fields: Partial<Fields>,
  row: TodoRow,
  redactor: Redactor,
): Partial<Fields> {
  const hidesSecret = (stored: string): boolean => redactor.mask(stored) !== stored;

  const keepInText = (field: 'title' | 'description', schema: typeof Title): string | undefined => {
    const [given, stored] = [fields[field], row[field] ?? ''];
    if (!given?.includes(MASK) || !hidesSecret(stored)) return given;
    const restored = given.replace(redactor.mask(stored), () => stored);
    // An addition that touches the secret could keep it from being masked, and so reveal it.
    if (restored !== given && redactor.mask(restored) === given && schema.safeParse(restored).success)
      return restored;
    throw wouldOverwrite(row.id, field);
  };

  const hiddenTags = tagsOf(row).filter(hidesSecret);
  const keepInTag = (given: string): string[] => {
    if (!given.includes(MASK) || hiddenTags.length === 0) return [given];
    const stored = tagsOf(row).filter((tag) => redactor.mask(tag) === given);
    if (stored.length > 0) return stored;
    throw wouldOverwrite(row.id, 'tags');
  };

  return {
    ...fields,
    title: keepInText('title', Title),
    description: keepInText('description', Description),
    tags: fields.tags && [...new Set(fields.tags.flatMap(keepInTag))],
  };
}
