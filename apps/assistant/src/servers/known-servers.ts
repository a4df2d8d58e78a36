// Quarterdeck's own servers, and which of them an assistant starts when it is given no list.
import { messageOf, packageInfo, type ServiceContext } from '@quarterdeck/base';
import { findBin, readManifest } from '@quarterdeck/mcp-core';
import { childEnvironment } from './transports.js';

export const TODO_SERVER = 'todo-mcp';
export const ORCHESTRATOR = 'orchestrator-mcp';

interface OptionalServer {
  /** Any one of these has it started. */
  settings: string[];
  /** It also counts as set up if its manifest names a backend, as it does after a login. */
  findsLogin?: true;
  hint: string;
}

/**
 * A daemon that merely happens to run on this machine is not attached, so each server needs a setting or a login.
 * Asking each bin would add three processes to every start. A test holds these names to the manifests instead.
 */
export const OPTIONAL_SERVERS: Record<string, OptionalServer> = {
  'supervisord-mcp': {
    settings: ['SUPERVISORD_URL', 'SUPERVISORD_CONFIG', 'SUPERVISORD_HOSTS'],
    hint: 'Set SUPERVISORD_URL or SUPERVISORD_CONFIG in .env, then start again.',
  },
  'coder-fleet-mcp': {
    settings: ['CODER_URL'],
    findsLogin: true,
    hint: 'Run `coder login`, or set CODER_URL and CODER_SESSION_TOKEN in .env. Then start again.',
  },
  'orchestrator-mcp': {
    settings: ['AGENT_ORCHESTRATOR_API_URL', 'AGENT_COMMAND', 'AGENT_PROFILES_FILE'],
    hint: 'Set AGENT_COMMAND, or AGENT_ORCHESTRATOR_API_URL for a shared coordinator, in .env. Then start again.',
  },
};

export const KNOWN_SERVERS = [TODO_SERVER, ...Object.keys(OPTIONAL_SERVERS)];

export async function isSetUp(
  name: string,
  { settings, logger }: ServiceContext,
  signal: AbortSignal,
): Promise<boolean> {
  const server = OPTIONAL_SERVERS[name]!;
  if (server.settings.some((variable) => settings.text(variable))) return true;
  if (!server.findsLogin) return false;
  try {
    const bin = findBin(packageInfo().root, name);
    return (await readManifest(bin, childEnvironment(settings, name), signal)).backend !== undefined;
  } catch (error) {
    logger.debug('server not attached', { server: name, reason: messageOf(error) });
    return false;
  }
}
