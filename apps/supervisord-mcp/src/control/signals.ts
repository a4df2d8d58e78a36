import { AppError, Deadline } from '@quarterdeck/base';
import { type Call, failedRow, resultRow } from '@quarterdeck/mcp-core';
import { Fault, FAULTS, type ProcessInfo } from '@quarterdeck/supervisord-client';
import type { Daemon } from '../hosts/daemon.js';
import type { ActionRow } from '../schemas.js';
import { refusedRow, withWarning } from './action-rows.js';
import { watchReactions } from './reactions.js';
import { watchWhile } from './watch.js';

/** A program without a handler dies of most signals, and the reply must say so. */
const WATCH_AFTER_SIGNAL_MS = 250;

/** Sends a signal, by name or number, to each target that runs, and reports what became of it. */
export async function sendSignal(
  daemon: Daemon,
  targets: ProcessInfo[],
  signalName: string,
  { signal }: Call,
): Promise<ActionRow[]> {
  const { supervisor } = daemon;
  const readReactions = await watchReactions(daemon, targets, signal);
  const refusals = new Map<string, Fault>();
  const names = targets.map(({ name }) => name);
  const replies = await supervisor.batch(
    names.map((name) => ['signalProcess', name, signalName]),
    signal,
  );
  for (const [index, reply] of replies.entries()) {
    if (!(reply instanceof Fault)) continue;
    if (reply.faultCode === FAULTS.BAD_SIGNAL) throw reply;
    refusals.set(names[index]!, reply);
  }
  const sent = names.filter((name) => !refusals.has(name));
  const wait = { signal, deadline: Deadline.in(WATCH_AFTER_SIGNAL_MS) };
  const reactions = await readReactions();
  const readings = await watchWhile(supervisor, sent, 'RUNNING', wait);
  const label = /^(\d|SIG)/.test(signalName) ? signalName.replace(/^\d/, 'signal $&') : `SIG${signalName}`;

  return targets.map(({ name, ...before }): ActionRow => {
    const after = refusals.get(name) ?? readings.get(name)!;
    if (after instanceof Fault) {
      if (after.faultCode !== FAULTS.NOT_RUNNING) return refusedRow(name, 'signalled', after);
      const message = `Process '${name}' is not running, so it was not sent ${label}.`;
      const row =
        sent.length > 0
          ? resultRow(name, message, 'warning')
          : failedRow(name, new AppError('conflict', message, { hint: after.hint }));
      return { ...row, state: before.state, pid: null };
    }
    const { state, pid } = after;
    const done = `Process '${name}' was sent ${label}`;
    const row =
      pid !== null && pid === before.pid
        ? resultRow(name, `${done} and is ${state} (pid ${pid}).`)
        : resultRow(name, `${done} and ended. It is now ${state}${pid ? ` as pid ${pid}` : ''}.`, 'warning');
    const { lines, error } = reactions.get(name) ?? {};
    const silence = lines?.length === 0 && row.status === 'ok' ? ' It has logged nothing since.' : '';
    const result = { ...row, message: row.message + silence, state, pid, last_output: lines };
    return withWarning(result, error && `Then it logged: ${error}`);
  });
}
