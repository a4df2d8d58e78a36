import { AppError } from '@quarterdeck/base';
import type { TurnOptions } from '@quarterdeck/coder-client';
import { hasStatus } from '@quarterdeck/coder-client/rules';
import type { Call } from '@quarterdeck/mcp-core';
import type { AgentRecord, Delivery, Interruption, WhenBusy } from '../repositories/conversation.js';
import { statusOf } from './status.js';

/** The error for an agent whose state rules out what was asked. */
export function notReady(record: AgentRecord, consequence: string): AppError {
  const { status, status_reason } = statusOf(record);
  const isComing = status === 'pending' || status === 'starting';
  const message = [`"${record.workspace.name}" is ${status}.`, status_reason, consequence]
    .filter(Boolean)
    .join(' ');
  return new AppError('conflict', message, {
    hint: isComing
      ? 'Call again when wait_for_agents says that it is idle.'
      : 'Call start_agent or restart_agent, or create another agent.',
    retryable: isComing,
  });
}

/** Coder words a task's wrong state as a bad request, a conflict or a bad gateway, depending on its version. */
export function isStateRefusal(record: AgentRecord, error: unknown): boolean {
  const { status } = statusOf(record);
  return (
    !record.conversation.runsOnServer &&
    status !== 'idle' &&
    status !== 'busy' &&
    hasStatus(error, 400, 404, 409, 502)
  );
}

/** Throws if the agent can take no input. Otherwise gives what the sender should know. */
export function checkReceiver(record: AgentRecord): string[] {
  const { status, status_reason } = statusOf(record);
  const build = record.workspace.latest_build;
  const isUp = build.status === 'running' && status !== 'disconnected';
  const isLeaving =
    status === 'deleting' || status === 'deleted' || (status === 'pending' && build.transition === 'delete');
  if (isLeaving || (!record.conversation.runsOnServer && (!isUp || status === 'starting')))
    throw notReady(record, 'Nothing was sent.');
  const isComing = status === 'pending' || status === 'starting';
  if (!isComing) return isUp ? [] : [`The agent is ${status}: ${status_reason ?? ''}`];
  return record.conversation.activity.state === 'busy'
    ? []
    : ["Its workspace is still starting, and a chat's tools fail until it is ready. Check its answer."];
}

export async function sendInput(
  record: AgentRecord,
  { input, whenBusy, options }: { input: string; whenBusy: WhenBusy; options: TurnOptions },
  { uninterrupted, deadline }: Call,
): Promise<Delivery> {
  const caveats = checkReceiver(record);
  // Interrupting a task and sending to it are two steps.
  const { queued, warnings } = await uninterrupted((signal) =>
    record.conversation.send(input, whenBusy, options, { signal, deadline }),
  );
  return { queued, warnings: [...caveats, ...warnings] };
}

export async function cancelWork(
  record: AgentRecord,
  clearQueue: boolean,
  { uninterrupted, deadline }: Call,
): Promise<Interruption> {
  const { status } = statusOf(record);
  if (!record.conversation.runsOnServer) {
    if (record.workspace.latest_build.transition !== 'start')
      return { wasWorking: false, hasEnded: true, queue: [] };
    if (
      record.workspace.latest_build.status !== 'running' ||
      status === 'starting' ||
      status === 'disconnected'
    )
      throw notReady(record, 'Its terminal cannot be reached.');
  }
  return uninterrupted((signal) => record.conversation.interrupt({ clearQueue }, { signal, deadline }));
}
