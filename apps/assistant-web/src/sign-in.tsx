import type { SignInOptions } from '@quarterdeck/assistant-wire';
import { Empty, Problem } from '@quarterdeck/boards';
import { useMutation, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { request } from './api.js';
import { problemFromAddress, signInAtProvider, signInWithToken } from './session.js';
import wheel from './wheel.svg';

const readOptions = (): Promise<SignInOptions> => request('/auth/options');

/** With `hasEnded` the person was at work, and the page is kept behind this form. */
export function SignIn({ hasEnded, onDone }: { hasEnded: boolean; onDone: () => void }): ReactNode {
  const provider = useQuery({ queryKey: ['sign-in'], queryFn: readOptions }).data?.provider;
  const action = useMutation({ mutationFn: (signIn: () => Promise<void>) => signIn(), onSettled: onDone });
  const [token, setToken] = useState('');
  return (
    <form
      className="sign-in"
      onSubmit={(event) => {
        event.preventDefault();
        action.mutate(() => signInWithToken(token.trim()));
      }}
    >
      <img src={wheel} alt="Quarterdeck" width="40" height="40" />
      <Empty title={hasEnded ? 'Sign in again' : 'Sign in'}>
        {hasEnded && <p>Your sign-in has ended. What you typed is kept.</p>}
      </Empty>
      {provider && (
        <button
          type="button"
          className="primary"
          disabled={action.isPending}
          onClick={() => action.mutate(() => signInAtProvider(provider.page, hasEnded))}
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
