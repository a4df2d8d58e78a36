import os from 'node:os';
import path from 'node:path';
import { BASE_SETTINGS, type Environment } from '@quarterdeck/base';
import { readSettings, SERVER_SETTINGS } from '../settings.js';

/** What programs need of the machine. Nothing else is passed on, so no key, backend or agent of the user's is. */
const SYSTEM = ['LANG', 'LC_ALL', 'TMPDIR', 'PYTHONPATH'];

/** The settings that say how `up` serves, and not what. */
const SERVING = ['TZ', 'LOG_LEVEL', 'MCP_AUTH_TOKEN', 'MCP_ALLOWED_HOSTS', 'APP_HOST', 'APP_PORT'];
/** It only switches adding programs on: the private daemon puts its own folder in its place. */
const PROGRAMS = SERVER_SETTINGS.programsFolder.name;
const RESTRICTING = ['MCP_READ_ONLY', 'MCP_TOOLS'];

export interface KeptSettings {
  serving: Environment;
  restricting: Environment;
}

/** The user's settings that hold in the demo too. Their `.env` is read only if `--dotenv` names it. */
export function keptSettings(env: Environment, dotenv: string | undefined): KeptSettings {
  const settings = readSettings(env, { dotenv: dotenv ?? os.devNull });
  if (settings.problem) throw settings.problem;
  const pick = (names: string[]): Environment =>
    Object.fromEntries(names.map((name) => [name, settings.text(name)]));
  return { serving: pick([...SERVING, PROGRAMS]), restricting: pick(RESTRICTING) };
}

/** The environment of every program in the demo. All further settings are in the demo's own `.env`. */
export function isolatedEnvironment(env: Environment, folder: string): Environment {
  const home = path.join(folder, 'home');
  return {
    ...Object.fromEntries(SYSTEM.map((name) => [name, env[name]])),
    PATH: [path.join(folder, 'bin'), env.PATH].filter(Boolean).join(path.delimiter),
    HOME: folder,
    GIT_CONFIG_NOSYSTEM: '1',
    [BASE_SETTINGS.home.name]: home,
    [BASE_SETTINGS.dotenv.name]: path.join(home, '.env'),
  };
}
