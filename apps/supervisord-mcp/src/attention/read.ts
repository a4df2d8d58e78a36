import { AppError, isAppError } from '@quarterdeck/base';
import type { AttentionItem, AttentionList, ToolContext } from '@quarterdeck/mcp-core';
import type { Daemon } from '../hosts/daemon.js';
import { describeProbe } from '../probes/probes.js';
import type { Services } from '../services.js';
import { isoTime } from '../time/moment.js';
import { findDown } from './down.js';

const HOST_HINT = 'Start supervisord there, or correct SUPERVISORD_HOSTS.';

async function itemsOn(daemon: Daemon, signal: AbortSignal): Promise<AttentionItem[]> {
  const { host } = daemon;
  // The id holds no time: the log that dates a crash loop moves on while the loop lasts.
  const item = (kind: string, name: string, summary: string, since?: number): AttentionItem => ({
    id: `${kind}:${host ? `${host}/` : ''}${name}`,
    kind,
    urgency: 'high',
    subject: name,
    summary,
    since: since === undefined ? null : isoTime(since),
    next: { tool: 'diagnose_process', arguments: { name, ...(host && { host }) } },
    host,
  });
  const all = await daemon.supervisor.listProcesses(signal);
  const [down, probes] = await Promise.all([findDown(daemon, all, signal), daemon.probes.run(all, signal)]);
  for (const { process } of down) probes.delete(process.name);
  return [
    ...down.map(({ process, summary, since }) => item('process_down', process.name, summary, since)),
    ...[...probes]
      .filter(([, { failure }]) => failure)
      .map(([name, probe]) => item('process_unresponsive', name, `It runs, but ${describeProbe(probe)}.`)),
  ];
}

const notSetUp = (): AppError =>
  new AppError('not_configured', 'No supervisord is set up.', {
    hint: 'Set SUPERVISORD_URL or SUPERVISORD_CONFIG.',
    reason: 'not_set',
  });

/** The processes that are down or unresponsive, on every host. */
export async function readAttention({ services, signal }: ToolContext<Services>): Promise<AttentionList> {
  // Anything at all may own the default port.
  if (services.daemonIs === 'guessed') throw notSetUp();
  try {
    const { replies, warnings } = await services.hosts.read(undefined, signal, itemsOn);
    services.daemonIs = 'in_use';
    const silent = services.hosts.all.filter((daemon) => !replies.some((reply) => reply.daemon === daemon));
    return {
      items: replies.flatMap(({ value }) => value),
      problems: warnings.map((message, index) => ({ message, hint: HOST_HINT, host: silent[index]?.host })),
    };
  } catch (error) {
    // The system's package brings a config file, also to people who run nothing under it.
    throw services.daemonIs === 'installed' && isAppError(error) && error.code !== 'timeout'
      ? notSetUp()
      : error;
  }
}
