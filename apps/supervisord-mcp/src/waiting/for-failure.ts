import { pollUntil } from '@quarterdeck/base';
import { type Call, failed, ok, type Outcome, warning } from '@quarterdeck/mcp-core';
import type { ProcessInfo } from '@quarterdeck/supervisord-client';
import { countStates, describeCounts } from '../diagnosis/health.js';
import type { Daemon } from '../hosts/daemon.js';
import { listNames } from '../hosts/names.js';
import { describeCrash } from './crashes.js';
import { PACE, unreachableGoal, type WaitResult, watchCrashes } from './watch.js';

/** Waits for the next crash of any target. */
export async function waitForFailure(
  daemon: Daemon,
  targets: ProcessInfo[],
  call: Call,
): Promise<Outcome<WaitResult>> {
  const { signal, deadline } = call;
  if (targets.every(({ state }) => state === 'FATAL'))
    return failed(await unreachableGoal(daemon, targets[0]!, 'run, or fail again,', signal), {
      reached: false,
      processes: targets,
    });
  call.progress({ message: 'Waiting for a crash' });
  const { read, crashes } = watchCrashes(daemon, targets, signal);
  const { value: processes } = await pollUntil(read, () => crashes.length > 0, { ...PACE, deadline, signal });
  const crash = crashes.find(({ isCertain }) => isCertain) ?? crashes[0];
  const states = `Now: ${describeCounts(countStates(processes))}.`;
  if (!crash)
    return warning(`The time ran out without a crash. ${states} Call again to wait longer.`, {
      reached: false,
      processes,
    });
  const others = crashes.filter((other) => other !== crash).map(({ name }) => name);
  const message = [describeCrash(crash), others.length > 0 && `Also ended: ${listNames(others)}.`, states];
  const data = { reached: crash.isCertain, processes, failure: crash.evidence };
  return (crash.isCertain ? ok : warning)(message.filter(Boolean).join(' '), data);
}
