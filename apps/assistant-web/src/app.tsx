import type { Status } from '@quarterdeck/assistant-wire';
import { type ReactNode, useCallback, useEffect, useState } from 'react';
import { request, TOKEN_REFUSED } from './api.js';
import { Boards, type View, viewsFor } from './boards/boards.js';
import { Chat } from './chat/chat.js';
import { usePolled } from './hooks.js';
import { Loading, Problem } from './components.js';
import { hasSession, signInFromAddress, signOut } from './session.js';
import { SignIn } from './sign-in.js';
import wheel from './wheel.svg';

const THEME_KEY = 'quarterdeck.theme';

/** Every reading of the status waits for the sign-in, or it would be refused. */
async function readStatus(signal: AbortSignal): Promise<Status> {
  await signInFromAddress();
  return request<Status>('/api/status', { signal });
}

function Account({ user }: { user: Status['user'] | undefined }): ReactNode {
  return (
    <div className="account">
      {user && (
        <span title={`Scopes: ${user.scopes.join(', ')}`}>
          {user.name === 'browser' ? user.owner : user.name}
        </span>
      )}
      <button className="quiet" onClick={signOut}>
        Sign out
      </button>
    </div>
  );
}

function ThemeSwitch(): ReactNode {
  const [theme, setTheme] = useState(localStorage.getItem(THEME_KEY) ?? 'system');
  useEffect(() => {
    document.documentElement.dataset.theme = theme;
    localStorage.setItem(THEME_KEY, theme);
  }, [theme]);
  return (
    <select aria-label="Theme" value={theme} onChange={({ target }) => setTheme(target.value)}>
      <option value="system">System theme</option>
      <option value="light">Light</option>
      <option value="dark">Dark</option>
    </select>
  );
}

export function App(): ReactNode {
  const [isConnecting, setConnecting] = useState(false);
  const { value: status, error, reload } = usePolled(readStatus, isConnecting ? 500 : 10_000);
  const [chosen, setBoard] = useState<View>();
  const views = viewsFor(status?.servers ?? []);
  const board = views.find((view) => view === chosen) ?? views[0];
  // A phone shows the chat or a board; a wider screen shows both.
  const [isChatShown, setChatShown] = useState(true);
  const [isWaiting, setWaiting] = useState(false);
  const [changes, setChanges] = useState(0);
  const onChange = useCallback(() => setChanges((count) => count + 1), []);
  useEffect(
    () => setConnecting(status?.servers.some(({ state }) => state === 'connecting') ?? false),
    [status],
  );
  useEffect(() => {
    // `storage` tells of a sign-in or sign-out in another window.
    const events = ['hashchange', 'storage', TOKEN_REFUSED];
    events.forEach((name) => addEventListener(name, reload));
    return () => events.forEach((name) => removeEventListener(name, reload));
  }, [reload]);
  const isSignedOut = error?.status === 401;
  // The boards were refused meanwhile, so they read again.
  useEffect(() => (isSignedOut ? onChange : undefined), [isSignedOut, onChange]);

  return (
    <>
      <header className="top">
        <img src={wheel} alt="" width="24" height="24" />
        <h1>Quarterdeck</h1>
        <a href="/docs">API</a>
        <ThemeSwitch />
        {hasSession() && !isSignedOut && <Account user={status?.user} />}
      </header>
      {isSignedOut ? (
        <SignIn hasEnded={status !== undefined} onDone={reload} />
      ) : (
        <Problem text={error?.message} retry={reload} />
      )}
      {!status && !error && <Loading />}
      {/* It is only hidden while a sign-in has ended, so drafts stay. For another person it begins afresh. */}
      {status && (
        <main
          key={`${status.user.owner} ${status.user.name}`}
          hidden={isSignedOut}
          className={isChatShown ? 'shows-chat' : 'shows-board'}
        >
          <Chat status={status} onChange={onChange} onWaiting={setWaiting} />
          <nav aria-label="Views">
            <button
              className={isWaiting ? 'chat-tab waits' : 'chat-tab'}
              aria-label={isWaiting ? 'Chat: an approval waits' : undefined}
              aria-pressed={isChatShown}
              onClick={() => setChatShown(true)}
            >
              Chat
            </button>
            {views.map((view) => (
              <button
                key={view}
                aria-pressed={view === board}
                onClick={() => {
                  setBoard(view);
                  setChatShown(false);
                }}
              >
                {view}
              </button>
            ))}
          </nav>
          {board && <Boards view={board} servers={status.servers} changes={changes} />}
        </main>
      )}
    </>
  );
}
