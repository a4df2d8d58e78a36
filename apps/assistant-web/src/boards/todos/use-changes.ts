import { useRef, useState } from 'react';
import { type ApiError, callTool, TIME_ZONE, toError, type ToolReply } from '../../api.js';
import { formatWhen } from '../../model/format.js';
import type { Todo } from '../../model/todo.js';
import type { Can } from './abilities.js';

/** What the board says of its latest change. */
export interface Outcome {
  text: string;
  hint?: string;
  status: ToolReply<unknown>['status'];
  undo?: () => void;
}

/** Resolves to the refusal, if there is one. */
export type Change = (tool: string, args: Record<string, unknown>) => Promise<ApiError | undefined>;

interface Changes {
  outcome?: Outcome;
  change: Change;
  /** Shows a refusal that has no form to stand in. */
  showRefusal: (error: ApiError | undefined) => void;
  dismiss: () => void;
}

type Reply = ToolReply<{ todo?: Todo; todos?: Todo[]; ids?: number[]; changed?: boolean } | undefined>;

/** The board has a button in place of the advice to a model, and several todos' sentence lacks their date. */
function sentenceOf({ message, data }: Reply): string {
  const due = data?.todos?.[0]?.due_date;
  return message.replace(/ restore_todo undoes it\.$/, '') + (due ? ` Due ${formatWhen(due)}.` : '');
}

/** Sends the board's changes one after another, so that they keep their order and the last one's outcome shows. */
export function useChanges(server: string, can: Can, afterwards: () => void): Changes {
  const [outcome, setOutcome] = useState<Outcome>();
  const queue = useRef<Promise<unknown>>(Promise.resolve());
  const lastTicked = useRef<Todo>(undefined);
  const showRefusal: Changes['showRefusal'] = (error) =>
    error && setOutcome({ text: error.message, hint: error.hint, status: 'error' });
  const enqueue = (work: () => Promise<void>): Promise<ApiError | undefined> => {
    const done = queue.current
      .then(work)
      .then(() => undefined, toError)
      .finally(afterwards);
    queue.current = done;
    return done;
  };

  /** With `updated_at` the server refuses if the todo's last change is no longer the board's own. */
  async function undo(ids: number[], updated_at: string): Promise<void> {
    lastTicked.current = undefined;
    const reply: Reply = await callTool(server, 'undo_todo_change', { ids, updated_at });
    setOutcome({ text: reply.message, status: reply.status });
  }

  const change: Change = (tool, args) =>
    enqueue(async () => {
      // Taking a tick back at once is an undo. Reopening would leave the next repeat beside the todo.
      const ticked = lastTicked.current;
      lastTicked.current = undefined;
      if (ticked && args.id === ticked.id && args.status === 'active')
        return undo([ticked.id], ticked.updated_at);
      const zone = can(tool, 'time_zone') && { time_zone: TIME_ZONE };
      const reply: Reply = await callTool(server, tool, { ...args, ...zone });
      const todo = reply.data?.todo ?? reply.data?.todos?.[0];
      // An update that changed nothing is not in the history, so an undo would take back the change before it.
      const isUndoable = todo && can('undo_todo_change', 'updated_at') && reply.data?.changed !== false;
      const shown: Outcome = { text: sentenceOf(reply), status: reply.status };
      if (!isUndoable) return setOutcome(shown);
      if (args.status === 'completed') lastTicked.current = todo;
      const ids = reply.data?.ids ?? [todo.id];
      setOutcome({
        ...shown,
        undo() {
          setOutcome(shown);
          void enqueue(() => undo(ids, todo.updated_at)).then(showRefusal);
        },
      });
    });

  return { outcome, change, showRefusal, dismiss: () => setOutcome(undefined) };
}
