import type { Backend, Settings, SettingSpec } from '@quarterdeck/mcp-core';
import {
  type Endpoint,
  endpointFromConfig,
  findConfig,
  parseAddress,
  systemConfigPaths,
} from '@quarterdeck/supervisord-client';

const DEFAULT_URL = 'http://localhost:9001/RPC2';

export const SETTINGS: readonly SettingSpec[] = [
  {
    name: 'SUPERVISORD_URL',
    flag: '--server-url <url>',
    description: `The daemon: http://, https:// or unix://. By default what supervisord.conf says, else ${DEFAULT_URL}.`,
  },
  { name: 'SUPERVISORD_USERNAME', description: 'The user name for Basic authentication.' },
  { name: 'SUPERVISORD_PASSWORD', secret: true, description: 'The plain password for Basic authentication.' },
  {
    name: 'SUPERVISORD_CONFIG',
    flag: '-c, --config <file>',
    description: "The supervisord.conf that gives the address and credentials. By default the system's.",
  },
  {
    name: 'SUPERVISORD_TIMEOUT_SECONDS',
    default: '10',
    description: 'The deadline of one request to the daemon.',
  },
];

export interface Location {
  endpoint: Endpoint;
  origin: Backend['origin'];
  /** The setting or file that gave the address. */
  source: string;
}

export function locateDaemon(settings: Settings, systemConfigs?: string[]): Location {
  const { endpoint, ...rest } = locateAddress(settings, systemConfigs);
  const username = settings.get('SUPERVISORD_USERNAME') ?? endpoint.username;
  const password = settings.get('SUPERVISORD_PASSWORD') ?? endpoint.password;
  return { ...rest, endpoint: { ...endpoint, username, password } };
}

function locateAddress(settings: Settings, systemConfigs?: string[]): Location {
  const url = settings.get('SUPERVISORD_URL');
  const named = settings.path('SUPERVISORD_CONFIG');
  // A flag outranks the environment also when the two are different settings.
  const isOverridden =
    settings.originOf('SUPERVISORD_CONFIG') === 'flag' && settings.originOf('SUPERVISORD_URL') !== 'flag';
  if (url && !isOverridden) {
    const endpoint = parseAddress(url);
    if (!endpoint)
      throw settings.invalid('SUPERVISORD_URL', 'an address that starts with http://, https:// or unix://');
    // A file's password goes only to the address that the file gives.
    const described = named ? endpointFromConfig(named, settings.env) : undefined;
    const isSameDaemon = described?.address === endpoint.address && !endpoint.username;
    return { endpoint: isSameDaemon ? described : endpoint, origin: 'configured', source: 'SUPERVISORD_URL' };
  }
  const file = named ?? findConfig(systemConfigs ?? systemConfigPaths(settings.env));
  const endpoint = file && endpointFromConfig(file, settings.env);
  if (endpoint) return { endpoint, origin: named ? 'configured' : 'found', source: file };
  if (named) {
    throw settings.invalid(
      'SUPERVISORD_CONFIG',
      'a file with a serverurl, a [unix_http_server] or an [inet_http_server]',
    );
  }
  return { endpoint: parseAddress(DEFAULT_URL)!, origin: 'default', source: 'the default' };
}
