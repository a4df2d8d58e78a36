import os from 'node:os';
import path from 'node:path';
import { expandPath, packageInfo, setting, type Settings } from '@quarterdeck/base';
import { type Network, networkFrom } from '@quarterdeck/http';
import { RUNNER_SETTINGS } from '../settings.js';

/** What a sandbox must know of the runner's machine. */
export interface Machine {
  /** Quarterdeck's home folder. */
  home: string;
  /** What the runner's programs inherit. */
  env: Record<string, string>;
  /** Files with Quarterdeck's secrets, which no sandbox may read. */
  secretFiles: string[];
  /** Files and folders that say what a sandbox allows, which none may write. */
  settingsFiles: string[];
  proxies: Pick<Network, 'httpProxy' | 'httpsProxy' | 'noProxy'>;
}

/** The coordinator's setting, which counts here if it runs on this machine. */
const AGENTS_FOLDER = setting.path({ name: 'AGENT_ORCHESTRATOR_AGENTS_DIR', description: '' });

export function machineOf(settings: Settings, env: Record<string, string>): Machine {
  const { root, isCheckout } = packageInfo();
  const agents = settings.get(AGENTS_FOLDER);
  const blueprints = agents
    ? [agents, ...['capabilities', 'mcp-servers', 'scripts'].map((name) => path.join(agents, '..', name))]
    : [];
  return {
    home: settings.home,
    env,
    secretFiles: [settings.file, isCheckout && path.join(root, '.env')].flatMap((file) => file || []),
    settingsFiles: [settings.get(RUNNER_SETTINGS.profilesFile) ?? [], blueprints].flat(),
    proxies: networkFrom(settings),
  };
}

/** Also the account's own, which HOME need not name. */
export function userHomesOf({ env }: Machine): string[] {
  try {
    return [expandPath('~', env), os.userInfo().homedir];
  } catch {
    // A container may run as a user that has no account.
    return [expandPath('~', env)];
  }
}
