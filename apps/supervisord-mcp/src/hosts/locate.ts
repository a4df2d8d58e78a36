import { AppError, type Backend, type Settings, type SettingSpec } from '@quarterdeck/base';
import {
  type Endpoint,
  endpointFromConfig,
  findConfig,
  parseAddress,
  systemConfigPaths,
} from '@quarterdeck/supervisord-client';
import { DEFAULT_URL, SETTINGS } from '../settings.js';

interface Location {
  /** Its name in SUPERVISORD_HOSTS. */
  host?: string;
  endpoint: Endpoint;
  origin: Backend['origin'];
  /** The setting or file that gave the address. */
  source: string;
  /** The repair when nothing answers there, if it is not the usual one. */
  unavailableHint?: string;
}

const ADD_LISTENER =
  'Add [unix_http_server] with file=%(here)s/supervisor.sock and, if it is missing, [rpcinterface:supervisor] with ' +
  'supervisor.rpcinterface_factory=supervisor.rpcinterface:make_main_rpcinterface. Then restart supervisord. ' +
  'If the daemon reads another file, set SUPERVISORD_CONFIG to that.';

const RANKS: (string | undefined)[] = [undefined, 'file', 'environment', 'flag'];

/** SUPERVISORD_HOSTS, unless one daemon is named by a source that outranks it. */
export function locateDaemons(settings: Settings): Location[] {
  const rankOf = (spec: SettingSpec): number => RANKS.indexOf(settings.originOf(spec));
  const entries = settings.get(SETTINGS.hosts);
  const isOutranked = [SETTINGS.url, SETTINGS.config].some((spec) => rankOf(spec) > rankOf(SETTINGS.hosts));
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
      username: settings.get(SETTINGS.username),
      password: settings.get(SETTINGS.password),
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
  const username = settings.get(SETTINGS.username) ?? endpoint.username;
  const password = settings.get(SETTINGS.password) ?? endpoint.password;
  return { ...rest, endpoint: { ...endpoint, username, password } };
}

function locateAddress(settings: Settings, systemConfigs?: string[]): Location {
  const url = settings.get(SETTINGS.url);
  const named = settings.get(SETTINGS.config);
  // A flag outranks the environment also when the two are different settings.
  const isOverridden =
    settings.originOf(SETTINGS.config) === 'flag' && settings.originOf(SETTINGS.url) !== 'flag';
  if (url && !isOverridden) {
    const endpoint = parseAddress(url);
    if (!endpoint)
      throw settings.invalid(SETTINGS.url, 'an address that starts with http://, https:// or unix://');
    // A file's password goes only to the address that the file gives.
    const described = named ? endpointFromConfig(named, settings.env) : undefined;
    const isSameDaemon = described?.address === endpoint.address && !endpoint.username;
    return { endpoint: isSameDaemon ? described : endpoint, origin: 'configured', source: 'SUPERVISORD_URL' };
  }
  const file = named ?? findConfig(systemConfigs ?? systemConfigPaths(settings.env));
  const endpoint = file && endpointFromConfig(file, settings.env);
  if (endpoint) return { endpoint, origin: named ? 'configured' : 'found', source: file };
  if (named) {
    throw new AppError('not_configured', `${named} sets up no listener, so its daemon cannot be reached.`, {
      hint: ADD_LISTENER,
    });
  }
  const unavailableHint = file
    ? `${file} sets up no listener. ${ADD_LISTENER}`
    : 'No supervisord.conf names a daemon. Start supervisord, and set SUPERVISORD_URL or SUPERVISORD_CONFIG.';
  return { endpoint: parseAddress(DEFAULT_URL)!, origin: 'default', source: 'the default', unavailableHint };
}
