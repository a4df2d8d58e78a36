import { createRemoteJWKSet, jwtVerify } from 'jose';
import * as openid from 'openid-client';
import { expect, onTestFinished, test } from 'vitest';
import { startOAuthProvider } from './oauth-provider.js';

test('the provider grants a person what they may have, and mints tokens with the same key', async () => {
  const [redirect_uri, resource] = ['http://127.0.0.1:1/', 'https://todo.example.com/mcp'];
  const provider = await startOAuthProvider({
    clients: [{ client_id: 'page', redirect_uris: [redirect_uri], token_endpoint_auth_method: 'none' }],
  });
  onTestFinished(provider.close);
  const client = await openid.discovery(new URL(provider.issuer), 'page', undefined, openid.None(), {
    execute: [openid.allowInsecureRequests],
  });
  const pkceCodeVerifier = openid.randomPKCECodeVerifier();
  const address = openid.buildAuthorizationUrl(client, {
    redirect_uri,
    resource,
    scope: 'todo:read admin',
    code_challenge: await openid.calculatePKCECodeChallenge(pkceCodeVerifier),
    code_challenge_method: 'S256',
  });
  const callback = await provider.signIn(address, 'alice');
  const { access_token } = await openid.authorizationCodeGrant(client, callback, { pkceCodeVerifier });

  const keys = createRemoteJWKSet(new URL(client.serverMetadata().jwks_uri));
  const claimsOf = async (token) => (await jwtVerify(token, keys, { issuer: provider.issuer })).payload;
  expect(await claimsOf(access_token)).toMatchObject({ sub: 'alice', aud: resource, scope: 'todo:read' });
  expect(await claimsOf(await provider.mint({ sub: 'bob' }))).toMatchObject({ sub: 'bob' });
});
