import type { ServiceContext, Settings, SettingSpec } from '@quarterdeck/base';
import { isLoopback, type Network, networkFrom } from '@quarterdeck/http';
import { Auth0Tokens } from './auth0.js';
import type { ConnectionOptions } from './connection.js';
import { type Credentials, fixedToken } from './credentials.js';

export const COORDINATOR_SETTINGS: readonly SettingSpec[] = [
  {
    name: 'AGENT_ORCHESTRATOR_API_URL',
    description: "The coordinator's address, such as http://127.0.0.1:8765.",
  },
  {
    name: 'AGENT_ORCHESTRATOR_TOKEN',
    secret: true,
    description: 'A bearer token for the coordinator. It outranks the Auth0 settings.',
  },
  {
    name: 'AGENT_ORCHESTRATOR_TIMEOUT_SECONDS',
    default: '30',
    description: 'The deadline of one request to the coordinator or to Auth0.',
  },
  { name: 'AUTH0_DOMAIN', description: 'The Auth0 tenant, such as example.eu.auth0.com.' },
  { name: 'AUTH0_AUDIENCE', description: "The identifier of the coordinator's API in Auth0." },
  { name: 'AUTH0_RUNNER_CLIENT_ID', description: 'The id of a machine-to-machine application in Auth0.' },
  { name: 'AUTH0_RUNNER_CLIENT_SECRET', secret: true, description: "That application's secret." },
];

/** How to reach the coordinator at `url`, with the network, deadline and credentials of the settings. */
export function connectionOptions(
  context: Pick<ServiceContext, 'settings' | 'redactor'>,
  url: string | URL,
): ConnectionOptions {
  const { settings } = context;
  const transport = {
    network: networkFrom(settings),
    timeoutMs: settings.number('AGENT_ORCHESTRATOR_TIMEOUT_SECONDS') * 1000,
  };
  return { url, ...transport, credentials: credentialsFrom(context, transport) };
}

function credentialsFrom(
  { settings, redactor }: Pick<ServiceContext, 'settings' | 'redactor'>,
  transport: { network: Network; timeoutMs: number },
): Credentials | undefined {
  const token = settings.get('AGENT_ORCHESTRATOR_TOKEN');
  if (token && !/^[!-~]+$/.test(token))
    throw settings.invalid('AGENT_ORCHESTRATOR_TOKEN', 'the token alone, without spaces');
  if (token) return fixedToken(token);
  // A domain and an audience alone may be meant for another program.
  if (!settings.get('AUTH0_RUNNER_CLIENT_ID') && !settings.get('AUTH0_RUNNER_CLIENT_SECRET'))
    return undefined;
  return new Auth0Tokens({
    url: tenantUrl(settings),
    clientId: settings.require('AUTH0_RUNNER_CLIENT_ID'),
    clientSecret: settings.require('AUTH0_RUNNER_CLIENT_SECRET'),
    audience: settings.require('AUTH0_AUDIENCE'),
    onToken: (fresh) => redactor.addRotating(fresh),
    ...transport,
  });
}

export function tenantUrl(settings: Settings): URL {
  const domain = settings.require('AUTH0_DOMAIN');
  const address = domain.includes('://') ? domain : `https://${domain}`;
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url?.protocol === 'https:' || (url?.protocol === 'http:' && isLoopback(url.hostname))) return url;
  throw settings.invalid('AUTH0_DOMAIN', 'a host name or an https:// address');
}
