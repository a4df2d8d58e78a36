import { BASE_SETTINGS, type Environment, setting, Settings } from '@quarterdeck/base';
import { Restriction, withCommonSettings } from '@quarterdeck/mcp-core';

/** Settings of the servers. `up` only asks whether they are set. */
export const SERVER_SETTINGS = {
  modelKey: setting.text({
    name: 'GEMINI_API_KEY',
    secret: true,
    description: "The assistant's key for chat.",
  }),
  programsFolder: setting.path({
    name: 'SUPERVISORD_PROGRAMS_DIR',
    description: 'Where supervisord-mcp adds programs.',
  }),
};

export interface SettingsOptions {
  /** Takes the place of the process's environment. */
  env?: Environment;
  /** The value of --dotenv. */
  dotenv?: string;
  /** False to leave a `.env` unread that is a named pipe. */
  readPipe?: boolean;
}

export function readSettings(env: Environment, { dotenv, readPipe }: SettingsOptions): Settings {
  return new Settings({
    program: 'quarterdeck',
    specs: withCommonSettings(Object.values(SERVER_SETTINGS)),
    env,
    flags: { [BASE_SETTINGS.dotenv.name]: dotenv },
    readPipe,
  });
}

/** Throws if no server should start: the file may hold the token or MCP_READ_ONLY, and MCP_TOOLS may name no tool. */
export function checkUsable(settings: Settings): void {
  if (settings.problem) throw settings.problem;
  new Restriction(settings);
}

/** The environment in which a server reads the same `.env` as we do. */
export function serverEnvironment({ env, file }: Settings): Environment {
  return { ...env, ...(file && { [BASE_SETTINGS.dotenv.name]: file }) };
}
