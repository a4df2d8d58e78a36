import { useState } from 'react';
import { type Draft, draftOf } from '../model/todo-draft.js';
import type { Todo } from '../model/todo.js';
import { updateDraft, useDraft } from '../ui/draft.js';

export interface Editing {
  /** As it was when its editor opened. */
  todo: Todo;
  draft: Draft;
}

export interface Editors {
  all: Editing[];
  /** The todo whose editor was last opened or closed by the person, and so has the focus. */
  lastUsed?: number;
  open: (todo: Todo) => void;
  edit: (editing: Editing) => void;
  close: (id: number) => void;
}

const NONE: Editing[] = [];

const keep = (id: number, ...editing: Editing[]): void =>
  updateDraft('todo.edits', NONE, (all) => [...all.filter(({ todo }) => todo.id !== id), ...editing]);

/** The open editors. One that holds an edit is a draft, and closes only by its own buttons. */
export function useEditors(): Editors {
  const drafts = useDraft('todo.edits', NONE);
  const [untouched, setUntouched] = useState<Todo>();
  const [lastUsed, setLastUsed] = useState<number>();
  const leave = (id: number): void => setUntouched((now) => (now?.id === id ? undefined : now));
  return {
    all: untouched ? [...drafts, { todo: untouched, draft: draftOf(untouched) }] : drafts,
    lastUsed,
    open(todo) {
      setUntouched(todo);
      setLastUsed(todo.id);
    },
    edit(editing) {
      keep(editing.todo.id, editing);
      leave(editing.todo.id);
    },
    close(id) {
      keep(id);
      leave(id);
      setLastUsed(id);
    },
  };
}
