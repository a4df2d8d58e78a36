import type { ToolContext } from '@quarterdeck/mcp-core';
import type { Daemon } from '../hosts/daemon.js';
import type { Services } from '../services.js';
import { Copies } from './copies.js';
import { digestOf } from './files.js';
import { findFiles } from './main-file.js';

/** A sentence to append to a hint, if there is a good copy to go back to. */
export async function wayBack(daemon: Daemon, { services, signal }: ToolContext<Services>): Promise<string> {
  const local = await findFiles(daemon, services, signal).catch(() => undefined);
  const copy = local && new Copies(services.home, local.main).last();
  if (!copy || digestOf(copy) === digestOf(local)) return '';
  return services.mayEditConfig
    ? ' Or call rollback_config to restore the last good files.'
    : ` The last good files are in ${copy.folder}; with SUPERVISORD_EDIT_CONFIG=true, rollback_config restores them.`;
}
