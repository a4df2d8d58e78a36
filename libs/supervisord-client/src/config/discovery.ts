import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { type Environment, expandPath, readTextIfExists, systemCode, ToolError } from '@quarterdeck/mcp-core';
import { type Endpoint, parseAddress } from './address.js';
import { type IniValue, lineError, parseIni } from './ini.js';

/** Where supervisorctl looks, less the working directory: a client starts us inside other people's projects. */
export function systemConfigPaths(env: Environment): string[] {
  const bin = (env.PATH ?? '')
    .split(path.delimiter)
    .find((folder) => path.isAbsolute(folder) && fs.existsSync(path.join(folder, 'supervisord')));
  const besideProgram = bin
    ? ['../etc/supervisord.conf', '../supervisord.conf'].map((file) => path.join(bin, file))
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
  const ini = parseIni(readConfig(file), file);
  const here = path.dirname(path.resolve(file));
  const get = (section: string, key: string): IniValue | undefined => {
    const value = ini.get(section)?.get(key);
    return value?.text ? { line: value.line, text: expand(value, file, here, env) } : undefined;
  };
  const rewritten = (value: IniValue | undefined, toUrl: (text: string) => string): IniValue | undefined =>
    value && { line: value.line, text: toUrl(value.text) };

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
    throw lineError(file, url.line, 'expected an address on one line that starts with unix:// or http://');

  const listener = endpoint.socketPath ? 'unix_http_server' : 'inet_http_server';
  const section = get('supervisorctl', 'username') ? 'supervisorctl' : listener;
  const password = get(section, 'password')?.text;
  return {
    ...endpoint,
    username: get(section, 'username')?.text ?? endpoint.username,
    password: password === undefined || password.startsWith('{SHA}') ? endpoint.password : password,
  };
}

function readConfig(file: string): string {
  let reason = 'it does not exist';
  try {
    const text = readTextIfExists(file);
    if (text !== undefined) return text;
  } catch (error) {
    reason = systemCode(error) ?? 'unknown cause';
  }
  throw new ToolError(
    reason === 'EACCES' ? 'forbidden' : 'not_configured',
    `${file} cannot be read: ${reason}.`,
    {
      hint: "Set SUPERVISORD_CONFIG to a supervisord.conf that you may read, or SUPERVISORD_URL to the daemon's address.",
    },
  );
}

function expand({ text, line }: IniValue, file: string, here: string, env: Environment): string {
  return text.replace(/%%|%\((\w+)\)s/g, (_, name?: string) => {
    if (!name) return '%';
    if (name === 'here') return here;
    if (name === 'host_node_name') return os.hostname();
    const value = name.startsWith('ENV_') ? env[name.slice('ENV_'.length)] : undefined;
    if (value === undefined)
      throw lineError(file, line, `%(${name})s has no value in this server's environment`);
    return value;
  });
}
