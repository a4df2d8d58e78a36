import type { DiffLine } from './diff.js';

export interface Comment extends DiffLine {
  text: string;
}

/** The code is part of it, so that a comment does not stick to a line that has since become another. */
export const lineKeyOf = ({ path, line, isRemoved, code }: DiffLine): string =>
  JSON.stringify([path, line, isRemoved, code]);

export const placeOf = ({ path, line, isRemoved }: DiffLine): string =>
  `${path}, ${isRemoved ? 'removed ' : ''}line ${line}`;

const MAX_QUOTE_LENGTH = 400;

/** Those that say something, in the order of the diff. */
export const written = (comments: Comment[]): Comment[] =>
  comments.filter(({ text }) => text.trim()).sort((a, b) => a.path.localeCompare(b.path) || a.line - b.line);

/** One prompt for a whole review. */
export function reviewPrompt(comments: Comment[], note: string): string {
  const parts = written(comments).map((comment) => {
    const code = [...comment.code.trimEnd()];
    const quote = code.slice(0, MAX_QUOTE_LENGTH).join('') + (code.length > MAX_QUOTE_LENGTH ? '…' : '');
    return `${placeOf(comment)}:\n> ${quote}\n${comment.text.trimEnd()}`;
  });
  return ['I have reviewed your changes. Address each comment.', note.trim(), ...parts]
    .filter(Boolean)
    .join('\n\n');
}
