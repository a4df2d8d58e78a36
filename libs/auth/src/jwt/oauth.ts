import { isRecord, messageOf } from '@quarterdeck/base';
import type { Network } from '@quarterdeck/http';
import { invalidToken } from '../errors.js';
import { isSecureAddress, type OAuth } from '../oauth.js';
import type { Principal } from '../principal.js';
import { fetchJson, signingKeys } from './keys.js';
import { claimsReader, expiryOf, scopesIn } from './verify.js';

const withoutSlash = (address: string): string => address.replace(/\/$/, '');

/** Where a provider may describe itself, in the order that MCP clients try. */
function metadataAddresses(issuer: string): URL[] {
  const { origin, pathname } = new URL(issuer);
  const path = withoutSlash(pathname);
  const paths = [
    `/.well-known/oauth-authorization-server${path}`,
    `/.well-known/openid-configuration${path}`,
    `${path}/.well-known/openid-configuration`,
  ];
  return [...new Set(paths)].map((each) => new URL(origin + each));
}

/** The address of the provider's keys. It throws the reason if the provider does not give one. */
export async function findKeys(issuer: string, network: Network): Promise<URL> {
  let problem = '';
  for (const address of metadataAddresses(issuer)) {
    const metadata = await fetchJson(address, network).catch(
      (error: unknown) => void (problem = messageOf(error)),
    );
    if (metadata === undefined) problem ||= `${address.href} is not JSON.`;
    if (!isRecord(metadata)) continue;
    const { issuer: named, jwks_uri: keys } = metadata;
    if (typeof named !== 'string' || withoutSlash(named) !== withoutSlash(issuer))
      throw new Error(`${address.href} names another issuer, ${JSON.stringify(named)}.`);
    if (typeof keys === 'string' && isSecureAddress(keys)) return new URL(keys);
    problem = `${address.href} has no https:// jwks_uri.`;
  }
  throw new Error(problem);
}

/** Checks access tokens that the provider made for this server. Each subject is an owner. */
export function oauthVerifier({ issuer, audiences, network }: OAuth): (token: string) => Promise<Principal> {
  const fetchKeys = async (): Promise<unknown> => fetchJson(await findKeys(issuer, network), network);
  const hint = `Ask ${issuer} for a JWT access token with the resource ${audiences[0]}.`;
  const claimsOf = claimsReader(
    signingKeys(new URL(issuer), fetchKeys, 'Check OAUTH_ISSUER and the network.'),
    { issuer: [withoutSlash(issuer), `${withoutSlash(issuer)}/`], audience: audiences },
    hint,
  );
  return async (token) => {
    const claims = await claimsOf(token);
    if (typeof claims.sub !== 'string' || !/^[^\p{Cc}\p{Cs}]{1,255}$/u.test(claims.sub))
      throw invalidToken('This token names no subject.', hint);
    const name = `oauth:${claims.sub}`;
    return { name, owner: name, scopes: scopesIn(claims), expiresAt: expiryOf(claims), isOAuth: true };
  };
}
