import { listSome } from '@quarterdeck/base';
import type { ProcessInfo } from '@quarterdeck/supervisord-client';
import { groupsIn, isRejection, reread } from '../config/read.js';
import type { Daemon } from '../hosts/daemon.js';

/** A start uses the settings that the daemon holds, so whoever has edited the files must be told. */
export async function noteOnEdits(
  daemon: Daemon,
  targets: ProcessInfo[],
  signal: AbortSignal,
): Promise<string | undefined> {
  try {
    const edited = groupsIn(await reread(daemon, signal)).filter((name) =>
      targets.some(({ group }) => group === name),
    );
    if (edited.length === 0) return undefined;
    return `An edit to the config of ${listSome(edited, 5)} waits: the old settings were used. apply_config applies it.`;
  } catch (error) {
    if (!isRejection(error)) throw error;
    return 'An edit to the config files waits, and supervisord rejects it: the old settings were used. reload_config says why.';
  }
}
