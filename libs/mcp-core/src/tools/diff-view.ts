import { withControlsVisible } from '@quarterdeck/base';
import { table, type View } from '@quarterdeck/terminal';
import { withEscapesSpelledOut } from './diff-page.js';

interface FileRow {
  path: string;
  old_path?: string;
  status: string;
  /** Lines. Null for a binary file. */
  added: number | null;
  removed: number | null;
  uncommitted?: boolean;
}

/** A changed file's row as a reply may hold it. */
export const shownFile = <File extends FileRow>(file: File): File => ({
  ...file,
  path: withEscapesSpelledOut(file.path),
  old_path: file.old_path && withEscapesSpelledOut(file.old_path),
});

/** A line break in a name, or a mark that turns the direction of a line, would mislead a reviewer. */
export function diffView(files: FileRow[], diff: string): View {
  const nameOf = ({ path, old_path }: FileRow): string =>
    withControlsVisible(old_path ? `${old_path} → ${path}` : path).replaceAll('\n', '\\n');
  const linesOf = ({ added, removed }: FileRow): string =>
    added === null ? 'binary' : `+${added} -${removed}`;
  return [
    table(files, [
      { field: 'path', heading: 'file', kind: 'name', value: nameOf },
      { field: 'status', kind: 'plain' },
      { field: 'added', heading: 'lines', kind: 'plain', value: linesOf },
      'uncommitted',
    ]),
    { verbatim: diff.replace(/\n$/, '').replace(/[^\r\n]+/g, withControlsVisible) },
  ];
}
