import { hrefOf } from '@quarterdeck/boards/model';
import { type ReactNode, use } from 'react';
import { useWaitingThreads } from '../chat/use-waiting-threads.js';
import { useRules } from '../data/rules.js';
import { CurrentStatus, useIsAdmin } from '../data/status.js';

/** What needs a person in the assistant itself, which is no server and so gives no items. */
export function Elsewhere(): ReactNode {
  const threads = useWaitingThreads(use(CurrentStatus)!.user, undefined);
  const { data: rules } = useRules(0, { isEnabled: useIsAdmin() });
  return (
    <>
      {rules?.problem && (
        <p className="notice">
          <span>
            No rule is in force. <a href={hrefOf('rules')}>See why</a>
          </span>
        </p>
      )}
      {threads.map(({ id, title }) => (
        <p key={id} className="notice">
          <span>
            An approval waits in the chat{' '}
            <a href={`?thread=${encodeURIComponent(id)}${hrefOf('chat')}`}>{title}</a>
          </span>
        </p>
      ))}
    </>
  );
}
