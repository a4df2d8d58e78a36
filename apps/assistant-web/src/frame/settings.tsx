import type { Status } from '@quarterdeck/assistant-wire';
import { createStore, useStore } from '@quarterdeck/boards';
import type { ReactNode } from 'react';
import { hasSession, signOut } from '../session.js';

const THEME_KEY = 'quarterdeck.theme';
const theme = createStore(localStorage.getItem(THEME_KEY) ?? 'system');
document.documentElement.dataset.theme = theme.get();

function setTheme(name: string): void {
  document.documentElement.dataset.theme = name;
  localStorage.setItem(THEME_KEY, name);
  theme.set(name);
}

export function Settings({ user, onHelp }: { user: Status['user']; onHelp: () => void }): ReactNode {
  return (
    <div className="settings">
      <select aria-label="Theme" value={useStore(theme)} onChange={({ target }) => setTheme(target.value)}>
        <option value="system">System theme</option>
        <option value="light">Light</option>
        <option value="dark">Dark</option>
      </select>
      <div className="line">
        <button className="quiet small" onClick={onHelp}>
          Keys <kbd>?</kbd>
        </button>
        <a className="button quiet small" href="/docs">
          API
        </a>
      </div>
      {hasSession() && (
        <div className="account">
          <span title={`Scopes: ${user.scopes.join(', ')}`}>
            {user.name === 'browser' ? user.owner : user.name}
          </span>
          <button className="quiet small" onClick={signOut}>
            Sign out
          </button>
        </div>
      )}
    </div>
  );
}
