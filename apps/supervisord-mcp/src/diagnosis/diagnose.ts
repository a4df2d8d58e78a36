import type { Redactor } from '@quarterdeck/base';
import { type ProcessInfo, recentEvents, type SupervisordClient } from '@quarterdeck/supervisord-client';
import pLimit from 'p-limit';
import * as z from 'zod';
import type { Daemon } from '../hosts/daemon.js';
import { resolveName } from '../hosts/names.js';
import { maskOutput } from '../logs/masking.js';
import { lastLinesOf } from '../logs/read.js';
import { mayFlap, restartsOf, retriesOf } from './flapping.js';
import { isUnhealthy } from './health.js';
import { historyOf } from './history.js';
import { endOf, type Facts, judge, KINDS } from './verdict.js';

export const Diagnosis = z.object({
  host: z.string().optional(),
  name: z.string(),
  state: z.string(),
  pid: z.int().nullable(),
  kind: z.enum(KINDS),
  verdict: z.string(),
  exit_status: z.int().nullable(),
  signal: z.string().optional(),
  flapping: z.boolean(),
  restarts: z.int().nullable(),
  restart_interval_seconds: z.int().optional(),
  evidence: z.array(z.string()),
  next_step: z.string().optional(),
});
export type Diagnosis = z.output<typeof Diagnosis>;

/** How far back to look for an end that the latest part of the daemon's log lacks. */
const DEEP_WINDOW_BYTES = 1024 * 1024;
const EVENTS_SHOWN = 4;

/** Diagnoses the first `count` of what `name` means, troubled ones first; with no name, of all troubled ones. */
export async function diagnose(
  daemon: Daemon,
  { name, count }: { name: string | undefined; count: number },
  signal: AbortSignal,
): Promise<{ diagnoses: Diagnosis[]; total: number }> {
  const { supervisor } = daemon;
  const named = name === undefined ? undefined : await resolveName(supervisor, name, signal);
  const all = await supervisor.listProcesses(signal);
  const subjects =
    named ?? all.filter((process) => isUnhealthy(process) || mayFlap(process) || isRetrying(process));
  const facts = await gatherFacts(supervisor, subjects, all, signal);
  const troubled = new Set(facts.filter((entry) => isTroubled(entry, daemon.redactor)));
  const chosen = [...troubled, ...(named ? facts.filter((entry) => !troubled.has(entry)) : [])];
  const diagnoses = await pLimit(4).map(chosen.slice(0, count), async (entry) =>
    toDiagnosis(daemon, entry, await outputOf(daemon, entry.process, signal)),
  );
  return { diagnoses, total: chosen.length };
}

/** Both streams, as a warning on stderr must not hide a cause on stdout. The last lines are stderr's. */
async function outputOf(daemon: Daemon, process: ProcessInfo, signal: AbortSignal): Promise<string[]> {
  const streams = (['stdout', 'stderr'] as const).map((stream) =>
    lastLinesOf(daemon, process, stream, signal),
  );
  return (await Promise.all(streams)).flat();
}

function isRetrying({ state, times }: ProcessInfo): boolean {
  return state === 'STARTING' && times.stop > 0;
}

function isTroubled(facts: Facts, redactor: Redactor): boolean {
  const { process, history, restarts } = facts;
  if (isUnhealthy(process) || restarts.isFlapping) return true;
  return (
    (isRetrying(process) && history.lastEnd?.kind === 'exited') ||
    judge(facts, [], redactor).kind === 'uncertain'
  );
}

async function gatherFacts(
  supervisor: SupervisordClient,
  subjects: ProcessInfo[],
  all: ProcessInfo[],
  signal: AbortSignal,
): Promise<Facts[]> {
  const read = async (windowBytes?: number): Promise<Facts[]> => {
    const hasEnded = subjects.some(({ times }) => times.stop > 0);
    const log = hasEnded ? await recentEvents(supervisor, signal, windowBytes) : [];
    return subjects.map((process) => {
      const history = historyOf(process, all, log);
      return { process, history, restarts: restartsOf(process, history) };
    });
  };
  const facts = await read();
  const isComplete = facts.every(({ process, history }) => history.lastEnd ?? process.times.stop === 0);
  return isComplete ? facts : read(DEEP_WINDOW_BYTES);
}

function toDiagnosis({ host, redactor }: Daemon, facts: Facts, output: string[]): Diagnosis {
  const { process, history, restarts } = facts;
  const { name, state, pid, spawnError, times } = process;
  const { kind, finding, nextStep } = judge(facts, output, redactor);
  const { status, signal } = endOf(facts);
  const events = history.events.length > 0 ? history.events.slice(-EVENTS_SHOWN) : [history.lastEnd];
  const isCounted = times.stop === 0 || history.events.some((event) => event.kind === 'spawned');
  return {
    host,
    name,
    state,
    pid,
    kind,
    verdict: `${name} is ${state}: ${finding}.`,
    exit_status: status ?? null,
    signal,
    flapping: restarts.isFlapping,
    restarts: isCounted ? restarts.count + retriesOf(history) : null,
    restart_interval_seconds: restarts.everySeconds,
    evidence: [
      ...[spawnError, ...events.map((event) => event?.line)].flatMap((line) =>
        line ? `supervisord: ${maskOutput(line, redactor, 300)}` : [],
      ),
      // A crash loop writes the same lines again and again.
      ...output.filter((line, index) => output.lastIndexOf(line) === index).map((line) => `output: ${line}`),
    ],
    next_step: nextStep,
  };
}
