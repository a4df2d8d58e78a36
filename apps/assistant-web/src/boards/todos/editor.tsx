import { type ChangeEvent, type ReactNode, useEffect, useRef, useState } from 'react';
import { Problem } from '../../components.js';
import { useAction } from '../../hooks.js';
import { changesOf, type Draft, draftOf } from '../../model/todo-draft.js';
import type { Todo } from '../../model/todo.js';
import { type Can, readsWords } from './abilities.js';
import { BlockersField, ParentField } from './link-fields.js';
import type { Change } from './use-changes.js';
import type { Linkable } from './use-linkable.js';

interface Props {
  todo: Todo;
  can: Can;
  change: Change;
  linkable: Linkable;
  onClose: () => void;
}

export function TodoEditor({ todo, can, change, linkable, onClose }: Props): ReactNode {
  const [original] = useState(() => draftOf(todo));
  const [draft, setDraft] = useState(original);
  const action = useAction();
  const item = useRef<HTMLLIElement>(null);
  // The focus alone would bring only the title into view.
  useEffect(() => void item.current?.scrollIntoView({ block: 'nearest' }), []);
  const send = (tool: string, fields: object): void => {
    if (action.isBusy) return;
    void action.run(async () => {
      const refusal = await change(tool, { id: todo.id, ...fields });
      if (refusal) throw refusal;
      onClose();
    });
  };
  const field = (
    key: Exclude<keyof Draft, 'parent' | 'blockers'>,
  ): { value: string; onChange: (event: ChangeEvent<{ value: string }>) => void } => ({
    value: draft[key],
    onChange: ({ target }) => setDraft({ ...draft, [key]: target.value }),
  });
  const takes = (argument: string): boolean => can('update_todo', argument);
  const links = { ...linkable, choices: linkable.choices.filter(({ id }) => id !== todo.id) };
  return (
    <li ref={item}>
      <form
        className="editor"
        onKeyDown={({ key }) => key === 'Escape' && onClose()}
        onSubmit={(event) => {
          event.preventDefault();
          const changes = changesOf(original, draft, todo, takes('add_tags'));
          if (Object.keys(changes).length > 0) send('update_todo', changes);
          else onClose();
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
        <label className="schedule">
          Due
          <input
            placeholder={readsWords(can, 'update_todo') ? 'e.g. friday 5pm' : 'YYYY-MM-DD HH:MM'}
            {...field('due')}
          />
        </label>
        {takes('recurrence') && (
          <label className="schedule">
            Repeats
            <input placeholder="e.g. every 2 weeks" maxLength={200} {...field('recurrence')} />
          </label>
        )}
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
        {takes('parent_id') && (
          <ParentField
            {...links}
            value={draft.parent}
            onChange={(parent) => setDraft({ ...draft, parent })}
          />
        )}
        {takes('blocked_by') && (
          <BlockersField
            {...links}
            value={draft.blockers}
            onChange={(blockers) => setDraft({ ...draft, blockers })}
          />
        )}
        <Problem text={action.error?.message} hint={action.error?.hint} />
        <div className="buttons wide">
          <button className="primary">Save</button>
          <button type="button" onClick={onClose}>
            Cancel
          </button>
          {can('delete_todo') && (
            <button type="button" className="quiet" onClick={() => send('delete_todo', {})}>
              Delete
            </button>
          )}
        </div>
      </form>
    </li>
  );
}
