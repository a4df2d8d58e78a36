import fs from 'node:fs';
import { AppError, countOf, type Settings, untilAborted } from '@quarterdeck/base';
import type { CommandContext } from '@quarterdeck/mcp-core';
import type { ControlConnection, ProcessState } from '../local/control.js';
import { filesIn } from '../local/files.js';
import { anyDifferenceFrom } from '../local/handover.js';
import { connectIfRunning, ifNotRunning } from '../local/process.js';

export interface LocalFlags {
  json?: boolean;
  force?: boolean;
}

const NOT_RUNNING = 'The local coordinator is not running. The first call that needs it starts it.';

function settingsOf({ open }: CommandContext): Settings {
  const { settings } = open();
  // The file may name another home folder.
  if (settings.problem) throw settings.problem;
  return settings;
}

function workOf({ active_runs, has_work, calls }: ProcessState): string {
  const parts = [
    active_runs > 0 ? countOf(active_runs, 'active run') : has_work && 'queued runs or work on worktrees',
    calls > 0 && `${countOf(calls, 'call')} under way`,
  ];
  return parts.filter(Boolean).join(' and ');
}

function stateOf(control: ControlConnection, settings: Settings): Record<string, unknown> {
  const { version, started_at, started_by, database, active_runs, calls, has_work } = control.state;
  const { pid, url } = control.pidFile;
  const warning = anyDifferenceFrom(control, settings)?.detail;
  return { pid, url, version, started_at, started_by, database, active_runs, calls, has_work, warning };
}

function describe(control: ControlConnection, settings: Settings): string {
  const { pidFile, state } = control;
  const difference = anyDifferenceFrom(control, settings);
  return [
    `The local coordinator is running, with ${workOf(state) || 'no work'}.`,
    `pid       ${pidFile.pid}`,
    `url       ${pidFile.url}`,
    `version   ${state.version}`,
    `started   ${state.started_at}`,
    `database  ${state.database}`,
    `log       ${filesIn(settings.home).log}`,
    ...(difference ? [`${difference.detail} ${difference.repair}`] : []),
  ].join('\n');
}

export async function showStatus({ json }: LocalFlags, context: CommandContext): Promise<void> {
  const settings = settingsOf(context);
  const control = await connectIfRunning(settings.home, 'status', context.signal);
  control?.close();
  const shown = { running: Boolean(control), ...(control && stateOf(control, settings)) };
  const text = control ? describe(control, settings) : NOT_RUNNING;
  context.terminal.stdout.write(`${json ? JSON.stringify(shown, null, 2) : text}\n`);
}

/** A killed process leaves its agents at work, and they would go on until the next start. */
async function endOrphans(settings: Settings): Promise<number> {
  if (!fs.existsSync(filesIn(settings.home).lifeLock)) return 0;
  const { endLeftovers, RUNNER_SETTINGS } = await import('@quarterdeck/agent-runner');
  const graceMs = settings.get(RUNNER_SETTINGS.stopGraceMs);
  let count = 0;
  await ifNotRunning(settings.home, async () => void (count = await endLeftovers(settings.home, graceMs)));
  return count;
}

export async function stop({ json, force }: LocalFlags, context: CommandContext): Promise<void> {
  const { signal, terminal, setExitStatus } = context;
  const settings = settingsOf(context);
  const control = await connectIfRunning(settings.home, force ? 'force-stop' : 'stop', signal);
  if (control?.state.stopping) await Promise.race([control.ended, untilAborted(signal)]);
  control?.close();
  signal.throwIfAborted();

  const orphans = control ? 0 : await endOrphans(settings);
  const isRefused = control !== undefined && !control.state.stopping;
  if (json) {
    const shown = {
      running: isRefused,
      ...(control && stateOf(control, settings)),
      ...(orphans > 0 && { ended_leftovers: orphans }),
    };
    terminal.stdout.write(`${JSON.stringify(shown, null, 2)}\n`);
    return setExitStatus(isRefused ? 1 : 0);
  }
  if (isRefused) {
    throw new AppError('conflict', `The local coordinator still has ${workOf(control.state) || 'work'}.`, {
      hint: 'Let it finish, stop the sessions with stop-agent-session, or add --force.',
    });
  }
  if (orphans > 0) {
    const what = countOf(orphans, 'agent or script', 'agents or scripts');
    terminal.stdout.write(`Ended ${what} that a killed process had left behind.\n`);
  }
  terminal.stdout.write(
    `${control ? `Stopped the local coordinator (pid ${control.pidFile.pid}).` : NOT_RUNNING}\n`,
  );
}
