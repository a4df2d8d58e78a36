import { isAppError, listSome } from '@quarterdeck/base';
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
    // Nothing about the files may stand in the way of a start.
    if (!isAppError(error)) throw error;
    // A daemon that was given a relative path, and has changed its directory, never finds them again.
    if (!isRejection(error) || error.faultString.includes('could not find config file')) return undefined;
    return 'supervisord rejects its config files as they are now, so no edit to them was used. reload_config says why.';
  }
}
