import type { Status } from '@quarterdeck/assistant-wire';
import { QueryClientProvider, useQueryClient } from '@tanstack/react-query';
import { type ReactNode, useCallback, useEffect, useState } from 'react';
import { SESSION_KEY, TOKEN_REFUSED } from './api.js';
import { Loading, Problem } from './components.js';
import { createClient } from './data/client.js';
import { type Answer, type Attempt, usePolling } from './data/polling.js';
import { CurrentStatus } from './data/status.js';
import { keepFocus } from './frame/focus.js';
import { Frame } from './frame/frame.js';
import { signInFromAddress } from './session.js';
import { SignIn } from './sign-in.js';
import { claimDrafts } from './ui/draft.js';

/** Every reading of the status waits for the sign-in, or it would be refused. */
async function readStatus({ ask }: Attempt): Promise<Answer<Status>> {
  await signInFromAddress();
  const data = await ask<Status>('/api/status');
  claimDrafts(data.user.owner);
  const isIn = (wanted: string): boolean => data.servers.some(({ state }) => state === wanted);
  const refreshInMs = isIn('connecting') ? 500 : isIn('unavailable') ? 2000 : 10_000;
  return { data, readAt: Date.now(), refreshInMs };
}

/** Each person has a cache of their own, so that nothing of the one before shows. */
function OwnCache({ children }: { children: ReactNode }): ReactNode {
  const [client] = useState(createClient);
  return <QueryClientProvider client={client}>{children}</QueryClientProvider>;
}

export function App(): ReactNode {
  const { data: status, error } = usePolling(['status'], readStatus);
  const client = useQueryClient();
  const reload = useCallback(
    () => void client.cancelQueries().then(() => client.invalidateQueries()),
    [client],
  );
  useEffect(keepFocus, []);
  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    addEventListener(TOKEN_REFUSED, reload, { signal });
    // `storage` tells of a sign-in or sign-out in another window.
    addEventListener('storage', ({ key }) => (key ?? SESSION_KEY) === SESSION_KEY && reload(), { signal });
    addEventListener('hashchange', () => location.hash.startsWith('#/') || reload(), { signal });
    return () => controller.abort();
  }, [reload]);
  const isSignedOut = error?.status === 401;

  return (
    <>
      {isSignedOut && <SignIn hasEnded={status !== undefined} onDone={reload} />}
      {!status && !isSignedOut && (
        <div className="sign-in">{error ? <Problem text={error.message} retry={reload} /> : <Loading />}</div>
      )}
      {/* It is only hidden while a sign-in has ended, so drafts stay. For another person it begins afresh. */}
      {status && (
        <OwnCache key={`${status.user.owner} ${status.user.name}`}>
          <CurrentStatus value={status}>
            <Frame status={status} isHidden={isSignedOut} />
          </CurrentStatus>
        </OwnCache>
      )}
    </>
  );
}
