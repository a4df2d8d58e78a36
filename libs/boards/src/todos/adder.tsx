import { type ReactNode, useRef } from 'react';
import type { Can } from '../data/access.js';
import type { ApiError } from '../model/reply.js';
import { titlesIn, type Todo } from '../model/todo.js';
import { readDraft, updateDraft, useDraft } from '../ui/draft.js';
import { readsWords } from './abilities.js';
import { AddForm, type Entry } from './add-form.js';
import type { Change } from './use-changes.js';

interface Props {
  can: Can;
  change: Change;
  /** The todo that new ones become sub-tasks of. */
  parent?: Todo;
  onParent: (parent: Todo | undefined) => void;
}

/** The server's limits, which it words for a model. */
const MAX_TITLE = 200;
const MAX_LINES = 100;
const BLANK: Entry = { text: '', due: '' };
const NONE: (Entry & { key: number })[] = [];

// The parent is the view's to keep.
const setEntry = (entry: Entry): void =>
  updateDraft('todo.new', BLANK, () => ({ ...entry, parent: undefined }));
const setRefused = (change: (all: typeof NONE) => typeof NONE): void =>
  updateDraft('todo.refused', NONE, change);

/** An error's message is not among what JSON keeps of it. */
const storable = ({ message, hint }: ApiError): Entry['refusal'] => ({ message, hint });

/** The form empties as it is sent, so that the next todo can be typed at once. What is refused comes back. */
export function Adder({ can, change, parent, onParent }: Props): ReactNode {
  const entry = useDraft('todo.new', BLANK);
  const refused = useDraft('todo.refused', NONE);
  const sends = useRef(0);

  /** Resolves to the part of the entry that was refused, if any. */
  async function send(sent: Entry): Promise<Entry | undefined> {
    const titles = titlesIn(sent.text);
    const long = titles.find((title) => title.length > MAX_TITLE);
    if (long)
      return {
        ...sent,
        refusal: { message: `"${long.slice(0, 30)}…" is longer than ${MAX_TITLE} characters.` },
      };
    if (titles.length > MAX_LINES)
      return {
        ...sent,
        refusal: { message: `That is ${titles.length} lines. Add at most ${MAX_LINES} at a time.` },
      };
    const shared = { due_date: sent.due.trim() || undefined, parent_id: sent.parent?.id };
    const todos = titles.map((title) => ({ title, ...shared }));
    if (todos.length > 1 && can('create_todos')) {
      const refusal = await change('create_todos', { todos });
      return refusal && { ...sent, refusal: storable(refusal) };
    }
    for (const [index, todo] of todos.entries()) {
      const refusal = await change('create_todo', todo);
      if (refusal) return { ...sent, text: titles.slice(index).join('\n'), refusal: storable(refusal) };
    }
    return undefined;
  }

  function setAside(rest: Entry | undefined): void {
    if (rest) setRefused((all) => [...all, { ...rest, key: (all.at(-1)?.key ?? 0) + 1 }]);
  }

  async function submit(): Promise<void> {
    const count = ++sends.current;
    setEntry(BLANK);
    const rest = await send({ ...entry, parent });
    if (!rest) return;
    // Once the next todo is being typed, a refused one gets a form of its own.
    if (sends.current !== count || readDraft('todo.new', BLANK) !== BLANK) return setAside(rest);
    setEntry(rest);
    onParent(rest.parent);
  }

  const takesWords = readsWords(can, 'create_todo');
  return (
    <>
      <AddForm
        label="New todo"
        entry={{ ...entry, parent }}
        takesWords={takesWords}
        onChange={(typed) => {
          setEntry(typed);
          onParent(typed.parent);
        }}
        onSubmit={() => void submit()}
      />
      {refused.map((kept) => {
        const { key } = kept;
        const discard = (): void => setRefused((all) => all.filter((each) => each.key !== key));
        return (
          <AddForm
            key={key}
            label="Refused todo"
            entry={kept}
            takesWords={takesWords}
            onChange={(typed) =>
              setRefused((all) => all.map((each) => (each.key === key ? { ...typed, key } : each)))
            }
            onSubmit={() => {
              discard();
              void send(kept).then(setAside);
            }}
            onDiscard={discard}
          />
        );
      })}
    </>
  );
}
