import type { Status } from '@quarterdeck/assistant-wire';
import { type ReactNode, useCallback, useEffect, useState } from 'react';
import { request, signIn } from './api.js';
import { Boards, type View, VIEWS } from './boards/boards.js';
import { Chat } from './chat/chat.js';
import { useAction, usePolled } from './hooks.js';
import { Empty, Loading, Problem } from './components.js';
import wheel from './wheel.svg';

const THEME_KEY = 'quarterdeck.theme';

/** Every reading of the status waits for the sign-in, or it would be refused. */
let signingIn: Promise<void> | undefined;

/** The link's code is taken out of the address at once, so that it reaches no bookmark. */
async function readStatus(signal: AbortSignal): Promise<Status> {
  const code = new URLSearchParams(location.hash.slice(1)).get('code');
  if (code) {
    history.replaceState(null, '', location.pathname + location.search);
    // An old link does no harm to a browser that is signed in already.
    signingIn = signIn(code).catch(() => undefined);
  }
  await signingIn;
  return request<Status>('/api/status', { signal });
}

function SignIn({ onDone }: { onDone: () => void }): ReactNode {
  const action = useAction(onDone);
  const [token, setToken] = useState('');
  return (
    <form
      className="sign-in"
      onSubmit={(event) => {
        event.preventDefault();
        void action.run(() => signIn(token.trim()));
      }}
    >
      <Empty title="Sign in">
        <p>
          Open the link that <code>npm start</code> printed, or enter the token from Quarterdeck's home
          folder.
        </p>
      </Empty>
      <input
        type="password"
        aria-label="Token"
        placeholder="Token"
        required
        value={token}
        onChange={({ target }) => setToken(target.value)}
      />
      <button className="primary">Sign in</button>
      <Problem text={action.error?.message} />
    </form>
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
  const [board, setBoard] = useState<View>('Todos');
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
    addEventListener('hashchange', reload);
    return () => removeEventListener('hashchange', reload);
  }, [reload]);
  const isSignedOut = error?.status === 401;

  return (
    <>
      <header className="top">
        <img src={wheel} alt="" width="24" height="24" />
        <h1>Quarterdeck</h1>
        <a href="/docs">API</a>
        <ThemeSwitch />
      </header>
      {isSignedOut ? <SignIn onDone={reload} /> : <Problem text={error?.message} retry={reload} />}
      {!status && !error && <Loading />}
      {status && !isSignedOut && (
        <main className={isChatShown ? 'shows-chat' : 'shows-board'}>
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
            {VIEWS.map((view) => (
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
          <Boards view={board} servers={status.servers} changes={changes} />
        </main>
      )}
    </>
  );
}
