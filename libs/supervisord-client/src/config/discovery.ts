import fs from 'node:fs';
import path from 'node:path';
import {
  AppError,
  type Environment,
  expandPath,
  findProgram,
  isAppError,
  readTextIfExists,
  systemCode,
} from '@quarterdeck/base';
import { type Endpoint, parseAddress } from './address.js';
import { filesMatching, includePatterns } from './include.js';
import { expand, type Ini, type IniValue, lineError, parseIni } from './ini.js';

interface Source {
  file: string;
  ini: Ini;
}
type Located = IniValue & { file: string };

/** Where supervisorctl looks, less the working directory: a client starts us inside other people's projects. */
export function systemConfigPaths(env: Environment): string[] {
  const program = findProgram('supervisord', env.PATH ?? '');
  const besideProgram = program
    ? ['../etc/supervisord.conf', '../supervisord.conf'].map((file) => path.join(path.dirname(program), file))
    : [];
  return [...besideProgram, '/etc/supervisord.conf', '/etc/supervisor/supervisord.conf'];
}

export function findConfig(candidates: string[]): string | undefined {
  return candidates.find((file) => fs.existsSync(file));
}

/**
 * The daemon that a supervisord.conf describes: by `[supervisorctl]`, else by the listener that the
 * file sets up. Undefined if it has neither.
 */
export function endpointFromConfig(file: string, env: Environment): Endpoint | undefined {
  const here = path.dirname(path.resolve(file));
  const main = { file, ini: parseIni(readConfig(file), file) };
  const sources = [main, ...includedBy(main, env)];
  const get = (section: string, key: string): Located | undefined => {
    const source = sources.find(({ ini }) => ini.get(section)?.get(key)?.text);
    const value = source?.ini.get(section)?.get(key);
    if (!source || !value) return undefined;
    checkDecoded(value, source.file);
    return { file: source.file, line: value.line, text: expand(value, source.file, env) };
  };
  const rewritten = (value: Located | undefined, toUrl: (text: string) => string): Located | undefined =>
    value && { ...value, text: toUrl(value.text) };

  const url =
    get('supervisorctl', 'serverurl') ??
    rewritten(get('unix_http_server', 'file'), (socket) => `unix://${expandPath(socket, env, here)}`) ??
    rewritten(
      get('inet_http_server', 'port'),
      (port) => `http://${port.replace(/^(?:\*?:|0\.0\.0\.0:)?(?=\d+$)/, '127.0.0.1:')}`,
    );
  if (!url) return undefined;
  const endpoint = url.text.includes('\n') ? undefined : parseAddress(url.text, here);
  if (!endpoint)
    throw lineError(
      url.file,
      url.line,
      'expected an address on one line that starts with unix:// or http://',
    );

  const listener = endpoint.socketPath ? 'unix_http_server' : 'inet_http_server';
  const section = get('supervisorctl', 'username') ? 'supervisorctl' : listener;
  const password = get(section, 'password')?.text;
  return {
    ...endpoint,
    username: get(section, 'username')?.text ?? endpoint.username,
    password: password === undefined || password.startsWith('{SHA}') ? endpoint.password : password,
  };
}

/** A listener or its password may be set in an included file. One that cannot be read is passed over. */
function includedBy({ file, ini }: Source, env: Environment): Source[] {
  const attempt = <T>(read: () => T[]): T[] => {
    try {
      return read();
    } catch {
      return [];
    }
  };
  const patterns = ini.get('include')?.get('files');
  if (patterns) checkDecoded(patterns, file);
  return attempt(() => (patterns ? includePatterns(patterns, file, env) : []))
    .flatMap(filesMatching)
    .flatMap((included) =>
      attempt(() => [{ file: included, ini: parseIni(readConfig(included), included) }]),
    );
}

function readConfig(file: string): string {
  let reason = 'it does not exist';
  try {
    const text = readTextIfExists(file);
    if (text !== undefined) return text;
  } catch (error) {
    // A daemon in another locale accepts such a file. `checkDecoded` refuses the values that this garbles.
    if (isAppError(error) && error.reason === 'not_utf8')
      return fs.readFileSync(file, 'utf8').replace(/\r\n?/g, '\n');
    reason = systemCode(error) ?? 'unknown cause';
  }
  throw new AppError(
    reason === 'EACCES' ? 'forbidden' : 'not_configured',
    `${file} cannot be read: ${reason}.`,
    {
      hint: "Set SUPERVISORD_CONFIG to a supervisord.conf that you may read, or SUPERVISORD_URL to the daemon's address.",
    },
  );
}

function checkDecoded({ text, line }: IniValue, file: string): void {
  if (!text.includes('\ufffd')) return;
  throw new AppError('not_configured', `${file}, line ${line}: the value is not UTF-8 text.`, {
    hint: 'Save the file as UTF-8, or set SUPERVISORD_URL and the credentials in place of SUPERVISORD_CONFIG.',
    reason: 'not_utf8',
  });
}
