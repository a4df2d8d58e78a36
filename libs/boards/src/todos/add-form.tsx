import { type ReactNode, useEffect, useRef } from 'react';
import type { Todo } from '../model/todo.js';
import { Form, submitOnEnter } from '../ui/form.js';
import { Problem } from '../ui/states.js';

/** What was typed for one or more new todos. */
export interface Entry {
  text: string;
  due: string;
  parent?: Todo;
  refusal?: { message: string; hint?: string };
}

interface Props {
  label: string;
  entry: Entry;
  takesWords: boolean;
  onChange: (entry: Entry) => void;
  onSubmit: () => void;
  onDiscard?: () => void;
}

export function AddForm({ label, entry, takesWords, onChange, onSubmit, onDiscard }: Props): ReactNode {
  const { text, due, parent, refusal } = entry;
  const title = useRef<HTMLTextAreaElement>(null);
  const wantsFocus = onDiscard ? undefined : parent;
  useEffect(() => {
    if (wantsFocus) title.current?.focus();
  }, [wantsFocus]);
  const dropParent = (): void => {
    onChange({ ...entry, parent: undefined });
    title.current?.focus();
  };
  return (
    <Form
      className={wantsFocus ? 'add-todo pinned' : 'add-todo'}
      onKeyDown={({ key }) => key === 'Escape' && parent && dropParent()}
      onSubmit={() => {
        if (text.trim()) onSubmit();
        title.current?.focus();
      }}
    >
      {parent && (
        <p className="line">
          <small>Sub-task of {parent.title}</small>
          <button type="button" className="quiet" aria-label="Not a sub-task" onClick={dropParent}>
            ×
          </button>
        </p>
      )}
      <textarea
        ref={title}
        aria-label={label}
        placeholder={parent ? 'Add a sub-task' : 'Add a todo, or paste a list'}
        required
        enterKeyHint="send"
        rows={Math.min(text.split('\n').length, 6)}
        value={text}
        onChange={({ target }) => onChange({ ...entry, text: target.value })}
        onKeyDown={submitOnEnter}
      />
      <input
        type={takesWords ? 'text' : 'date'}
        aria-label="When"
        placeholder="When? friday 5pm"
        value={due}
        onChange={({ target }) => onChange({ ...entry, due: target.value })}
      />
      <button className="primary">Add</button>
      {onDiscard && (
        <button type="button" onClick={onDiscard}>
          Discard
        </button>
      )}
      <Problem text={refusal?.message} hint={refusal?.hint} />
    </Form>
  );
}
