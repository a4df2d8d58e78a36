// How a browser gets its bearer token: from the printed link, from a token that is typed in, or from the provider.
import type { SignInAttempt } from '@quarterdeck/assistant-wire';
import { ApiError, toError } from '@quarterdeck/boards/model';
import { request, SESSION_KEY } from './api.js';
import { forgetDrafts } from './drafts.js';

const ATTEMPT_KEY = 'quarterdeck.sign-in';
const SIGNED_OUT_KEY = 'quarterdeck.signed-out';
const OUTDATED_LINK =
  'This link is outdated or incomplete. Each start prints a new one: open the newest, or enter a token.';

/** Kept for this tab alone while it is at the provider, so that no other browser can finish its sign-in. */
interface Attempt extends Omit<SignInAttempt, 'url'> {
  /** The query and fragment that the page had, which name the open thread and view. */
  place: string;
  /** The window was opened for the sign-in, and closes after it. */
  isPopup: boolean;
}

export const hasSession = (): boolean => localStorage.getItem(SESSION_KEY) !== null;

async function obtainToken(path: string, body: object): Promise<void> {
  localStorage.setItem(SESSION_KEY, (await request<{ token: string }>(path, { body })).token);
  localStorage.removeItem(SIGNED_OUT_KEY);
}

export const signInWithToken = (code: string): Promise<void> => obtainToken('/auth/session', { code });

/** The page loads anew, so that nothing of this person stays in it. */
export function signOut(): void {
  localStorage.removeItem(SESSION_KEY);
  forgetDrafts();
  localStorage.setItem(SIGNED_OUT_KEY, 'true');
  location.replace(location.pathname);
}

async function goToProvider(isPopup: boolean): Promise<void> {
  // The provider may still know the person who signed out, and would let the next one in as them.
  const body = { ask_who: localStorage.getItem(SIGNED_OUT_KEY) !== null };
  const { url, ...secrets } = await request<SignInAttempt>('/auth/oauth/begin', { body });
  const attempt: Attempt = { ...secrets, place: location.search + location.hash, isPopup };
  sessionStorage.setItem(ATTEMPT_KEY, JSON.stringify(attempt));
  location.assign(url);
}

/** `page` is the public address, to which the provider returns. With `keepsPage` another window makes the trip. */
export async function signInAtProvider(page: string, keepsPage: boolean): Promise<void> {
  if (new URL(page).origin !== location.origin) return location.assign(`${page}#sign-in`);
  if (!keepsPage) return goToProvider(false);
  if (!window.open(`${page}#sign-in=popup`, '_blank', 'popup,width=520,height=680'))
    throw new ApiError('The browser blocked the sign-in window. Allow pop-ups for this page, and try again.');
}

async function returnFromProvider(query: string): Promise<void> {
  const attempt = JSON.parse(sessionStorage.getItem(ATTEMPT_KEY) ?? 'null') as Attempt | null;
  sessionStorage.removeItem(ATTEMPT_KEY);
  history.replaceState(null, '', location.pathname + (attempt?.place ?? ''));
  if (!attempt) throw new ApiError('This sign-in was not begun in this browser tab. Sign in again.');
  await obtainToken('/auth/oauth/finish', {
    query,
    state: attempt.state,
    code_verifier: attempt.code_verifier,
  });
  if (attempt.isPopup) window.close();
}

/** A code is taken out of the address at once, so that it reaches no bookmark. */
function followAddress(): Promise<void> | undefined {
  const query = new URLSearchParams(location.search);
  if (query.has('state') && (query.has('code') || query.has('error')))
    return returnFromProvider(location.search);
  if (location.hash.startsWith('#/')) return undefined;
  const fragment = new URLSearchParams(location.hash.slice(1));
  const code = fragment.get('code');
  if (!code && !fragment.has('sign-in')) return undefined;
  history.replaceState(null, '', location.pathname + location.search);
  if (!code) return goToProvider(fragment.get('sign-in') === 'popup');
  return obtainToken('/auth/session', { code, from_link: true }).catch((error: unknown) => {
    throw toError(error).status === 401 ? new ApiError(OUTDATED_LINK) : error;
  });
}

let arrival: Promise<void> | undefined;
let problem: string | undefined;

/**
 * Does the step of a sign-in that the address asks for. It never rejects, since an old link does no harm to
 * a browser that is signed in already.
 */
export async function signInFromAddress(): Promise<void> {
  arrival = followAddress()?.catch((error: unknown) => void (problem = toError(error).message)) ?? arrival;
  await arrival;
}

/** Why that step failed, if it did. */
export const problemFromAddress = (): string | undefined => problem;
