import type { SignInOptions } from '@quarterdeck/assistant-wire';
import { type ReactNode, useState } from 'react';
import { request } from './api.js';
import { Empty, Problem } from './components.js';
import { useAction, usePolled } from './hooks.js';
import { problemFromAddress, signInAtProvider, signInWithToken } from './session.js';

const readOptions = (signal: AbortSignal): Promise<SignInOptions> => request('/auth/options', { signal });

/** With `hasEnded` the person was at work, and the page is kept behind this form. */
export function SignIn({ hasEnded, onDone }: { hasEnded: boolean; onDone: () => void }): ReactNode {
  const provider = usePolled(readOptions, 60_000).value?.provider;
  const action = useAction(onDone);
  const [token, setToken] = useState('');
  return (
    <form
      className="sign-in"
      onSubmit={(event) => {
        event.preventDefault();
        void action.run(() => signInWithToken(token.trim()));
      }}
    >
      <Empty title={hasEnded ? 'Sign in again' : 'Sign in'}>
        {hasEnded && <p>Your sign-in has ended. What you typed is kept.</p>}
      </Empty>
      {provider && (
        <button
          type="button"
          className="primary"
          disabled={action.isBusy}
          onClick={() => void action.run(() => signInAtProvider(provider.page, hasEnded))}
        >
          Continue with {provider.name}
        </button>
      )}
      <p className="muted">
        {provider ? 'Or enter' : 'Enter'} your token, or open the link that <code>npm start</code> printed.
      </p>
      <input
        type="password"
        aria-label="Token"
        placeholder="Token"
        required
        value={token}
        onChange={({ target }) => setToken(target.value)}
      />
      <button className={provider ? undefined : 'primary'}>Sign in</button>
      <Problem text={action.error?.message ?? (hasEnded ? undefined : problemFromAddress())} />
    </form>
  );
}
