import { type OAuth, oauthFrom, type Scope, scopeNameOf } from '@quarterdeck/auth';
import type { Settings } from '@quarterdeck/base';
import { KNOWN_SERVERS } from '../servers/known-servers.js';
import { SETTINGS } from '../settings.js';

/**
 * A provider grants only what was asked for, so this names every scope that a person might have.
 * It leaves out `admin`, since some providers grant whatever is asked.
 */
const SCOPES = ['', ...KNOWN_SERVERS.map((server) => `${scopeNameOf(server)}:`)].flatMap((prefix) => [
  `${prefix}read` as Scope,
  `${prefix}write` as Scope,
]);

/** The page as a client of the OAuth provider. */
export interface PageClient {
  oauth: OAuth;
  id: string;
  secret: string | undefined;
  scope: string;
  /** The page's public address, to which the provider sends a browser back. */
  redirectUri: string;
}

/** Undefined where OAuth is off. */
export const assistantOAuth = (settings: Settings): OAuth | undefined =>
  oauthFrom(settings, { name: 'assistant', path: '', scopes: SCOPES });

/** Undefined where the page offers no sign-in through the provider. */
export function pageClientFrom(settings: Settings, oauth: OAuth | undefined): PageClient | undefined {
  const id = settings.get(SETTINGS.oauthClientId);
  if (!oauth || !id) return undefined;
  return {
    oauth,
    id,
    secret: settings.get(SETTINGS.oauthClientSecret),
    scope: settings.get(SETTINGS.oauthScopes)?.replace(/[\s,]+/g, ' ') ?? SCOPES.join(' '),
    redirectUri: oauth.resource.href.replace(/\/?$/, '/'),
  };
}
