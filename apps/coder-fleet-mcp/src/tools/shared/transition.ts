import { changes, type Tool } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { STATUSES, WaitSeconds } from '../../agent.js';
import { AgentSelection } from '../../bulk.js';
import { defineTool } from '../../define-tool.js';
import type { Services } from '../../services.js';
import { oneOrMany } from './selection.js';

const Output = oneOrMany({ agent_name: z.string(), status: z.enum(STATUSES), dropped: z.array(z.string()) });

export type Transition = 'start' | 'stop';
export type TransitionReply = z.input<typeof Output>;

/** Stopping and starting differ only in their words. */
export function transitionTool(
  transition: Transition,
  texts: { title: string; description: string },
): Tool<Services> {
  return defineTool({
    name: `${transition}_agent`,
    ...texts,
    input: AgentSelection.extend({ timeout_seconds: WaitSeconds }),
    output: Output,
    annotations: changes({ destructive: transition === 'stop', idempotent: true }),
    cli: { positional: ['agent_name'], several: { list: 'agent_names' } },
    handler: (selection, context) => context.services.replies.stopOrStart(transition, selection, context),
  });
}
