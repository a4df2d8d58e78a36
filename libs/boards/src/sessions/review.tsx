import { type ReactNode, useMemo, useState } from 'react';
import { useChange } from '../data/changes.js';
import type { LineComments } from '../diff/lines.js';
import type { DiffLine } from '../model/diff.js';
import { plural } from '../model/format.js';
import { type Comment, lineKeyOf, placeOf, reviewPrompt, written } from '../model/review.js';
import { isUnderWay, ORCHESTRATOR, type Session } from '../model/session.js';
import { Button } from '../ui/button.js';
import { Dialog } from '../ui/dialog.js';
import { updateDraft, useDraft, useTextDraft } from '../ui/draft.js';
import { Problem } from '../ui/states.js';
import { toast } from '../ui/toast.js';

const NONE: Comment[] = [];
const nameOf = (id: string): string => `comments.${id}`;
const useDrafts = (id: string): Comment[] => useDraft(nameOf(id), NONE);

export const useUnsentCount = (id: string): number => written(useDrafts(id)).length;

/** Without a text the comment is removed. */
function write(id: string, line: DiffLine, text?: string): void {
  updateDraft(nameOf(id), NONE, (all) => [
    ...all.filter((each) => lineKeyOf(each) !== lineKeyOf(line)),
    ...(text === undefined ? [] : [{ ...line, text }]),
  ]);
}

function CommentField({
  id,
  line,
  takesFocus,
}: {
  id: string;
  line: DiffLine;
  takesFocus?: boolean;
}): ReactNode {
  const text = useDrafts(id).find((each) => lineKeyOf(each) === lineKeyOf(line))?.text ?? '';
  const backToLine = (field: Element): void =>
    field.closest('tr')?.previousElementSibling?.querySelector('button')?.focus();
  return (
    <div className="comment">
      <textarea
        aria-label={`Your comment on ${placeOf(line)}`}
        placeholder="What should change here?"
        rows={2}
        autoFocus={takesFocus}
        value={text}
        onChange={({ target }) => write(id, line, target.value)}
        onKeyDown={(event) => {
          if (event.key !== 'Escape' || event.currentTarget.closest('dialog')) return;
          event.preventDefault();
          backToLine(event.currentTarget);
          if (!text.trim()) write(id, line);
        }}
      />
      <button
        type="button"
        className="quiet small"
        onClick={({ currentTarget }) => {
          backToLine(currentTarget);
          write(id, line);
        }}
      >
        Remove
      </button>
    </div>
  );
}

/** It stays the same object while a comment is typed, so that the diff is not drawn again for each key. */
export function useLineComments(id: string): LineComments {
  const commented = useDrafts(id).map(lineKeyOf).sort().join('\n');
  const [picked, setPicked] = useState<{ key: string; at: number }>();
  return useMemo(() => {
    const keys = new Set(commented.split('\n'));
    return {
      onPick(line) {
        setPicked({ key: lineKeyOf(line), at: Date.now() });
        if (!keys.has(lineKeyOf(line))) write(id, line, '');
      },
      under(line) {
        const key = lineKeyOf(line);
        const pickedAt = picked?.key === key ? picked.at : undefined;
        return (
          keys.has(key) && (
            <CommentField key={pickedAt} id={id} line={line} takesFocus={pickedAt !== undefined} />
          )
        );
      },
    };
  }, [id, commented, picked]);
}

/** Lists every comment, also one whose line has left the diff. */
function ReviewDialog({
  session: { session_id: id, status },
  onClose,
}: {
  session: Session;
  onClose: () => void;
}): ReactNode {
  const comments = written(useDrafts(id));
  const [note, setNote] = useTextDraft(`review.${id}`);
  const change = useChange(ORCHESTRATOR, { showsError: true });
  const isBusy = isUnderWay(status);
  async function send(): Promise<void> {
    const args = {
      session_id: id,
      prompt: reviewPrompt(comments, note),
      mode: 'async_poll',
      if_busy: isBusy ? 'queue' : undefined,
    };
    if (!(await change.run('resume_agent_session', args))) return;
    const sent = new Set(comments.map((comment) => JSON.stringify(comment)));
    updateDraft(nameOf(id), NONE, (all) => written(all).filter((each) => !sent.has(JSON.stringify(each))));
    setNote('');
    onClose();
    toast({
      text: isBusy ? 'The agent gets your review after this turn.' : 'Sent your review to the agent.',
    });
  }
  return (
    <Dialog title="Request changes" onClose={onClose}>
      <div className="dialog-body">
        <textarea
          aria-label="General comment"
          placeholder="Anything about the work as a whole"
          rows={3}
          readOnly={change.isBusy}
          value={note}
          onChange={({ target }) => setNote(target.value)}
        />
        {comments.map((comment) => (
          <div key={lineKeyOf(comment)} className="quoted">
            <div className="line">
              <small className="grow">{placeOf(comment)}</small>
              <button className="quiet small" onClick={() => write(id, comment)}>
                Remove
              </button>
            </div>
            <code className="one-line">{comment.code}</code>
            <p className="as-typed">{comment.text}</p>
          </div>
        ))}
      </div>
      <Problem text={change.error?.message} hint={change.error?.hint} />
      <div className="buttons">
        <button onClick={onClose}>Back</button>
        <Button
          className="primary"
          isBusy={change.isBusy || (comments.length === 0 && !note.trim())}
          onClick={() => void send()}
        >
          Send to the agent
        </Button>
      </div>
    </Dialog>
  );
}

export function ReviewButton({ session }: { session: Session }): ReactNode {
  const count = useUnsentCount(session.session_id);
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button className={count > 0 ? 'primary review-button' : 'review-button'} onClick={() => setOpen(true)}>
        {count > 0 ? `Send ${plural(count, 'comment')}` : 'Request changes'}
      </button>
      {isOpen && <ReviewDialog session={session} onClose={() => setOpen(false)} />}
    </>
  );
}
