import type { Status } from '@quarterdeck/assistant-wire';
import {
  type Answer,
  type Attempt,
  createClient,
  CurrentAccess,
  keepFocus,
  Loading,
  Problem,
  usePolling,
} from '@quarterdeck/boards';
import { QueryClientProvider, useQueryClient } from '@tanstack/react-query';
import { type ReactNode, useCallback, useEffect, useMemo, useState } from 'react';
import { ask, SESSION_KEY, TOKEN_REFUSED } from './api.js';
import { accessOf, CurrentStatus } from './data/status.js';
import { claimDrafts } from './drafts.js';
import { Frame } from './frame/frame.js';
import { signInFromAddress } from './session.js';
import { SignIn } from './sign-in.js';

/** Every reading of the status waits for the sign-in, or it would be refused. */
async function readStatus(attempt: Attempt): Promise<Answer<Status>> {
  await signInFromAddress();
  const data = await ask<Status>(attempt, '/api/status');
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
  const access = useMemo(() => status && accessOf(status), [status]);
  const isSignedOut = error?.status === 401;

  return (
    <>
      {isSignedOut && <SignIn hasEnded={status !== undefined} onDone={reload} />}
      {!status && !isSignedOut && (
        <div className="sign-in">{error ? <Problem text={error.message} retry={reload} /> : <Loading />}</div>
      )}
      {/* It is only hidden while a sign-in has ended, so drafts stay. For another person it begins afresh. */}
      {status && access && (
        <OwnCache key={`${status.user.owner} ${status.user.name}`}>
          <CurrentStatus value={status}>
            <CurrentAccess value={access}>
              <Frame status={status} isHidden={isSignedOut} />
            </CurrentAccess>
          </CurrentStatus>
        </OwnCache>
      )}
    </>
  );
}
