import { AppError, type Backend, type Settings, type SettingSpec } from '@quarterdeck/base';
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
    name: 'SUPERVISORD_HOSTS',
    description: 'Several daemons, as `name=url,name=url`. A URL may hold its own `user:password@`.',
  },
  {
    name: 'SUPERVISORD_PROTECTED',
    description: 'Processes that no tool may stop, signal or replace: names, groups and globs, with commas.',
  },
  {
    name: 'SUPERVISORD_PROGRAMS_DIR',
    description:
      "A folder in the daemon's [include]. Enables add_process, which runs any command, and remove_process.",
  },
  {
    name: 'SUPERVISORD_API_ONLY',
    default: 'false',
    description: 'Never read log files or /proc directly, even when the daemon is on this host.',
  },
  {
    name: 'SUPERVISORD_TIMEOUT_SECONDS',
    default: '10',
    description: 'The deadline of one request to the daemon.',
  },
];

interface Location {
  /** Its name in SUPERVISORD_HOSTS. */
  host?: string;
  endpoint: Endpoint;
  origin: Backend['origin'];
  /** The setting or file that gave the address. */
  source: string;
}

const RANKS: (string | undefined)[] = [undefined, 'file', 'environment', 'flag'];

/** SUPERVISORD_HOSTS, unless one daemon is named by a source that outranks it. */
export function locateDaemons(settings: Settings): Location[] {
  const rankOf = (name: string): number => RANKS.indexOf(settings.originOf(name));
  const entries = settings.list('SUPERVISORD_HOSTS');
  const isOutranked = ['SUPERVISORD_URL', 'SUPERVISORD_CONFIG'].some(
    (name) => rankOf(name) > rankOf('SUPERVISORD_HOSTS'),
  );
  if (entries.length === 0 || isOutranked) return [locateDaemon(settings)];
  const seen = new Set<string>();
  return entries.map((entry, index) => {
    const [, host = '', url = ''] = /^([\p{L}\p{N}_.-]+)\s*=\s*(.*)$/u.exec(entry) ?? [];
    const endpoint = parseAddress(url);
    if (!endpoint || seen.has(host.toLowerCase())) {
      // The entry is not quoted, as it may hold a password.
      const problem = endpoint ? `repeats the name ${host}` : 'is not name=url';
      throw new AppError('not_configured', `Entry ${index + 1} of SUPERVISORD_HOSTS ${problem}.`, {
        hint: 'Write web1=http://10.0.0.1:9001,local=unix:///run/supervisor.sock, and a comma in a password as %2C.',
      });
    }
    seen.add(host.toLowerCase());
    const shared = {
      username: settings.get('SUPERVISORD_USERNAME'),
      password: settings.get('SUPERVISORD_PASSWORD'),
    };
    return {
      host,
      endpoint: endpoint.username ? endpoint : { ...endpoint, ...shared },
      origin: 'configured',
      source: 'SUPERVISORD_HOSTS',
    };
  });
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
