import { TENANT_SETTINGS } from '@quarterdeck/auth';
import { type ServiceContext, setting, type SettingSpec } from '@quarterdeck/base';
import { COORDINATOR_TOKEN_SETTING } from '@quarterdeck/coordinator-protocol';
import { type Network, networkFrom } from '@quarterdeck/http';
import { Auth0Tokens } from './auth0.js';
import type { ConnectionOptions } from './connection.js';
import { type Credentials, fixedToken } from './credentials.js';

export const CLIENT_SETTINGS = {
  /** Coordinators that share a database may be listed together, separated by commas. */
  urls: setting.custom(
    {
      name: 'AGENT_ORCHESTRATOR_API_URL',
      description: "The coordinator's address, such as http://127.0.0.1:8765.",
    },
    (text, { invalid }) =>
      text.split(/\s*,\s*(?=https?:\/\/)/i).map((address) => {
        if (/^https?:\/\//i.test(address) && URL.canParse(address)) return new URL(address);
        throw invalid('an address that starts with http:// or https://');
      }),
  ),
  token: COORDINATOR_TOKEN_SETTING,
  timeoutMs: setting.seconds({
    name: 'AGENT_ORCHESTRATOR_TIMEOUT_SECONDS',
    default: '30',
    description: 'The deadline of one request to the coordinator or to Auth0.',
  }),
  tenantUrl: TENANT_SETTINGS.url,
  audience: TENANT_SETTINGS.audience,
  clientId: setting.text({
    name: 'AUTH0_RUNNER_CLIENT_ID',
    description: 'The id of a machine-to-machine application in Auth0.',
  }),
  clientSecret: setting.text({
    name: 'AUTH0_RUNNER_CLIENT_SECRET',
    secret: true,
    description: "That application's secret.",
  }),
};

export const COORDINATOR_SETTINGS: readonly SettingSpec[] = Object.values(CLIENT_SETTINGS);

/** How to reach the coordinator at `url`, with the network, deadline and credentials of the settings. */
export function connectionOptions(
  context: Pick<ServiceContext, 'settings' | 'redactor'>,
  url: string | URL,
): ConnectionOptions {
  const { settings } = context;
  const transport = {
    network: networkFrom(settings),
    timeoutMs: settings.get(CLIENT_SETTINGS.timeoutMs),
  };
  return { url, ...transport, credentials: credentialsFrom(context, transport) };
}

function credentialsFrom(
  { settings, redactor }: Pick<ServiceContext, 'settings' | 'redactor'>,
  transport: { network: Network; timeoutMs: number },
): Credentials | undefined {
  const token = settings.get(CLIENT_SETTINGS.token);
  if (token && !/^[!-~]+$/.test(token))
    throw settings.invalid(CLIENT_SETTINGS.token, 'the token alone, without spaces');
  if (token) return fixedToken(token);
  // A domain and an audience alone may be meant for another program.
  if (!settings.get(CLIENT_SETTINGS.clientId) && !settings.get(CLIENT_SETTINGS.clientSecret))
    return undefined;
  return new Auth0Tokens({
    url: settings.require(CLIENT_SETTINGS.tenantUrl),
    clientId: settings.require(CLIENT_SETTINGS.clientId),
    clientSecret: settings.require(CLIENT_SETTINGS.clientSecret),
    audience: settings.require(CLIENT_SETTINGS.audience),
    onToken: (fresh) => redactor.addRotating(fresh),
    ...transport,
  });
}
