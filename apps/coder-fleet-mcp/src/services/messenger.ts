import { AppError } from '@quarterdeck/base';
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

export async function sendInput(
  record: AgentRecord,
  input: string,
  whenBusy: WhenBusy,
  { uninterrupted, deadline }: Call,
): Promise<Delivery> {
  const { workspace, conversation } = record;
  const { status, status_reason } = statusOf(record);
  const build = workspace.latest_build;
  const isUp = build.status === 'running' && status !== 'disconnected';
  const isLeaving =
    status === 'deleting' || status === 'deleted' || (status === 'pending' && build.transition === 'delete');
  if (isLeaving || (!conversation.runsOnServer && (!isUp || status === 'starting')))
    throw notReady(record, 'Nothing was sent.');

  // Interrupting a task and sending to it are two steps.
  const { queued, warnings } = await uninterrupted((signal) =>
    conversation.send(input, whenBusy, { signal, deadline }),
  );
  const isComing = status === 'pending' || status === 'starting';
  const caveats = isUp || isComing ? [] : [`The agent is ${status}: ${status_reason ?? ''}`];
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
