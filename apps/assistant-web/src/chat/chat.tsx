import type { Status, Thread } from '@quarterdeck/assistant-wire';
import { Button, Empty, Hint, Icon, Loading, Problem } from '@quarterdeck/boards';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { entriesOf } from '../model/entries.js';
import { WaitingApproval } from './cards.js';
import { Composer } from './composer.js';
import { EntryView, Log } from './log.js';
import { Threads } from './threads.js';
import { useChat } from './use-chat.js';
import { useWaitingThreads } from './use-waiting-threads.js';
import { obstacleFor, Welcome } from './welcome.js';

interface Props {
  status: Status;
  /** Hears that a tool may have changed what the other views show. */
  onChange: () => void;
  /** Hears whether an approval waits, since the chat may be out of sight. */
  onWaiting: (isWaiting: boolean) => void;
}

/** A running call has a sign of life of its own. */
const isThinking = ({ turn, items }: Thread): boolean =>
  turn === 'running' &&
  !items.some((item) => item.type === 'tool' && item.call.status === 'in_progress' && !item.call.outcome);

export function Chat({ status, onChange, onWaiting }: Props): ReactNode {
  const { user, model } = status;
  const chat = useChat(user.owner, onChange);
  const { thread, threadId, sending } = chat;
  const [showsThreads, setShowsThreads] = useState(false);
  const [sends, setSends] = useState(0);
  const input = useRef<HTMLTextAreaElement>(null);
  const entries = entriesOf(thread?.items ?? []);
  // The thread's state changes with the answer itself, and its items only once a service has acted on that.
  const approval = entries
    .filter((entry) => entry.type === 'approval')
    .find(({ state }) => state === 'waiting' && thread?.turn === 'waiting');
  const [elsewhere] = useWaitingThreads(user, threadId);
  const isWaiting = approval !== undefined || elsewhere !== undefined;
  useEffect(() => onWaiting(isWaiting), [isWaiting, onWaiting]);
  const obstacle = obstacleFor(status, thread?.owner);
  const last = entries.findLast((entry) => !('report' in entry));
  const canRetry = last?.type === 'error' && !thread?.turn && !obstacle && sending === undefined;
  const isWriting = last?.type === 'assistant' && sending === undefined;

  const open = (id?: string): void => {
    chat.open(id);
    setShowsThreads(false);
    input.current?.focus();
  };
  const send = (escalate: boolean): void => {
    chat.send(escalate);
    setShowsThreads(false);
    setSends(sends + 1);
  };
  const answer = (approved: boolean, byKeyboard: boolean): Promise<void> => {
    if (byKeyboard) input.current?.focus();
    return chat.answer(approval!.id, approved);
  };

  return (
    <section className="chat" aria-label="Chat">
      <header className="line">
        <h2 className="grow one-line" title={thread?.title}>
          {showsThreads ? 'Past threads' : (thread?.title ?? 'Chat')}
          {model.configured && !showsThreads && <small className="one-line">{model.name}</small>}
        </h2>
        <button
          className="quiet icon-only"
          aria-label="Past threads"
          title="Past threads"
          aria-pressed={showsThreads}
          onClick={() => setShowsThreads(!showsThreads)}
        >
          <Icon name="history" />
        </button>
        <button className="quiet icon-only" aria-label="New thread" title="New thread" onClick={() => open()}>
          <Icon name="plus" />
        </button>
      </header>
      {showsThreads ? (
        <Threads
          user={user}
          currentId={threadId}
          onOpen={open}
          onDeleted={(id) => id === threadId && chat.open(undefined)}
        />
      ) : (
        <Log
          isBusy={thread?.turn === 'running'}
          isStale={chat.problem !== undefined}
          jumpKey={`${threadId} ${sends}`}
        >
          {!threadId && sending === undefined && (
            <Welcome status={status} onPick={(text) => (chat.setDraft(text), input.current?.focus())} />
          )}
          {threadId && !thread && !chat.isGone && !chat.problem && sending === undefined && <Loading />}
          {chat.isGone && (
            <Empty title="This thread is gone">
              <p>It was deleted, or it is not yours. What you have typed is kept.</p>
              <button onClick={() => open()}>Go on in a new thread</button>
            </Empty>
          )}
          {entries.map((entry) => (
            <EntryView
              key={entry.id}
              entry={entry}
              retry={canRetry && entry === last ? () => void chat.retry() : undefined}
            />
          ))}
          {sending !== undefined && <p className="user">{sending}</p>}
          {(sending !== undefined || (thread && isThinking(thread))) && (
            <p className="note pulse">{isWriting ? 'Writing…' : 'Thinking…'}</p>
          )}
        </Log>
      )}
      <div className="chat-foot">
        <Problem text={chat.refusal ?? chat.problem} />
        {thread && obstacle && (
          <p className="notice">
            <span>
              <strong>{obstacle.title}.</strong> <Hint text={obstacle.text} />
            </span>
          </p>
        )}
        {elsewhere && !approval && (
          <p className="notice warning">
            <span className="one-line">An approval waits in “{elsewhere.title}”.</span>
            <Button className="small" onClick={() => open(elsewhere.id)}>
              Open that thread
            </Button>
          </p>
        )}
        {/* It stands outside the log, so that it is in reach however that is scrolled. */}
        {approval && (
          <WaitingApproval
            key={approval.id}
            approval={approval}
            onAnswer={user.can_chat ? answer : undefined}
          />
        )}
        <Composer
          chat={chat}
          input={input}
          escalation={model.escalation}
          isDisabled={obstacle !== undefined}
          canStop={user.can_chat && thread?.turn !== undefined}
          onSend={send}
        />
      </div>
    </section>
  );
}
