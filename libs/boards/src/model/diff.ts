import { type ChangeData, type HunkData, parseDiff } from 'react-diff-view';

export interface ChangedFile {
  path: string;
  old_path?: string;
  status: 'added' | 'modified' | 'deleted' | 'renamed';
  /** Lines. Null for a binary file. */
  added: number | null;
  removed: number | null;
  uncommitted?: boolean;
}

/** A page of `get_agent_session_changes` or `get_agent_changes`. */
export interface DiffPage {
  files: ChangedFile[] | null;
  file_count: number | null;
  diff: string | null;
  diff_length?: number;
  next_offset?: number;
}

/** One line of a diff. A removed line has its number in the old file, any other in the new one. */
export interface DiffLine {
  path: string;
  line: number;
  isRemoved: boolean;
  code: string;
}

export const lineOf = (path: string, change: ChangeData): DiffLine => ({
  path,
  line: change.type === 'normal' ? change.newLineNumber : change.lineNumber,
  isRemoved: change.type === 'delete',
  code: change.content,
});

/** The part of each file. A line of content cannot pass for a header, since it starts with a sign or a space. */
export const sectionsOf = (diff: string): string[] =>
  diff.split(/(?<=\n)(?=diff --git )/).filter((section) => section.startsWith('diff --git '));

/** Finds nothing for a name that git quotes. Such a file is asked for by its path instead. */
export const sectionsFor = ({ path, old_path = path }: ChangedFile, sections: string[]): string[] =>
  sections.filter((section) => section.startsWith(`diff --git a/${old_path} b/${path}\n`));

/** The parser misreads names and headers, so it gets a plain header and only the hunks. */
export function hunksOf(section: string): HunkData[] {
  const start = section.search(/\n@@ -\d+(,\d+)? \+\d/);
  if (start < 0) return [];
  // A page may end inside a hunk's header.
  const hunks = section.slice(start).replace(/\n@[^\n]*$/, '');
  return parseDiff(`diff --git a/f b/f\n--- a/f\n+++ b/f${hunks}`)[0]!.hunks;
}

/** Such as "Mode 100644 → 100755". */
export function modeChangeOf(section: string): string | undefined {
  const [, from, to] = /\nold mode (\d+)\nnew mode (\d+)\n/.exec(section) ?? [];
  return from && `Mode ${from} → ${to}`;
}

/** Characters that reorder or hide text are spelled out, so that a reviewer sees what a compiler does. */
export const withHiddenShown = (code: string): string =>
  code.replace(/[\u200b\u202a-\u202e\u2066-\u2069]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`);
