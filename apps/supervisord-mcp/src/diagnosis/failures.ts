import type { ProcessInfo } from '@quarterdeck/supervisord-client';
import pLimit from 'p-limit';
import { maskOutput } from '../logs/masking.js';
import type { LogAccess } from '../logs/source.js';
import { endOf } from './endings.js';
import { type Facts, gatherFacts } from './facts.js';
import { readOutput } from './output.js';
import { NOT_SPAWNED } from './spawn-failures.js';

export interface Failure {
  /** A clause, such as "it exited with status 3". */
  cause: string;
  evidence: { exit_status?: number; signal?: string; last_output?: string[] };
}

/** When a large group fails, the first few logs are enough to show why. */
const MAX_LOGS_READ = 10;

/** Why each process went down, by name. An exit status that cannot be established is left out. */
export async function explainFailures(
  daemon: LogAccess,
  processes: ProcessInfo[],
  signal: AbortSignal,
): Promise<Map<string, Failure>> {
  if (processes.length === 0) return new Map();
  const all = await daemon.supervisor.listProcesses(signal);
  return failuresFrom(daemon, await gatherFacts(daemon, processes, all, signal), signal);
}

/** The same, for a caller that has gathered the facts already. */
export async function failuresFrom(
  daemon: LogAccess,
  facts: Facts[],
  signal: AbortSignal,
  maxLogsRead = MAX_LOGS_READ,
): Promise<Map<string, Failure>> {
  const entries = await pLimit(4).map(facts, async (known, index): Promise<[string, Failure]> => {
    const { process } = known;
    const { name, spawnError, couldNotSpawn } = process;
    if (couldNotSpawn) return [name, { cause: maskOutput(spawnError, daemon.redactor), evidence: {} }];
    const { status, signal: fatalSignal } = endOf(known);
    const { output = [], exception } = index < maxLogsRead ? await lastOutput(daemon, process, signal) : {};

    let cause = 'it exited, with a status that the daemon does not reveal';
    if (status !== undefined) cause = `it exited with status ${status}`;
    if (fatalSignal) cause = `it was ended by ${fatalSignal}`;
    if (status === 0 && spawnError) cause += ' sooner than its startsecs allow';
    const lastLine = exception ?? output.findLast((line) => line !== NOT_SPAWNED);
    if (lastLine) cause += `; its last output was "${lastLine}"`;
    return [name, { cause, evidence: { exit_status: status, signal: fatalSignal, last_output: output } }];
  });
  return new Map(entries);
}

/** Of the run that ended: its last lines on stderr, else on stdout. */
async function lastOutput(
  daemon: LogAccess,
  process: ProcessInfo,
  signal: AbortSignal,
): Promise<{ output?: string[]; exception?: string }> {
  // Once the daemon has started it again, the start of the run that ended is no longer on record.
  const { lines, exception } = await readOutput(
    daemon,
    process,
    { start: process.pid ? 0 : process.times.start },
    signal,
  );
  const own = lines.filter(({ run }) => run !== 'earlier');
  const output = own.filter(({ stream }) => stream === own.at(-1)!.stream).map(({ text }) => text);
  // An older trace need not be why it ended.
  return { output, exception: exception?.isAtEnd ? exception.text : undefined };
}
