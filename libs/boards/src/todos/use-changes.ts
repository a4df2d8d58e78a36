import { useRef } from 'react';
import { useCan } from '../data/access.js';
import { useChange } from '../data/changes.js';
import { formatWhen, TIME_ZONE } from '../model/format.js';
import { type ApiError, toError, type ToolReply } from '../model/reply.js';
import { forPeople } from '../model/sentences.js';
import type { Todo } from '../model/todo.js';
import { toast, toastProblem } from '../ui/toast.js';

/** Resolves to the refusal, if there is one. */
export type Change = (tool: string, args: Record<string, unknown>) => Promise<ApiError | undefined>;

type Data = { todo?: Todo; todos?: Todo[]; ids?: number[]; changed?: boolean } | undefined;

/** The server's sentence about several todos lacks their date. */
function sentenceOf({ message, data }: ToolReply<Data>): string {
  const due = data?.todos?.[0]?.due_date;
  return forPeople(message) + (due ? ` Due ${formatWhen(due)}.` : '');
}

/** Shows a refusal that has no form to stand in. Says whether there was none. */
export function isMade(refusal: ApiError | undefined): boolean {
  if (refusal) toastProblem(refusal);
  return !refusal;
}

/** Sends the board's changes one after another, so that they keep their order and the last one's outcome shows. */
export function useChanges(server: string, onAdded: (ids: number[]) => void): Change {
  const can = useCan(server);
  const { call } = useChange(server);
  const queue = useRef<Promise<unknown>>(Promise.resolve());
  const lastTicked = useRef<Todo>(undefined);
  const enqueue = (work: () => Promise<void>): Promise<ApiError | undefined> => {
    const done = queue.current.then(work).then(() => undefined, toError);
    queue.current = done;
    return done;
  };

  /** With `updated_at` the server refuses if the todo's last change is no longer the board's own. */
  async function undo(ids: number[], updated_at: string): Promise<void> {
    lastTicked.current = undefined;
    const { message, status } = await call('undo_todo_change', { ids, updated_at });
    toast({ text: message, tone: status });
  }

  return (tool, args) =>
    enqueue(async () => {
      // Taking a tick back at once is an undo. Reopening would leave the next repeat beside the todo.
      const ticked = lastTicked.current;
      lastTicked.current = undefined;
      if (ticked && args.id === ticked.id && args.status === 'active')
        return undo([ticked.id], ticked.updated_at);
      const zone = can(tool, 'time_zone') && { time_zone: TIME_ZONE };
      const reply = await call<Data>(tool, { ...args, ...zone });
      const shown = { text: sentenceOf(reply), tone: reply.status };
      const todo = reply.data?.todo ?? reply.data?.todos?.[0];
      if (!todo) return toast(shown);
      const ids = reply.data?.ids ?? [todo.id];
      if (tool.startsWith('create_')) onAdded(ids);
      // An update that changed nothing is not in the history, so an undo would take back the change before it.
      if (!can('undo_todo_change', 'updated_at') || reply.data?.changed === false) return toast(shown);
      if (args.status === 'completed') lastTicked.current = todo;
      toast({ ...shown, undo: () => enqueue(() => undo(ids, todo.updated_at)).then(isMade) });
    });
}
