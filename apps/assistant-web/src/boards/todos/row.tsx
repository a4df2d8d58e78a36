import { type CSSProperties, type ReactNode, useEffect, useRef, useState } from 'react';
import { Badge } from '../../components.js';
import { formatWhen } from '../../model/format.js';
import type { OutlineRow } from '../../model/todo.js';

/** A control is shown only if its handler is given. */
interface Props extends OutlineRow {
  titleOf: (id: number) => string;
  /** Whether its editor has just closed, and taken the focus with it. */
  wantsFocus: boolean;
  /** Resolves to whether the change was made. */
  onTick?: (isDone: boolean) => Promise<boolean>;
  onEdit?: () => void;
  onAddSubtask?: () => void;
  onRestore?: () => void;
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
    open_subtasks && `${open_subtasks} open sub-task${open_subtasks === 1 ? '' : 's'}`,
    tags?.map((tag) => `#${tag}`).join(' '),
    todo.description,
  ];
  return (
    <>
      <small>{facts.filter(Boolean).join(' · ')}</small>
      {todo.status === 'active' && open_blockers.length > 0 && (
        <small className="blocked">
          Blocked by {open_blockers.map((id) => `“${titleOf(id)}”`).join(', ')}
        </small>
      )}
    </>
  );
}

export function TodoRow(props: Props): ReactNode {
  const { todo, depth, wantsFocus, onTick, onEdit, onAddSubtask, onRestore } = props;
  // A tick shows at once, and holds until the todo is read anew.
  const [tick, setTick] = useState<{ isDone: boolean; of: string }>();
  const edit = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    if (wantsFocus && document.activeElement === document.body) edit.current?.focus();
  }, [wantsFocus]);
  return (
    <li
      className="line todo-row"
      aria-level={depth + 1}
      style={{ '--depth': Math.min(depth, MAX_INDENT) } as CSSProperties}
    >
      <input
        type="checkbox"
        aria-label={`Done: ${todo.title}`}
        checked={tick?.of === todo.updated_at ? tick.isDone : todo.status === 'completed'}
        disabled={!onTick}
        onChange={({ target: { checked } }) => {
          setTick({ isDone: checked, of: todo.updated_at });
          void onTick?.(checked).then((isMade) => isMade || setTick(undefined));
        }}
      />
      <div className="grow todo">
        <div>
          <span data-id={todo.id}>{todo.title}</span>
          <Facts {...props} />
        </div>
        {todo.overdue && <Badge word="overdue" />}
        {todo.priority !== 'medium' && <Badge word={todo.priority} />}
      </div>
      <div className="actions">
        {onAddSubtask && (
          <button
            className="quiet"
            aria-label={`Add a sub-task to ${todo.title}`}
            title="Add a sub-task"
            onClick={onAddSubtask}
          >
            +
          </button>
        )}
        {onEdit && (
          <button ref={edit} className="quiet" aria-label={`Edit ${todo.title}`} onClick={onEdit}>
            Edit
          </button>
        )}
        {onRestore && (
          <button className="quiet" aria-label={`Restore ${todo.title}`} onClick={onRestore}>
            Restore
          </button>
        )}
      </div>
    </li>
  );
}
