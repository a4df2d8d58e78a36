import { type ChangeEvent, type ReactNode, useEffect, useRef, useState } from 'react';
import type { Can } from '../data/access.js';
import type { ApiError } from '../model/reply.js';
import { changesOf, type Draft, draftOf } from '../model/todo-draft.js';
import type { Todo } from '../model/todo.js';
import { Button } from '../ui/button.js';
import { Form } from '../ui/form.js';
import { Problem } from '../ui/states.js';
import { readsWords } from './abilities.js';
import { BlockersField, ParentField } from './link-fields.js';
import type { Change } from './use-changes.js';
import type { Editing } from './use-editors.js';
import type { Linkable } from './use-linkable.js';

interface Props {
  /** As it was last read. */
  todo: Todo;
  editing: Editing;
  can: Can;
  change: Change;
  linkable: Linkable;
  /** Whether it was just opened, and is not a draft from earlier. */
  wantsFocus: boolean;
  onEdit: (draft: Draft) => void;
  onClose: () => void;
}

export function TodoEditor(props: Props): ReactNode {
  const { todo, editing, can, change, linkable, wantsFocus, onEdit: setDraft, onClose } = props;
  const { draft } = editing;
  const [{ isBusy, refusal }, setState] = useState<{ isBusy?: boolean; refusal?: ApiError }>({});
  const form = useRef<HTMLFormElement>(null);
  const foot = useRef<HTMLDivElement>(null);
  // The focus alone would bring only the title into view.
  useEffect(() => {
    if (form.current?.contains(document.activeElement)) form.current.scrollIntoView({ block: 'nearest' });
  }, []);
  useEffect(() => {
    if (refusal) foot.current?.scrollIntoView({ block: 'nearest' });
  }, [refusal]);
  const send = (tool: string, fields: object): void => {
    if (isBusy) return;
    setState({ isBusy: true });
    void change(tool, { id: todo.id, ...fields }).then((error) =>
      error ? setState({ refusal: error }) : onClose(),
    );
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
    <Form
      ref={form}
      className="editor fields"
      aria-label={`Edit todo ${todo.id}`}
      onKeyDown={({ key }) => key === 'Escape' && onClose()}
      onSubmit={() => {
        const changes = changesOf(draftOf(editing.todo), draft, todo, takes('add_tags'));
        if (Object.keys(changes).length > 0) send('update_todo', changes);
        else onClose();
      }}
    >
      <label className="wide">
        Title
        <input autoFocus={wantsFocus} required maxLength={200} {...field('title')} />
      </label>
      <label className="wide">
        Description
        <textarea
          maxLength={2000}
          rows={Math.min(draft.description.split('\n').length + 1, 10)}
          {...field('description')}
        />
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
        <ParentField {...links} value={draft.parent} onChange={(parent) => setDraft({ ...draft, parent })} />
      )}
      {takes('blocked_by') && (
        <BlockersField
          {...links}
          value={draft.blockers}
          onChange={(blockers) => setDraft({ ...draft, blockers })}
        />
      )}
      <Problem text={refusal?.message} hint={refusal?.hint} />
      <div ref={foot} className="buttons wide">
        <Button type="submit" className="primary" isBusy={isBusy}>
          Save
        </Button>
        <button type="button" onClick={onClose}>
          Cancel
        </button>
        {can('delete_todo') && (
          <button type="button" className="quiet" onClick={() => send('delete_todo', {})}>
            Delete
          </button>
        )}
      </div>
    </Form>
  );
}
