import type { Firing, InboxItem } from '@quarterdeck/assistant-wire';
import { useRead } from '@quarterdeck/boards';
import {
  hasOpenWork,
  hrefOf,
  isUnderWay,
  ORCHESTRATOR,
  type Session,
  stateOf,
  titleOf,
} from '@quarterdeck/boards/model';
import { StateBadge } from '@quarterdeck/boards/sessions';
import type { ReactNode } from 'react';
import { useInbox } from '../data/inbox.js';
import { useRules } from '../data/rules.js';
import { useIsAdmin } from '../data/status.js';

const FIRINGS = 100;

/** Finds the newest firing that gave an item to an agent. */
export function useHandoffs(items: InboxItem[]): (item: InboxItem) => Firing | undefined {
  const { data } = useRules(FIRINGS, { isEnabled: useIsAdmin() && items.length > 0 });
  return ({ server, id, subject }) =>
    data?.firings.find(
      ({ item, session_id }) =>
        item.server === server && item.id === id && session_id && session_id !== subject,
    );
}

interface Props {
  item: InboxItem;
  firing: Firing;
  className?: string;
}

/** Says that a rule has put an agent on an item, and how far that is. */
export function Handoff({ item, firing, className = '' }: Props): ReactNode {
  const { rule, session_id, created_at } = firing;
  const { data: session, isStale } = useRead<Session>(ORCHESTRATOR, 'get_agent_session_status', {
    session_id,
  });
  if (!session || session.status === 'not_existent') return null;
  // An item's id comes back with the next crash, which work that was settled before it says nothing about.
  const isEarlier = item.since !== null && Date.parse(created_at) < Date.parse(item.since);
  if (isEarlier && !isUnderWay(session.status) && !hasOpenWork(session)) return null;
  const parts = stateOf(session) === 'to review' ? [session.session_id, 'changes'] : [session.session_id];
  return (
    <p className={`handoff ${className} ${isStale ? 'stale' : ''}`}>
      <span>
        Rule {rule} started <a href={hrefOf('sessions', parts)}>{titleOf(session)}</a>{' '}
        <StateBadge session={session} />
      </span>
    </p>
  );
}

export function ProcessHandoff({
  server,
  name,
  host,
}: {
  server: string;
  name: string;
  host?: string;
}): ReactNode {
  const items = (useInbox().data?.items ?? []).filter(
    (item) => item.server === server && item.subject === name && item.host === host,
  );
  const firingFor = useHandoffs(items);
  const [item] = items;
  const firing = item && firingFor(item);
  return firing && <Handoff item={item} firing={firing} className="notice" />;
}
