import { AppError } from '@quarterdeck/base';
import {
  countThatFits,
  failedRow,
  fromRows,
  itemsThatFit,
  type Outcome,
  resultRow,
} from '@quarterdeck/mcp-core';
import { Fault, FAULTS, type ProcessInfo, type ProcessState } from '@quarterdeck/supervisord-client';
import type { Failure } from '../diagnosis/failures.js';
import { maskOutput } from '../logs/masking.js';
import { describeProbe, type ProbeResult } from '../probes/probes.js';
import type { ActionRow } from '../schemas.js';
import { unresponsive, type Verification } from './verify.js';

const CHECK_LATER = 'Call get_process_status to see how it ends.';
const KILLED = 'ignored its stop signal, so SIGKILL was needed';
const RESPAWNED = 'supervisord has already started it again.';
const OUTLOOKS: Partial<Record<ProcessState, string>> = {
  BACKOFF: 'It is in BACKOFF, and supervisord tries again if it has startretries left.',
  STARTING: RESPAWNED,
  RUNNING: RESPAWNED,
};

export function stopRow(before: ProcessInfo, after: ProcessInfo | Fault, wasKilled: boolean): ActionRow {
  if (after instanceof Fault) return refusedRow(before.name, 'stopped', after);
  const { name, state, pid } = after;
  const row = (text: string, status?: 'warning'): ActionRow => ({
    ...resultRow(name, `Process '${name}' ${text}`, status),
    state,
    pid,
  });
  if (state === 'STOPPING') return row(`is still STOPPING. ${CHECK_LATER}`, 'warning');
  if (state !== 'STOPPED' && state !== 'EXITED' && state !== 'FATAL') return interferedRow(after, 'stop');
  if (before.state === state) return row(`was not running (${state}); nothing changed.`);
  return wasKilled ? row(`stopped, but it ${KILLED}.`, 'warning') : row('stopped.');
}

interface StartFacts {
  verb: 'started' | 'restarted';
  failure?: Failure;
  probe?: ProbeResult;
  wasKilled: boolean;
  isDone: Verification['isDone'];
}

export function startRow(
  before: ProcessInfo,
  after: ProcessInfo | Fault,
  { verb, failure, probe, wasKilled, isDone }: StartFacts,
): ActionRow {
  if (after instanceof Fault) {
    // The daemon looks for the command only at the start, when a restart has already stopped the process.
    const isLeftDown =
      verb === 'restarted' &&
      before.pid !== null &&
      (after.faultCode === FAULTS.NO_FILE || after.faultCode === FAULTS.NOT_EXECUTABLE);
    return isLeftDown
      ? {
          ...refusedRow(before.name, 'started again, and is now STOPPED', after),
          state: 'STOPPED',
          pid: null,
        }
      : refusedRow(before.name, 'started', after);
  }
  const { name, state, pid } = after;
  const facts = { state, pid, ...failure?.evidence };
  const row = (text: string, status?: 'warning'): ActionRow => ({
    ...resultRow(name, `Process '${name}' ${text}`, status),
    ...facts,
  });
  if (state === 'STARTING' && !failure) return row(`is still STARTING. ${CHECK_LATER}`, 'warning');
  if (state === 'RUNNING' && !failure) {
    if (probe?.failure) return { ...failedRow(name, unresponsive(name, probe)), ...facts };
    const running = `RUNNING (pid ${pid}), ${probe ? `and ${describeProbe(probe)}` : 'not probed'}`;
    if (before.state === 'RUNNING' && before.pid === pid)
      return row(`was already ${running}; nothing changed.`);
    const done = `${verb} and is ${running}.`;
    return wasKilled ? row(`${done} The old process ${KILLED}.`, 'warning') : row(done);
  }
  if (!failure) return interferedRow(after, 'start');
  if (isDone(after)) return row(`${verb} and has already EXITED with status ${after.exitStatus}.`, 'warning');
  const outlook = OUTLOOKS[state] ?? `It is ${state}.`;
  const error = new AppError('upstream', `Process '${name}' failed to start: ${failure.cause}. ${outlook}`, {
    hint: `Call diagnose_process for '${name}', remove the cause, then start it again.`,
  });
  return { ...failedRow(name, error), ...facts };
}

/** Adds what the caller would be surprised to learn later, if there is anything, to a row or an outcome. */
export function withWarning<Result extends Pick<Outcome<never>, 'status' | 'message' | 'error'>>(
  result: Result,
  note: string | undefined,
): Result {
  if (!note) return result;
  const message = `${result.message} ${note}`;
  return result.error
    ? { ...result, message, error: { ...result.error, message } }
    : { ...result, message, status: 'warning' };
}

export function pendingRow(name: string): ActionRow {
  return resultRow(
    name,
    `Process '${name}' has not been started yet; it will be once the stop has finished. ${CHECK_LATER}`,
    'warning',
  );
}

/** One outcome for all rows. If they do not all fit, those that need attention are kept. */
export function actionOutcome(
  verb: string,
  rows: ActionRow[],
  /** Replaces the message that counts the rows. */
  summary?: string,
): Outcome<{ results: ActionRow[]; total_count: number }> {
  const counted = fromRows(
    { results: rows, total_count: rows.length },
    { verb, noun: 'process', plural: 'processes' },
  );
  const outcome = summary
    ? { ...counted, message: summary, error: counted.error && { ...counted.error, message: summary } }
    : counted;
  if (countThatFits(rows) === rows.length) return outcome;
  const ranked = ['error', 'warning', 'ok'].flatMap((status) => rows.filter((row) => row.status === status));
  const results = itemsThatFit(ranked);
  const message = `${outcome.message} Showing ${results.length} rows, failures first; list_processes has every state.`;
  return { ...outcome, message, data: { results, total_count: rows.length } };
}

export function refusedRow(name: string, verb: string, { code, message, hint }: Fault): ActionRow {
  // The daemon quotes the command, which a stray %s fills with its environment.
  const text = `Process '${name}' could not be ${verb}. ${maskOutput(message)}`;
  return failedRow(name, new AppError(code, text, { hint }));
}

function interferedRow({ name, state, pid }: ProcessInfo, action: string): ActionRow {
  const error = new AppError('conflict', `Process '${name}' is ${state} after the ${action}.`, {
    hint: 'Something else is acting on it. Call get_process_status, then try again.',
    retryable: true,
  });
  return { ...failedRow(name, error), state, pid };
}
