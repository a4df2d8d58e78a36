import { hasStatus } from '@quarterdeck/coder-client';
import { ToolError } from '@quarterdeck/mcp-core';
import type { AgentRecord, Delivery } from '../repositories/conversation.js';
import type { Directory } from './directory.js';
import { statusOf } from './status.js';

/** The error for an agent whose state rules out what was asked. */
export function notReady(record: AgentRecord, consequence: string): ToolError {
  const { status, status_reason } = statusOf(record);
  const isComing = status === 'pending' || status === 'starting';
  const message = [`"${record.workspace.name}" is ${status}.`, status_reason, consequence]
    .filter(Boolean)
    .join(' ');
  return new ToolError('conflict', message, {
    hint: isComing
      ? 'Call again when get_agent_details shows idle.'
      : 'Start or repair its workspace in Coder, or create another agent.',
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

export class Messenger {
  constructor(private readonly directory: Pick<Directory, 'require'>) {}

  async send(name: string, input: string, signal: AbortSignal): Promise<Delivery & { name: string }> {
    const record = await this.directory.require(name, signal);
    const { workspace, conversation } = record;
    const { status, status_reason } = statusOf(record);
    const build = workspace.latest_build;
    const isUp = build.status === 'running' && status !== 'disconnected';
    const isLeaving =
      status === 'deleting' ||
      status === 'deleted' ||
      (status === 'pending' && build.transition === 'delete');
    if (isLeaving || (!conversation.runsOnServer && (!isUp || status === 'starting')))
      throw notReady(record, 'Nothing was sent.');

    const { queued, warnings } = await conversation.send(input, signal);
    const isComing = status === 'pending' || status === 'starting';
    const caveats = isUp || isComing ? [] : [`The agent is ${status}: ${status_reason ?? ''}`];
    return { name: workspace.name, queued, warnings: [...caveats, ...warnings] };
  }
}
