import type { Status, ThreadPage, ThreadSummary } from '@quarterdeck/assistant-wire';
import { Ago, Badge, Button, confirm, Dialog, Empty, Form, Loading, Problem } from '@quarterdeck/boards';
import { useInfiniteQuery, useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { request } from '../api.js';
import { pathOf } from './use-chat.js';

function RenameDialog({ thread, onClose }: { thread: ThreadSummary; onClose: () => void }): ReactNode {
  const [title, setTitle] = useState(thread.title);
  const rename = useMutation({
    mutationFn: () => request(pathOf(thread.id), { method: 'PATCH', body: { title } }),
    onSuccess: onClose,
  });
  return (
    <Dialog title="Rename the thread" onClose={onClose}>
      <Form onSubmit={() => rename.mutate()}>
        <input
          aria-label="Title"
          required
          maxLength={200}
          value={title}
          onChange={({ target }) => setTitle(target.value)}
          onFocus={({ target }) => target.select()}
        />
        <Problem text={rename.error?.message} />
        <div className="buttons">
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" className="primary" isBusy={rename.isPending}>
            Rename
          </Button>
        </div>
      </Form>
    </Dialog>
  );
}

interface Props {
  user: Status['user'];
  currentId: string | undefined;
  onOpen: (id: string) => void;
  onDeleted: (id: string) => void;
}

export function Threads({ user, currentId, onOpen, onDeleted }: Props): ReactNode {
  const list = useInfiniteQuery({
    queryKey: ['threads'],
    queryFn: ({ pageParam, signal }) =>
      request<ThreadPage>(`/threads?after=${encodeURIComponent(pageParam)}`, { signal }),
    initialPageParam: '',
    getNextPageParam: ({ has_more, after }) => (has_more ? after : undefined),
    // Only a turn that is running changes its row by itself.
    refetchInterval: ({ state }) =>
      state.data?.pages[0]?.data.some(({ turn }) => turn === 'running') === true && 2000,
  });
  const reload = (): void => void list.refetch();
  const deletion = useMutation({
    mutationFn: (id: string) => request(pathOf(id), { method: 'DELETE' }),
    onSuccess: (_, id) => onDeleted(id),
    onSettled: reload,
  });
  const remove = async ({ id, title }: ThreadSummary): Promise<void> => {
    const body = <p>“{title}” is deleted for good. Sessions and agents that it started go on.</p>;
    if (await confirm({ title: 'Delete the thread?', body, action: 'Delete', isDangerous: true }))
      deletion.mutate(id);
  };
  const [renamed, setRenamed] = useState<ThreadSummary>();
  const threads = list.data?.pages.flatMap(({ data }) => data);
  return (
    <div className="scroll threads" tabIndex={-1}>
      <Problem text={list.error?.message} retry={reload} />
      <Problem text={deletion.error?.message} />
      {list.isPending && <Loading />}
      {threads?.length === 0 && <Empty title="No past threads" />}
      <ul className="rows">
        {threads?.map((thread) => (
          <li key={thread.id} className="line" aria-current={thread.id === currentId}>
            <button className="plain grow" onClick={() => onOpen(thread.id)}>
              <span className="thread-title">{thread.title}</span>
              <small>
                <Ago time={thread.updated_at} />
                {thread.owner !== user.owner && ` · ${thread.owner}`}{' '}
                {thread.turn && (
                  <Badge word={thread.turn === 'waiting' ? 'needs approval' : 'working'} tone="busy" />
                )}
              </small>
            </button>
            {user.can_chat && (
              <span>
                <Button
                  className="quiet small"
                  aria-label={`Rename ${thread.title}`}
                  onClick={() => setRenamed(thread)}
                >
                  Rename
                </Button>
                <Button
                  className="quiet small"
                  aria-label={`Delete ${thread.title}`}
                  onClick={() => void remove(thread)}
                >
                  Delete
                </Button>
              </span>
            )}
          </li>
        ))}
      </ul>
      {list.hasNextPage && (
        <Button
          className="show-more"
          isBusy={list.isFetchingNextPage}
          onClick={() => void list.fetchNextPage()}
        >
          Show older
        </Button>
      )}
      {renamed && <RenameDialog thread={renamed} onClose={() => (setRenamed(undefined), reload())} />}
    </div>
  );
}
