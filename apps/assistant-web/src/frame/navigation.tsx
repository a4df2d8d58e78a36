import type { Inbox } from '@quarterdeck/assistant-wire';
import { Icon } from '@quarterdeck/boards';
import { hrefOf, type ViewName } from '@quarterdeck/boards/model';
import { type ReactNode, useEffect } from 'react';
import { useInbox } from '../data/inbox.js';
import type { ViewEntry } from './views.js';

interface Tally {
  count: number;
  isUrgent: boolean;
  /** A source does not answer, so the count may be too low. */
  isUnsure: boolean;
}

function tallyOf(inbox: Inbox | undefined, hasFailed: boolean, server?: string): Tally {
  const isMeant = (each: { server: string }): boolean => !server || each.server === server;
  const sources = inbox?.sources.filter(isMeant) ?? [];
  return {
    count: sources.reduce((sum, { count }) => sum + count, 0),
    isUrgent: inbox?.items.some((item) => isMeant(item) && item.urgency === 'high') ?? false,
    isUnsure: hasFailed || sources.some(({ state }) => state === 'unavailable' || state === 'partial'),
  };
}

const textOf = ({ count, isUnsure }: Tally): string =>
  `${count > 999 ? '999+' : count || ''}${isUnsure ? '?' : ''}`;

function Count({ tally }: { tally: Tally }): ReactNode {
  const { count, isUrgent, isUnsure } = tally;
  return (
    textOf(tally) && (
      <span
        className={`count ${isUnsure ? 'unsure' : isUrgent ? 'urgent' : ''}`}
        title={isUnsure ? 'Not every source answers, so there may be more' : `${count} in the inbox`}
      >
        {textOf(tally)}
      </span>
    )
  );
}

interface Props {
  views: ViewEntry[];
  current: ViewName;
  isChatWaiting: boolean;
  /** Set where the chat has room beside the view. Otherwise it is a view like the others. */
  pane?: { isOpen: boolean; toggle: () => void };
}

export function Navigation({ views, current, isChatWaiting, pane }: Props): ReactNode {
  const { data, error } = useInbox();
  const total = textOf(tallyOf(data, error !== undefined));
  const label = views.find(({ name }) => name === current)?.label ?? 'Chat';
  useEffect(() => {
    document.title = `${isChatWaiting ? '● ' : ''}${total && `(${total}) `}${label} · Quarterdeck`;
    return () => void (document.title = 'Quarterdeck');
  }, [total, label, isChatWaiting]);
  const chatName = isChatWaiting ? 'Chat: an approval waits' : undefined;
  const chat = (
    <>
      <Icon name="chat" />
      <span className="label">Chat</span>
      {isChatWaiting && <span className="count unsure">!</span>}
    </>
  );
  return (
    <nav className="views" aria-label="Views">
      {views.map(({ name, label, server }) => (
        <a key={name} href={hrefOf(name)} aria-current={name === current ? 'page' : undefined}>
          <Icon name={name} />
          <span className="label">{label}</span>
          {name !== 'rules' && <Count tally={tallyOf(data, error !== undefined && !server, server)} />}
        </a>
      ))}
      {pane ? (
        <button aria-label={chatName} aria-pressed={pane.isOpen} onClick={pane.toggle}>
          {chat}
        </button>
      ) : (
        <a href={hrefOf('chat')} aria-label={chatName} aria-current={current === 'chat' ? 'page' : undefined}>
          {chat}
        </a>
      )}
    </nav>
  );
}
