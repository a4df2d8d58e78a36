import { type Check, messageOf, type Settings, toAppError } from '@quarterdeck/base';
import { SETTINGS } from '../settings.js';
import { assistantOAuth, pageClientFrom } from './settings.js';

const name = 'sign-in';

/** The doctor's check of OAuth. There is none where nothing of it is set. */
export async function signInChecks(settings: Settings): Promise<Check[]> {
  const oauth = assistantOAuth(settings);
  if (!oauth) {
    if (!settings.get(SETTINGS.oauthClientId)) return [];
    const detail = 'OAUTH_CLIENT_ID is set without OAUTH_ISSUER, so the page offers no provider.';
    return [{ name, status: 'warning', detail, repair: 'Set OAUTH_ISSUER and MCP_PUBLIC_URL.' }];
  }
  const client = pageClientFrom(settings, oauth);
  try {
    await (await import('@quarterdeck/auth/jwt')).findKeys(oauth.issuer, oauth.network);
    if (client) await (await import('./provider.js')).beginSignIn(client);
  } catch (error) {
    const detail = toAppError(error)?.message ?? messageOf(error);
    return [{ name, status: 'error', detail, repair: 'Check OAUTH_ISSUER and the network.' }];
  }
  const accepts = `${oauth.issuer} answers, and its tokens must have the audience ${oauth.audiences[0]}.`;
  if (!client) {
    const detail = `${accepts} The page has no button for it.`;
    return [{ name, status: 'warning', detail, repair: 'Register the page there, and set OAUTH_CLIENT_ID.' }];
  }
  if (oauth.resource.pathname !== '/') {
    const detail = `The page works only at the root of a host, and its public address is ${client.redirectUri}.`;
    const repair = 'Give it a host of its own in MCP_PUBLIC_URL, such as https://{server}.example.com.';
    return [{ name, status: 'warning', detail, repair }];
  }
  const detail = `${accepts} The client ${client.id} needs the redirect address ${client.redirectUri} there; it is not tried here.`;
  return [{ name, status: 'ok', detail }];
}
