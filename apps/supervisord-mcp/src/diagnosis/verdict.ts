import type { Redactor } from '@quarterdeck/base';
import { maskOutput } from '../logs/masking.js';
import { describeProbe } from '../probes/probes.js';
import { describeSpan } from '../time/moment.js';
import { describeEnd, describePast, endOf, wasKilled, whyUnknown } from './endings.js';
import type { Facts } from './facts.js';
import { mayFlap } from './flapping.js';
import { isFinished } from './health.js';
import { isKill } from './history.js';
import type { Output } from './output.js';
import type { Kind } from './schema.js';
import { spawnFailureOf } from './spawn-failures.js';

export interface Verdict {
  kind: Kind;
  /** What follows the name and state in a sentence. */
  finding: string;
  nextStep?: string;
}

/** For so long after a restart that the log does not explain, a process is not called healthy. */
const DOUBT_SECONDS = 60;
const KILL_WINDOW_SECONDS = 3600;
const CHECK_MEMORY =
  'If nobody sent the SIGKILL, look for "Out of memory" in dmesg, and at its memory limit.';
const APPLY = 'then call apply_config if the config changed, else start_process.';

/** Whether the verdict is about the run that ended, as opposed to one that is up. */
function isFailure(kind: Kind): boolean {
  return ['crash_at_start', 'crashed', 'flapping'].includes(kind);
}

export function judge(facts: Facts, output: Output, redactor: Redactor): Verdict {
  const verdict = withSigns(judgeState(facts, output), facts, output);
  if (!isFailure(verdict.kind)) return verdict;
  const failure = spawnFailureOf(facts, output);
  if (!failure) return verdict;
  const { kind, cause, repair, error } = failure;
  return { kind, finding: `${cause} (${maskOutput(error, redactor, 300)})`, nextStep: `${repair}, ${APPLY}` };
}

/** Adds what an operator would not leave out, whatever the state: an exception, and kills. */
function withSigns(
  verdict: Verdict,
  { history, process, restarts }: Facts,
  { exception, earlierException }: Output,
): Verdict {
  if (process.state === 'STOPPED') return verdict;
  let { finding, nextStep } = verdict;
  if (exception) {
    const doubt =
      exception.run === 'unknown' && !isFailure(verdict.kind) ? ', perhaps in an earlier run' : '';
    finding += `; it logged a traceback${doubt}: "${exception.text}"`;
    nextStep ??= 'search_logs gives the whole traceback.';
  } else if (earlierException && restarts.crashes > 0 && !isFailure(verdict.kind)) {
    finding += `; an earlier run logged a traceback: "${earlierException}"`;
  }
  const kills = history.events.filter((event) => isKill(event) && event.age < KILL_WINDOW_SECONDS).length;
  if (kills > 1)
    finding += `; it was killed ${kills} times in the last hour, which often means that memory ran out`;
  if (kills > 0) nextStep = [CHECK_MEMORY, nextStep].filter(Boolean).join(' ');
  return { ...verdict, finding, nextStep };
}

function judgeState(facts: Facts, output: Output): Verdict {
  const { process, restarts } = facts;
  const ended = describeEnd(facts);
  const fix = output.lines.some(({ run }) => run !== 'earlier')
    ? 'Fix the cause (get_logs has more output)'
    : 'No output of this run is on record: get_process_config shows its command, directory and log files';
  const repair = `${fix}, ${APPLY}`;
  if (restarts.isFlapping) {
    return {
      kind: 'flapping',
      finding: `it is flapping, restarting about every ${restarts.everySeconds} s (${restarts.count} times lately); it last ${ended}`,
      nextStep: `${fix}. A restart will not help; stop_process ends the loop.`,
    };
  }
  switch (process.state) {
    case 'FATAL':
    case 'BACKOFF': {
      const outlook = process.state === 'FATAL' ? 'has given up' : 'will try again';
      return {
        kind: 'crash_at_start',
        finding: `it crashes at start, and supervisord ${outlook}; it ${ended}`,
        nextStep:
          endOf(facts).status === 0
            ? `Keep it in the foreground, or set startsecs=0 for a one-off job, ${APPLY}`
            : repair,
      };
    }
    case 'EXITED':
      if (isFinished(process) && facts.hasProbe) {
        return {
          kind: 'crashed',
          finding: `it ${ended}, although its probe says that it should stay up`,
          nextStep: `Keep it in the foreground, ${APPLY}`,
        };
      }
      return isFinished(process)
        ? { kind: 'finished', finding: `it ${ended}`, nextStep: 'start_process runs it again.' }
        : { kind: 'crashed', finding: `it had started, then ${ended}`, nextStep: repair };
    case 'STOPPING':
      return {
        kind: 'stopping',
        finding: 'it has had its stop signal, and gets SIGKILL if it outlasts stopwaitsecs',
        nextStep: 'Call wait_for_process for STOPPED.',
      };
    case 'STOPPED':
      return judgeStopped(facts);
    case 'STARTING':
    case 'RUNNING':
      return judgeUp(facts, output);
    case 'UNKNOWN':
      return {
        kind: 'uncertain',
        finding: 'the cause is uncertain, as supervisord has lost track of it',
        nextStep: "Read the daemon's own log with get_logs (daemon: true).",
      };
  }
}

function judgeStopped(facts: Facts): Verdict {
  const { process, history } = facts;
  if (wasKilled(history)) {
    return {
      kind: 'killed_after_timeout',
      finding: 'it ignored its stop signal (SIGTERM by default) and was killed with SIGKILL',
      nextStep: 'Have it handle the signal, or change stopsignal or stopwaitsecs. start_process starts it.',
    };
  }
  let finding = 'it has not been started';
  if (process.times.stop > 0) finding = `it was stopped on request; it last ${describeEnd(facts)}`;
  else if (process.times.start > 0) finding = 'it was stopped on request, after it failed to spawn';
  return { kind: 'stopped', finding, nextStep: 'start_process starts it.' };
}

function judgeUp(facts: Facts, output: Output): Verdict {
  const { process, history, probe } = facts;
  const { lastEnd, events } = history;
  const past = describePast(facts);
  const { now } = process.times;
  const silence = output.lastAt === undefined ? '' : `; last output ${describeSpan(now - output.lastAt)} ago`;
  const uptime = `up for ${describeSpan(process.uptimeSeconds ?? 0)}`;
  if (probe?.failure) {
    return {
      kind: 'unresponsive',
      finding: `it is unresponsive, as it ${describeProbe(probe)}; ${uptime}${silence}${past}`,
      nextStep: 'Check what it waits for and that the probe is right; restart_process ends a hang.',
    };
  }
  const isExplained = lastEnd?.kind === 'stopped' || events.some(({ kind }) => kind === 'spawned');
  if (!isExplained && mayFlap(process) && (process.uptimeSeconds ?? 0) < DOUBT_SECONDS) {
    const age = process.times.now - process.times.start;
    return {
      kind: 'uncertain',
      finding: `it was restarted ${age} s ago, and whether it is flapping is uncertain, as ${whyUnknown(history)}${past}`,
      nextStep: 'Call diagnose_process again shortly: if the pid keeps changing, it is flapping.',
    };
  }
  if (process.state === 'STARTING') {
    return {
      kind: 'starting',
      finding: `it has not yet been up for its startsecs${past}`,
      nextStep: 'Call wait_for_process for RUNNING.',
    };
  }
  return probe
    ? { kind: 'healthy', finding: `it ${describeProbe(probe)}; ${uptime}${past}` }
    : { kind: 'running', finding: `it is running, not probed; ${uptime}${silence}${past}` };
}
