import { type CSSProperties, type ReactNode, useEffect, useRef, useState } from 'react';
import type { Can } from '../data/access.js';
import { formatWhen, plural } from '../model/format.js';
import { type OutlineRow, tagLabel } from '../model/todo.js';
import { Badge } from '../ui/badge.js';
import { Button } from '../ui/button.js';
import { Icon } from '../ui/icon.js';
import { reveal } from '../ui/reveal.js';
import { type Change, isMade } from './use-changes.js';
import type { RowHandover } from './use-handover.js';

interface Props extends OutlineRow {
  can: Can;
  change: Change;
  handover: RowHandover;
  titleOf: (id: number) => string;
  isDeleted: boolean;
  /** Whether the address names it. */
  isLinked: boolean;
  /** Whether its editor has just closed, and taken the focus with it. */
  wantsFocus: boolean;
  onEdit: () => void;
  onAddSubtask: () => void;
}

/** Deeper sub-tasks would leave a phone no room for their titles. */
const MAX_INDENT = 3;

function Facts({ todo, depth, titleOf }: Pick<Props, 'todo' | 'depth' | 'titleOf'>): ReactNode {
  const { due_date, completed_at, recurrence, parent_id, open_blockers = [], open_subtasks, tags } = todo;
  const facts = [
    todo.owner && `Belongs to ${todo.owner}`,
    completed_at && `Done ${formatWhen(completed_at)}`,
    due_date && `${completed_at ? 'was due ' : ''}${formatWhen(due_date)}`,
    recurrence && `↻ ${recurrence}`,
    parent_id && (depth === 0 || depth > MAX_INDENT) && `Sub-task of ${titleOf(parent_id)}`,
    open_subtasks && plural(open_subtasks, 'open sub-task'),
    tags?.map(tagLabel).join(' '),
  ];
  return (
    <>
      <small>{facts.filter(Boolean).join(' · ')}</small>
      {todo.status === 'active' && open_blockers.length > 0 && (
        <small className="blocked">
          Blocked by {open_blockers.map((id) => `“${titleOf(id)}”`).join(', ')}
        </small>
      )}
      {todo.description && <small className="as-typed">{todo.description}</small>}
    </>
  );
}

export function TodoRow(props: Props): ReactNode {
  const { todo, depth, can, change, handover, isDeleted, isLinked, wantsFocus, onEdit, onAddSubtask } = props;
  const { id, title, status, updated_at } = todo;
  // A tick shows at once, and a button stays busy, until the todo is read anew.
  const [tick, setTick] = useState<{ isDone: boolean; of: string }>();
  const [changing, setChanging] = useState<string>();
  const [showsMore, setShowsMore] = useState(false);
  const row = useRef<HTMLDivElement>(null);
  const edit = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    const active = document.activeElement;
    if (wantsFocus && (active === document.body || active === row.current?.parentElement))
      edit.current?.focus();
  }, [wantsFocus]);
  useEffect(() => {
    if (isLinked) row.current?.parentElement?.focus();
  }, [isLinked]);

  const canEdit = can('update_todo') && !isDeleted;
  const isActive = status === 'active' && !isDeleted;
  const takesSubtask = isActive && can('create_todo', 'parent_id');
  const changeButton = (label: string, tool: string, fields: object = {}): ReactNode => (
    <Button
      className="small"
      aria-label={`${label} ${title}`}
      isBusy={changing === updated_at}
      onClick={() => {
        setChanging(updated_at);
        void change(tool, { id, ...fields }).then((refusal) => isMade(refusal) || setChanging(undefined));
      }}
    >
      {label}
    </Button>
  );
  const closingMore = (act: () => void) => (): void => {
    setShowsMore(false);
    row.current?.parentElement?.focus();
    act();
  };
  return (
    <div
      ref={row}
      className="todo-row"
      data-depth={depth}
      style={{ '--depth': Math.min(depth, MAX_INDENT) } as CSSProperties}
    >
      <input
        type="checkbox"
        aria-label={`Done: ${title}`}
        checked={tick?.of === updated_at ? tick.isDone : status === 'completed'}
        disabled={!canEdit}
        onChange={({ target: { checked } }) => {
          setTick({ isDone: checked, of: updated_at });
          void change('update_todo', { id, status: checked ? 'completed' : 'active' }).then(
            (refusal) => isMade(refusal) || setTick(undefined),
          );
        }}
      />
      <div className="todo">
        <div>
          <span data-id={id}>{title}</span>
          <Facts {...props} />
        </div>
        <span className="todo-badges">
          {handover.state}
          {status === 'archived' && <Badge word={status} />}
          {todo.overdue && <Badge word="overdue" />}
          {todo.priority !== 'medium' && (
            <Badge word={todo.priority} tone={todo.priority === 'high' ? 'busy' : 'plain'} />
          )}
        </span>
      </div>
      <div className="todo-actions">
        {isActive && handover.send && (
          <Button
            className="quiet small where-wide"
            aria-label={`Send ${title} to an agent`}
            title="Send to an agent"
            isBusy={handover.isSending}
            onClick={handover.send}
          >
            To agent
          </Button>
        )}
        {takesSubtask && (
          <button
            className="quiet icon-only where-wide"
            aria-label={`Add a sub-task to ${title}`}
            title="Add a sub-task"
            onClick={onAddSubtask}
          >
            <Icon name="plus" />
          </button>
        )}
        {canEdit && (
          <>
            <button
              ref={edit}
              className="quiet icon-only"
              aria-label={`Edit ${title}`}
              title="Edit"
              data-open
              onClick={onEdit}
            >
              <Icon name="edit" />
            </button>
            <button
              className="quiet icon-only"
              aria-label={`More for ${title}`}
              title="More"
              aria-expanded={showsMore}
              onClick={() => setShowsMore(!showsMore)}
            >
              <Icon name="more" />
            </button>
          </>
        )}
        {isDeleted && can('restore_todo') && changeButton('Restore', 'restore_todo')}
      </div>
      {showsMore && (
        <div ref={reveal} className="buttons todo-more">
          {isActive && handover.send && (
            <Button className="small" isBusy={handover.isSending} onClick={closingMore(handover.send)}>
              Send to an agent
            </Button>
          )}
          {isActive && handover.sendWithOptions && (
            <button className="small" onClick={closingMore(handover.sendWithOptions)}>
              Send with options…
            </button>
          )}
          {takesSubtask && (
            <button className="small" onClick={closingMore(onAddSubtask)}>
              Add a sub-task
            </button>
          )}
          {status === 'archived'
            ? changeButton('Unarchive', 'update_todo', { status: 'active' })
            : changeButton('Archive', 'update_todo', { status: 'archived' })}
          {can('delete_todo') && changeButton('Delete', 'delete_todo')}
        </div>
      )}
    </div>
  );
}
