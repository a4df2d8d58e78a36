import './diff.css';
import { type ReactNode, useMemo, useState } from 'react';
import { readTool } from '../data/calls.js';
import { type Answer, usePolling } from '../data/polling.js';
import { type ChangedFile, type DiffPage, sectionsFor, sectionsOf } from '../model/diff.js';
import { plural } from '../model/format.js';
import { Badge } from '../ui/badge.js';
import { Button } from '../ui/button.js';
import { Live } from '../ui/live.js';
import { Empty } from '../ui/states.js';
import { type LineComments, Lines } from './lines.js';

/** @limit Changed lines of a file in a diff. A file with more starts closed. */
const LARGE = 400;
/** So many files are open at first although each needs a read of its own. */
const MOST_READS = 6;

/** The tool that gives the diff. It also takes `path` and `offset`. */
interface Source {
  server: string;
  tool: string;
  args: object;
  /** Changes when the diff may have. */
  version?: unknown;
}

interface FileProps {
  source: Source;
  file: ChangedFile;
  /** Changes when the diff does. */
  version: unknown;
  comments?: LineComments;
}

function ReadLines({ source: { server, tool, args }, file, version, comments }: FileProps): ReactNode {
  const { path } = file;
  const [pages, setPages] = useState(1);
  const reading = usePolling<{ diff: string; hasMore: boolean }>(
    [server, tool, args, path, pages],
    async (attempt) => {
      let diff = '';
      let page: Answer<DiffPage> | undefined;
      for (let count = 0; count < pages && (!page || page.data.next_offset); count++) {
        page = await readTool<DiffPage>(attempt, server, tool, {
          ...args,
          path,
          offset: page?.data.next_offset,
        });
        diff += page.data.diff ?? '';
      }
      return { ...page!, warning: undefined, data: { diff, hasMore: Boolean(page!.data.next_offset) } };
    },
    { everyMs: false, keepsPrevious: true, version: [version, file] },
  );
  return (
    <Live reading={reading}>
      {({ diff, hasMore }) => {
        const all = sectionsOf(diff);
        const own = sectionsFor(file, all);
        return (
          <>
            {(own.length > 0 ? own : all).map((section, index) => (
              <Lines key={index} path={path} section={section} comments={comments} />
            ))}
            {all.length === 0 && <p className="diff-note">Its lines could not be read.</p>}
            {hasMore && (
              <Button className="quiet" isBusy={reading.isPrevious} onClick={() => setPages(pages + 1)}>
                Show more of this file
              </Button>
            )}
          </>
        );
      }}
    </Live>
  );
}

function File({
  sections,
  startsOpen,
  hasConflict,
  ...props
}: FileProps & { sections: string[]; startsOpen: boolean; hasConflict: boolean }): ReactNode {
  const { path, old_path, status, added, removed, uncommitted } = props.file;
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <section className="diff-file" aria-label={path} data-row tabIndex={-1}>
      <button className="plain diff-header" aria-expanded={isOpen} data-open onClick={() => setOpen(!isOpen)}>
        <code className="grow">{old_path ? `${old_path} → ${path}` : path}</code>
        {hasConflict && <Badge word="conflict" tone="bad" />}
        {uncommitted && <Badge word="uncommitted" tone="busy" />}
        {status !== 'modified' && <Badge word={status} />}
        <LineCounts added={added} removed={removed} />
      </button>
      {isOpen &&
        (added === null ? (
          <p className="diff-note">A binary or very large file, which is not shown.</p>
        ) : sections.length === 0 ? (
          <ReadLines {...props} />
        ) : (
          sections.map((section, index) => (
            <Lines key={index} path={path} section={section} comments={props.comments} />
          ))
        ))}
    </section>
  );
}

function LineCounts({ added, removed }: Pick<ChangedFile, 'added' | 'removed'>): ReactNode {
  return (
    <span className="line-counts">
      {Boolean(added) && <ins>+{added}</ins>} {Boolean(removed) && <del>−{removed}</del>}
    </span>
  );
}

interface Props {
  source: Source;
  /** The source's first page. */
  page: DiffPage;
  conflicts?: string[] | null;
  comments?: LineComments;
}

/** A diff by file. It goes by the tool's `files`, and reads a file that the first page lacks once it is opened. */
export function DiffFiles({ source, page, conflicts, comments }: Props): ReactNode {
  const { diff, next_offset, diff_length, file_count } = page;
  const files = page.files ?? [];
  // The last section of a page may be cut.
  const sections = useMemo(
    () => sectionsOf(diff ?? '').slice(0, next_offset ? -1 : undefined),
    [diff, next_offset],
  );
  if (files.length === 0) return <Empty title="No changed files" />;
  const entries = files.map((file) => ({
    file,
    own: sectionsFor(file, sections),
    isSmall: (file.added ?? 0) + (file.removed ?? 0) <= LARGE,
  }));
  const readAtOnce = entries.filter(({ own, isSmall }) => own.length === 0 && isSmall).slice(0, MOST_READS);
  const sum = (side: 'added' | 'removed'): number =>
    files.reduce((total, file) => total + (file[side] ?? 0), 0);
  const isCut = files.length < (file_count ?? 0);
  return (
    <div className="stack">
      <p className="muted">
        {isCut ? `The first ${files.length} of ${plural(file_count!, 'file')}` : plural(files.length, 'file')}{' '}
        <LineCounts added={sum('added')} removed={sum('removed')} />
        {comments && ' · Press a line’s number to comment on it.'}
      </p>
      {entries.map((entry) => (
        <File
          key={`${entry.file.path} ${entry.file.uncommitted}`}
          source={source}
          file={entry.file}
          version={[source.version, diff_length]}
          sections={entry.own}
          startsOpen={entry.own.length > 0 ? entry.isSmall : readAtOnce.includes(entry)}
          hasConflict={conflicts?.includes(entry.file.path) ?? false}
          comments={comments}
        />
      ))}
    </div>
  );
}
