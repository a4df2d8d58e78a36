import type { Status } from '@quarterdeck/assistant-wire';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { callsAskedAbout } from '../model/entries.js';
import { Empty, Loading } from '../components.js';
import { EntryView } from './entry.js';
import { Threads } from './threads.js';
import { useChat } from './use-chat.js';

const EXAMPLES: [server: string, text: string][] = [
  ['todo-mcp', 'Remind me to call the dentist on Friday'],
  ['todo-mcp', 'What is due this week?'],
  ['supervisord-mcp', 'Why is the mailer down?'],
];
/** A person who has scrolled further than this from the end is reading, so the log does not follow. */
const FOLLOW_PX = 120;

function Welcome({ status, onPick }: { status: Status; onPick: (text: string) => void }): ReactNode {
  if (!status.user.can_chat)
    return (
      <Empty title="You have read-only access">
        <p>
          You can look at the boards. Chat needs a scope such as <code>todo:write</code>, which the operator
          can give you.
        </p>
      </Empty>
    );
  const examples = EXAMPLES.filter(([server]) => status.servers.some(({ name }) => name === server));
  return status.model.configured ? (
    <Empty title="What needs doing?">
      {examples.map(([, text]) => (
        <button key={text} onClick={() => onPick(text)}>
          {text}
        </button>
      ))}
    </Empty>
  ) : (
    <Empty title="Chat needs a model">
      <p>
        Set <code>GEMINI_API_KEY</code> in <code>.env</code> and start again. The boards work without it.
      </p>
    </Empty>
  );
}

interface Props {
  status: Status;
  onChange: () => void;
  /** Hears whether an approval waits, since a phone may be showing a board instead. */
  onWaiting: (isWaiting: boolean) => void;
}

export function Chat({ status, onChange, onWaiting }: Props): ReactNode {
  const chat = useChat(onChange);
  const [draft, setDraft] = useState('');
  const [escalate, setEscalate] = useState(false);
  const [showsThreads, setShowsThreads] = useState(false);
  const log = useRef<HTMLDivElement>(null);
  const input = useRef<HTMLTextAreaElement>(null);
  const follows = useRef(true);
  const held = callsAskedAbout(chat.entries, (state) => state === 'open');
  const isWaiting = held.length > 0;
  useEffect(() => {
    onWaiting(isWaiting);
    if (isWaiting) setShowsThreads(false);
  }, [isWaiting, onWaiting]);
  const { configured, name, escalation } = status.model;
  useEffect(() => {
    if (follows.current) log.current?.scrollTo({ top: log.current.scrollHeight });
  }, [chat.entries, showsThreads]);

  const show = (threadId?: string): void => {
    follows.current = true;
    chat.open(threadId);
    setShowsThreads(false);
    input.current?.focus();
  };
  const submit = (): void => {
    if (chat.state !== 'idle' || draft.trim() === '') return;
    follows.current = true;
    setShowsThreads(false);
    setDraft('');
    setEscalate(false);
    void chat.send(draft, escalate).then((isTaken) => isTaken || setDraft((typed) => typed || draft));
  };

  return (
    <section className="chat" aria-label="Chat">
      <header className="line">
        <h2 className="grow">
          {showsThreads ? 'Past threads' : 'Chat'} {configured && !showsThreads && <small>{name}</small>}
        </h2>
        <button className="quiet" aria-pressed={showsThreads} onClick={() => setShowsThreads(!showsThreads)}>
          Past threads
        </button>
        <button className="quiet" onClick={() => show()}>
          New thread
        </button>
      </header>
      {showsThreads ? (
        <Threads
          user={status.user}
          onOpen={show}
          onDeleted={(id) => id === chat.threadId && chat.open(undefined)}
        />
      ) : (
        <div
          className="scroll log"
          role="log"
          aria-label="Conversation"
          aria-busy={chat.state === 'answering' && chat.entries.at(-1)?.type === 'assistant'}
          tabIndex={0}
          ref={log}
          onScroll={({ currentTarget: box }) =>
            (follows.current = box.scrollHeight - box.scrollTop - box.clientHeight < FOLLOW_PX)
          }
        >
          {chat.state === 'loading' && <Loading />}
          {chat.state === 'idle' && chat.entries.length === 0 && (
            <Welcome
              status={status}
              onPick={(text) => {
                setDraft(text);
                input.current?.focus();
              }}
            />
          )}
          {chat.entries.map((entry, index) => (
            <EntryView
              key={index}
              entry={entry}
              held={held}
              onAnswer={(id, approved) => {
                chat.answer(id, approved);
                input.current?.focus();
              }}
            />
          ))}
          {chat.state === 'answering' && chat.entries.at(-1)?.type === 'user' && (
            <p className="note pulse">Thinking…</p>
          )}
        </div>
      )}
      <form
        className="composer"
        onSubmit={(event) => {
          event.preventDefault();
          submit();
        }}
      >
        <textarea
          ref={input}
          aria-label="Message"
          placeholder="Ask, or say what to do"
          rows={1}
          disabled={!configured || !status.user.can_chat}
          value={draft}
          onChange={({ target }) => setDraft(target.value)}
          onKeyDown={(event) => {
            if (event.key === 'Escape' && chat.state === 'answering') chat.stop();
            if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return;
            event.preventDefault();
            submit();
          }}
        />
        {chat.state === 'answering' ? (
          <button key="stop" type="button" onClick={chat.stop}>
            Stop
          </button>
        ) : (
          <button key="send" className="primary" disabled={draft.trim() === ''}>
            Send
          </button>
        )}
        {escalation && (
          <label>
            <input
              type="checkbox"
              checked={escalate}
              onChange={({ target }) => setEscalate(target.checked)}
            />{' '}
            Use {escalation} for this message
          </label>
        )}
      </form>
    </section>
  );
}
