import type { Status, ThreadPage, ThreadSummary } from '@quarterdeck/assistant-wire';
import { type ReactNode, useCallback, useState } from 'react';
import { request } from '../api.js';
import { useAction, usePolled } from '../hooks.js';
import { formatWhen } from '../model/format.js';
import { Empty, Loading, Problem } from '../components.js';

async function readThreads(
  pages: number,
  signal: AbortSignal,
): Promise<{ threads: ThreadSummary[]; hasMore: boolean }> {
  const threads: ThreadSummary[] = [];
  let hasMore = true;
  for (let page = 0; page < pages && hasMore; page++) {
    const { data, has_more } = await request<ThreadPage>(
      `/threads?after=${encodeURIComponent(threads.at(-1)?.id ?? '')}`,
      { signal },
    );
    threads.push(...data);
    hasMore = has_more;
  }
  return { threads, hasMore };
}

export function Threads({
  user,
  onOpen,
  onDeleted,
}: {
  user: Status['user'];
  onOpen: (id: string) => void;
  onDeleted: (id: string) => void;
}): ReactNode {
  const [pages, setPages] = useState(1);
  const { value, error, reload } = usePolled(
    useCallback((signal: AbortSignal) => readThreads(pages, signal), [pages]),
    10_000,
  );
  const action = useAction(reload);
  const remove = ({ id, title }: ThreadSummary): void => {
    if (confirm(`Delete "${title}" for good?`))
      void action.run(() =>
        request(`/threads/${encodeURIComponent(id)}`, { method: 'DELETE' }).then(() => onDeleted(id)),
      );
  };
  return (
    <div className="scroll">
      <Problem text={(action.error ?? error)?.message} />
      {!value && !error && <Loading />}
      {value?.threads.length === 0 && <Empty title="No past threads" />}
      <ul className="rows">
        {value?.threads.map((thread) => (
          <li key={thread.id} className="line">
            <button className="plain grow" onClick={() => onOpen(thread.id)}>
              {thread.title}
              <small>
                {formatWhen(thread.updated_at)}
                {thread.owner !== user.owner && ` · ${thread.owner}`}
              </small>
            </button>
            {user.can_chat && (
              <button className="quiet" aria-label={`Delete ${thread.title}`} onClick={() => remove(thread)}>
                Delete
              </button>
            )}
          </li>
        ))}
      </ul>
      {value?.hasMore && <button onClick={() => setPages(pages + 1)}>Show older</button>}
    </div>
  );
}
