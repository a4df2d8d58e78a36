import { Fragment, type KeyboardEvent, type ReactNode, useMemo } from 'react';
import { Decoration, Diff, getChangeKey, Hunk } from 'react-diff-view';
import { type DiffLine, hunksOf, lineOf, modeChangeOf, withHiddenShown } from '../model/diff.js';

export interface LineComments {
  onPick: (line: DiffLine) => void;
  /** What is shown under a line. */
  under: (line: DiffLine) => ReactNode;
}

/** Tab stops at a file's first line, and the arrows walk from there. */
function walkLines(event: KeyboardEvent<HTMLElement>): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const buttons = [...event.currentTarget.querySelectorAll<HTMLElement>('.diff-gutter button')];
  const index = buttons.indexOf(event.target as HTMLElement);
  if (!step || index < 0) return;
  event.preventDefault();
  buttons[index + step]?.focus();
}

/** The lines of one file's section of a diff. */
export function Lines({
  path,
  section,
  comments,
}: {
  path: string;
  section: string;
  comments?: LineComments;
}): ReactNode {
  const hunks = useMemo(() => hunksOf(withHiddenShown(section)), [section]);
  const changes = hunks.flatMap((hunk) => hunk.changes);
  const widgets = Object.fromEntries(
    changes.map((change) => [getChangeKey(change), comments?.under(lineOf(path, change))]),
  );
  const mode = modeChangeOf(section);
  return (
    <div onKeyDown={walkLines}>
      {mode && <p className="diff-note">{mode}</p>}
      <Diff
        viewType="unified"
        diffType="modify"
        hunks={hunks}
        widgets={widgets}
        renderGutter={({ change, side, renderDefault }) => {
          if (!comments || side === 'old') return renderDefault();
          const line = lineOf(path, change);
          return (
            <button
              className="plain"
              tabIndex={change === changes[0] ? 0 : -1}
              aria-label={`Comment on ${line.isRemoved ? 'removed ' : ''}line ${line.line} of ${path}`}
              onClick={() => comments.onPick(line)}
            >
              {renderDefault()}
            </button>
          );
        }}
      >
        {(all) =>
          all.map((hunk) => (
            <Fragment key={hunk.content}>
              <Decoration>{hunk.content}</Decoration>
              <Hunk hunk={hunk} />
            </Fragment>
          ))
        }
      </Diff>
    </div>
  );
}
