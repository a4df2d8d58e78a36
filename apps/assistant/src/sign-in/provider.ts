// The authorization code flow. Import this on demand, so that openid-client loads only when someone signs in.
import type { SignInAttempt, SignInReturn } from '@quarterdeck/assistant-wire';
import { isSameToken } from '@quarterdeck/auth';
import { AppError, clip, isAppError, messageOf, systemCode } from '@quarterdeck/base';
import { createFetch } from '@quarterdeck/http/fetch';
import * as openid from 'openid-client';
import type { PageClient } from './settings.js';

const TIMEOUT_SECONDS = 5;

const refused = (message: string, hint: string): AppError =>
  new AppError('authentication', message, { hint });

/** Basic is the standard's default, so the body is used only for a provider that takes nothing else. */
function clientAuthentication(secret: string | undefined): openid.ClientAuth {
  if (!secret) return openid.None();
  return (server, ...rest) => {
    const takesBasic = server.token_endpoint_auth_methods_supported?.includes('client_secret_basic') ?? true;
    return (takesBasic ? openid.ClientSecretBasic : openid.ClientSecretPost)(secret)(server, ...rest);
  };
}

function explain(error: unknown, { oauth }: PageClient): AppError {
  if (isAppError(error)) return error;
  const isRefusal =
    error instanceof openid.AuthorizationResponseError || error instanceof openid.ResponseBodyError;
  if (isRefusal && error.error === 'access_denied')
    return refused(
      'Access was refused at the provider, so you are not signed in.',
      'Sign in again and agree, or ask the operator for access.',
    );
  if (isRefusal)
    return refused(
      `The provider refused the sign-in: ${clip([error.error, error.error_description].filter(Boolean).join(', '), 200)}.`,
      'Sign in again. If that fails, the operator should check OAUTH_CLIENT_ID, OAUTH_CLIENT_SECRET and OAUTH_SCOPES.',
    );
  if (error instanceof openid.WWWAuthenticateChallengeError)
    return refused(
      "The provider does not accept the page's credentials.",
      'The operator should check OAUTH_CLIENT_ID and OAUTH_CLIENT_SECRET.',
    );
  const cause = systemCode(error) ?? clip(messageOf(error), 200);
  return new AppError('unavailable', `The provider at ${oauth.issuer} cannot be used (${cause}).`, {
    hint: 'Try again shortly, or sign in with a token. `quarterdeck-assistant doctor` checks the provider.',
  });
}

/** Asks the provider to describe itself each time, so that no browser is sent to one that is down. */
async function withProvider<T>(
  client: PageClient,
  work: (configuration: openid.Configuration) => T | Promise<T>,
): Promise<T> {
  const issuer = new URL(client.oauth.issuer);
  const { fetch, close } = createFetch(issuer, client.oauth.network);
  const discover = (algorithm: 'oidc' | 'oauth2'): Promise<openid.Configuration> =>
    openid.discovery(issuer, client.id, undefined, clientAuthentication(client.secret), {
      algorithm,
      timeout: TIMEOUT_SECONDS,
      [openid.customFetch]: fetch,
      // OAUTH_ISSUER takes http:// on loopback only.
      execute: issuer.protocol === 'http:' ? [openid.allowInsecureRequests] : [],
    });
  try {
    return await work(
      await discover('oidc').catch((error: unknown) => {
        // A provider that knows OAuth alone answers, but not with that document.
        if (error instanceof openid.ClientError && error.code !== 'OAUTH_TIMEOUT') return discover('oauth2');
        throw error;
      }),
    );
  } catch (error) {
    throw explain(error, client);
  } finally {
    await close();
  }
}

/** The browser keeps the state and the verifier, so only it can finish. `asksWho` has the provider ask for a login. */
export function beginSignIn(client: PageClient, asksWho = false): Promise<SignInAttempt> {
  return withProvider(client, async (configuration) => {
    const state = openid.randomState();
    const code_verifier = openid.randomPKCECodeVerifier();
    const { href } = openid.buildAuthorizationUrl(configuration, {
      redirect_uri: client.redirectUri,
      resource: client.oauth.audiences[0]!,
      scope: client.scope,
      state,
      code_challenge: await openid.calculatePKCECodeChallenge(code_verifier),
      code_challenge_method: 'S256',
      ...(asksWho && { prompt: 'login' }),
    });
    return { url: href, state, code_verifier };
  });
}

/** Trades the provider's code for its access token. */
export async function finishSignIn(
  client: PageClient,
  { query, state, code_verifier }: SignInReturn,
): Promise<string> {
  const callback = new URL(client.redirectUri);
  callback.search = query;
  if (!isSameToken(callback.searchParams.get('state') ?? '', state))
    throw refused('This sign-in was not begun in this browser tab.', 'Sign in again.');
  const { access_token } = await withProvider(client, (configuration) =>
    openid.authorizationCodeGrant(
      configuration,
      callback,
      { expectedState: state, pkceCodeVerifier: code_verifier },
      { resource: client.oauth.audiences[0]! },
    ),
  );
  return access_token;
}
