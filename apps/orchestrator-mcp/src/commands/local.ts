import fs from 'node:fs';
import { AppError, countOf, type Settings, untilAborted } from '@quarterdeck/base';
import type { CommandContext } from '@quarterdeck/mcp-core';
import type { Contact, ControlAnswer } from '../local/control.js';
import { filesIn } from '../local/files.js';
import { differenceFrom } from '../local/handover.js';
import { ifVacant, reach } from '../local/process.js';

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

function workOf({ active_runs, has_work, calls }: ControlAnswer): string {
  const parts = [
    active_runs > 0 ? countOf(active_runs, 'active run') : has_work && 'queued runs',
    calls > 0 && `${countOf(calls, 'call')} under way`,
  ];
  return parts.filter(Boolean).join(' and ');
}

function stateOf(contact: Contact, settings: Settings): Record<string, unknown> {
  const { version, started_at, started_by, database, active_runs, calls, has_work } = contact.answer;
  const { pid, url } = contact.note;
  const warning = differenceFrom(contact, settings)?.detail;
  return { pid, url, version, started_at, started_by, database, active_runs, calls, has_work, warning };
}

function describe(contact: Contact, settings: Settings): string {
  const { note, answer } = contact;
  const difference = differenceFrom(contact, settings);
  return [
    `The local coordinator is running, with ${workOf(answer) || 'no work'}.`,
    `pid       ${note.pid}`,
    `url       ${note.url}`,
    `version   ${answer.version}`,
    `started   ${answer.started_at}`,
    `database  ${answer.database}`,
    `log       ${filesIn(settings.home).log}`,
    ...(difference ? [`${difference.detail} ${difference.repair}`] : []),
  ].join('\n');
}

export async function showStatus({ json }: LocalFlags, context: CommandContext): Promise<void> {
  const settings = settingsOf(context);
  const contact = await reach(settings.home, 'status', context.signal);
  contact?.hangUp();
  const state = { running: Boolean(contact), ...(contact && stateOf(contact, settings)) };
  const text = contact ? describe(contact, settings) : NOT_RUNNING;
  context.terminal.stdout.write(`${json ? JSON.stringify(state, null, 2) : text}\n`);
}

/** A killed process leaves its agents at work, and they would go on until the next start. */
async function endOrphans(settings: Settings): Promise<number> {
  if (!fs.existsSync(filesIn(settings.home).lifeLock)) return 0;
  const { endLeftovers, stopGraceMs } = await import('@quarterdeck/agent-runner');
  const graceMs = stopGraceMs(settings);
  let count = 0;
  await ifVacant(settings.home, async () => void (count = await endLeftovers(settings.home, graceMs)));
  return count;
}

export async function stop({ json, force }: LocalFlags, context: CommandContext): Promise<void> {
  const { signal, terminal, setExitStatus } = context;
  const settings = settingsOf(context);
  const contact = await reach(settings.home, force ? 'force-stop' : 'stop', signal);
  if (contact?.answer.stopping) await Promise.race([contact.ended, untilAborted(signal)]);
  contact?.hangUp();
  signal.throwIfAborted();

  const orphans = contact ? 0 : await endOrphans(settings);
  const isRefused = contact !== undefined && !contact.answer.stopping;
  if (json) {
    const state = {
      running: isRefused,
      ...(contact && stateOf(contact, settings)),
      ...(orphans > 0 && { ended_leftovers: orphans }),
    };
    terminal.stdout.write(`${JSON.stringify(state, null, 2)}\n`);
    return setExitStatus(isRefused ? 1 : 0);
  }
  if (isRefused) {
    throw new AppError('conflict', `The local coordinator still has ${workOf(contact.answer) || 'work'}.`, {
      hint: 'Let it finish, stop the sessions with stop-agent-session, or add --force.',
    });
  }
  if (orphans > 0) {
    const what = countOf(orphans, 'agent or script', 'agents or scripts');
    terminal.stdout.write(`Ended ${what} that a killed process had left behind.\n`);
  }
  terminal.stdout.write(
    `${contact ? `Stopped the local coordinator (pid ${contact.note.pid}).` : NOT_RUNNING}\n`,
  );
}
