import { AppError } from '@quarterdeck/base';
import { changes, failed, ok, type Tool, warning } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { STATUSES, WaitSeconds } from '../../agent.js';
import { actOnSelection, AgentSelection } from '../../bulk.js';
import { defineTool } from '../../define-tool.js';
import type { Services } from '../../services.js';
import { describeHalt } from '../../services/halt.js';
import { statusOf, warningOf } from '../../services/status.js';
import { oneOrMany, preview } from './selection.js';

const WORDS = {
  start: { order: 'Start', verb: 'Started', already: 'was running already' },
  stop: { order: 'Stop', verb: 'Stopped', already: 'was stopped already' },
};

const output = oneOrMany({ agent_name: z.string(), status: z.enum(STATUSES), dropped: z.array(z.string()) });

/** Stopping and starting differ only in their words. */
export function transitionTool(
  transition: 'start' | 'stop',
  texts: { title: string; description: string },
): Tool<Services> {
  const { order, verb, already } = WORDS[transition];
  const name = `${transition}_agent`;
  return defineTool({
    name,
    ...texts,
    input: AgentSelection.extend({ timeout_seconds: WaitSeconds }),
    output,
    annotations: changes({ destructive: transition === 'stop', idempotent: true }),
    cli: { positional: ['agent_name'], several: { list: 'agent_names' } },
    handler: (selection, context) =>
      actOnSelection<z.input<typeof output>>(
        selection,
        context,
        selection.dry_run ? `Would ${transition}` : verb,
        async (wanted, call) => {
          const before = await call.directory.require(wanted, call.signal);
          const { conversation } = before;
          const agent_name = before.workspace.name;
          if (selection.dry_run) {
            const { status } = statusOf(before);
            const isCut = transition === 'stop' && conversation.activity.state === 'busy';
            const notes = [isCut && 'Its work would be interrupted, and its queued messages dropped.'];
            return preview(`${order} "${agent_name}", which is ${status}.`, notes, { agent_name, status });
          }

          const { result, workspace, halt } = await context.services.lifecycle[transition](before, call);
          // A task's report stems from before the build, so it says nothing about now.
          const isStale = result === 'done' && !conversation.runsOnServer;
          const after = {
            workspace,
            conversation: isStale
              ? { ...conversation, activity: { state: 'starting' as const } }
              : conversation,
          };
          const { status, status_reason } = statusOf(after);
          const data = { agent_name, status, dropped: halt?.queue.length ? halt.queue : undefined };
          const halted = halt ? describeHalt(halt) : '';
          const say = (...sentences: (string | false | undefined)[]): string =>
            sentences.filter(Boolean).join(' ');
          if (result === 'undone') {
            const message = `"${agent_name}" did ${transition}, but a later build has undone that.`;
            const hint = `Its chat or another client did so. Check it with get_agent_details, then call ${name} again.`;
            return failed(new AppError('conflict', say(message, halted), { hint }), data);
          }
          if (result === 'pending')
            return warning(
              say(`"${agent_name}" is still ${status}.`, halted, `Call ${name} again to wait for it.`),
              data,
            );
          const caveat = say(
            halt?.hasEnded === false && 'Its chat was not seen to stop: check it with get_agent_details.',
            (status === 'failed' || status === 'disconnected') &&
              `It is ${status}. ${status_reason} Try restart_agent.`,
            warningOf(after),
          );
          const done = result === 'done' ? `${verb} "${agent_name}".` : `"${agent_name}" ${already}.`;
          return (caveat || halted ? warning : ok)(say(done, halted, caveat), data);
        },
      ),
  });
}
