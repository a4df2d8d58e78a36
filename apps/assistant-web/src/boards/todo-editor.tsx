import { type ChangeEvent, type ReactNode, useState } from 'react';

export interface Todo {
  id: number;
  title: string;
  description: string | null;
  due_date: string | null;
  due_local?: string;
  overdue: boolean;
  priority: string;
  tags: string[] | null;
  status: string;
}

type Draft = Record<'title' | 'description' | 'day' | 'time' | 'priority' | 'tags', string>;

function draftOf({ title, description, due_date, due_local, priority, tags }: Todo): Draft {
  const due = due_local ?? due_date ?? '';
  return {
    title,
    description: description ?? '',
    day: due.slice(0, 10),
    time: due.slice(11, 16),
    priority,
    tags: tags?.join(', ') ?? '',
  };
}

/** Only what was changed, so that saving undoes nothing that the chat did meanwhile. */
function changesOf(before: Draft, after: Draft): object {
  const differs = (...keys: (keyof Draft)[]): boolean => keys.some((key) => before[key] !== after[key]);
  const { title, description, day, time, priority, tags } = after;
  return {
    ...(differs('title') && { title }),
    ...(differs('description') && { description }),
    ...(differs('day', 'time') && { due_date: day && time ? `${day}T${time}` : day }),
    ...(differs('priority') && { priority }),
    ...(differs('tags') && { tags: tags.split(',').filter((tag) => tag.trim()) }),
  };
}

interface Props {
  todo: Todo;
  onSave: (fields: object) => void;
  onDelete: () => void;
  onCancel: () => void;
}

export function TodoEditor({ todo, onSave, onDelete, onCancel }: Props): ReactNode {
  const [original] = useState(() => draftOf(todo));
  const [draft, setDraft] = useState(original);
  const field = (
    key: keyof Draft,
  ): { value: string; onChange: (event: ChangeEvent<{ value: string }>) => void } => ({
    value: draft[key],
    onChange: ({ target }) => setDraft({ ...draft, [key]: target.value }),
  });
  return (
    <li>
      <form
        className="editor"
        onKeyDown={({ key }) => key === 'Escape' && onCancel()}
        onSubmit={(event) => {
          event.preventDefault();
          const changes = changesOf(original, draft);
          if (Object.keys(changes).length > 0) onSave(changes);
          else onCancel();
        }}
      >
        <label className="wide">
          Title
          <input autoFocus required maxLength={200} {...field('title')} />
        </label>
        <label className="wide">
          Description
          <textarea maxLength={2000} {...field('description')} />
        </label>
        <label>
          Due
          <input type="date" required={draft.time !== ''} {...field('day')} />
        </label>
        <label>
          Time
          <input type="time" {...field('time')} />
        </label>
        <label>
          Priority
          <select {...field('priority')}>
            {['low', 'medium', 'high'].map((word) => (
              <option key={word}>{word}</option>
            ))}
          </select>
        </label>
        <label>
          Tags
          <input placeholder="home, work" {...field('tags')} />
        </label>
        <div className="buttons wide">
          <button className="primary">Save</button>
          <button type="button" onClick={onCancel}>
            Cancel
          </button>
          <button type="button" className="quiet" onClick={onDelete}>
            Delete
          </button>
        </div>
      </form>
    </li>
  );
}
