import { changes, ok, type Tool, warning } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { STATUSES, WaitSeconds } from '../../agent.js';
import { actOnSelection, AgentSelection } from '../../bulk.js';
import { defineTool } from '../../define-tool.js';
import type { Services } from '../../services.js';
import { statusOf } from '../../services/status.js';
import { oneOrMany } from './selection.js';

const WORDS = {
  start: { verb: 'Started', already: 'was running already' },
  stop: { verb: 'Stopped', already: 'was stopped already' },
};

/** Stopping and starting differ only in their words. */
export function transitionTool(
  transition: 'start' | 'stop',
  texts: { title: string; description: string },
): Tool<Services> {
  const { verb, already } = WORDS[transition];
  const name = `${transition}_agent`;
  return defineTool({
    name,
    ...texts,
    input: AgentSelection.extend({ timeout_seconds: WaitSeconds }),
    output: oneOrMany({ agent_name: z.string(), status: z.enum(STATUSES) }),
    annotations: changes({ destructive: transition === 'stop', idempotent: true }),
    cli: { positional: ['agent_name'], several: { list: 'agent_names' } },
    handler: (selection, context) =>
      actOnSelection(selection, context, verb, async (wanted, call) => {
        const before = await call.directory.require(wanted, call.signal);
        const { result, workspace } = await context.services.lifecycle.move(
          transition,
          before.workspace,
          call,
        );
        const { conversation } = before;
        // A task's report stems from before the build, so it says nothing about now.
        const isStale = result === 'done' && !conversation.runsOnServer;
        const { status, status_reason } = statusOf({
          workspace,
          conversation: isStale ? { ...conversation, activity: { state: 'starting' } } : conversation,
        });
        const data = { agent_name: workspace.name, status };
        if (result === 'pending')
          return warning(`"${workspace.name}" is still ${status}. Call ${name} again to wait for it.`, data);
        const done = result === 'done' ? `${verb} "${workspace.name}".` : `"${workspace.name}" ${already}.`;
        if (transition === 'stop' && conversation.runsOnServer && conversation.activity.state === 'busy')
          return warning(
            `${done} Its chat was working and can start it again: call cancel_agent_task.`,
            data,
          );
        return status === 'failed' || status === 'disconnected'
          ? warning(`${done} It is ${status}. ${status_reason} Try restart_agent.`, data)
          : ok(done, data);
      }),
  });
}
