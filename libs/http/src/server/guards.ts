import { isIP } from 'node:net';
import { AppError, setting } from '@quarterdeck/base';
import { isLoopback } from '../client/network.js';

export const ALLOWED_HOSTS_SETTING = setting.list({
  name: 'MCP_ALLOWED_HOSTS',
  description: 'Host names to answer to besides loopback, separated by commas.',
});

export interface HostRules {
  /** The address that the server binds. */
  host: string;
  allowedHosts: string[];
}

export function bearerToken(authorization: string | undefined): string | undefined {
  return /^Bearer +(\S.*)$/i.exec(authorization ?? '')?.[1];
}

function hostnameOf(address: string): string {
  const url = address.includes('://') ? address : `http://${address}`;
  return URL.canParse(url) ? new URL(url).hostname.replace(/^\[|\]$/g, '') : '';
}

/** Refuses a request that was sent to a foreign name (DNS rebinding) or from a foreign page. */
export function checkHostAndOrigin(
  { host, origin }: { host?: string; origin?: string },
  rules: HostRules,
): void {
  const known = [rules.host, ...rules.allowedHosts].map(hostnameOf).filter(Boolean);
  const isKnown = (name: string): boolean => isLoopback(name) || known.includes(name);
  const name = hostnameOf(host ?? '');
  // Rebinding needs a name, so a server that faces the network may be called by any of its addresses.
  const isOwnAddress = !isLoopback(rules.host) && isIP(name) !== 0;
  if (!isKnown(name) && !isOwnAddress)
    throw new AppError('forbidden', 'This Host is not allowed.', { hint: 'Add it to MCP_ALLOWED_HOSTS.' });
  if (origin === undefined || isKnown(hostnameOf(origin)) || hostnameOf(origin) === name) return;
  throw new AppError('forbidden', 'This Origin is not allowed.', {
    hint: 'Add its host to MCP_ALLOWED_HOSTS.',
  });
}
