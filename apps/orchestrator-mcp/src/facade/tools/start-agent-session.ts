import { createHash } from 'node:crypto';
import path from 'node:path';
import { OPERATOR } from '@quarterdeck/auth';
import { AppError } from '@quarterdeck/base';
import { GitName, newId } from '@quarterdeck/coordinator-protocol';
import { changes } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { identityOn } from '../acting.js';
import { runTokenOf } from '../caller.js';
import { defineTool, type FacadeCall } from '../define-tool.js';
import { answerView } from '../sessions/answer-view.js';
import { worktreeArgumentsOf } from '../sessions/api-level.js';
import { delegate, requestFor, TurnInput } from '../sessions/delegation.js';
import type { Sessions } from '../sessions/sessions.js';
import { TurnReply } from '../sessions/turn-reply.js';

export const startAgentSession = defineTool({
  name: 'start_agent_session',
  title: 'Start an agent session',
  description:
    "Give a new agent a prompt, or parameters that fit its blueprint's schema. Mode sync waits for the answer; " +
    'async_poll returns at once; async_callback also resumes your session with the outcome. A repeated ' +
    'idempotency_key gives the same session. worktree gives it a git worktree of its own, from base: copy brings ' +
    'ignored files, the shell command setup runs first, and check must pass after its turn. With ask, what its ' +
    'permissions do not settle comes back in requests. The limits cover its children too.',
  input: z.object({
    agent_name: z.string().trim().optional(),
    ...TurnInput.shape,
    project_dir: z.string().trim().optional(),
    worktree: z.boolean().optional(),
    base: GitName.optional(),
    branch: GitName.optional(),
    idempotency_key: z.string().trim().max(200).optional(),
    title: z.string().trim().max(200).optional(),
    reference: z.string().trim().max(2000).optional().describe('What it is for, such as todo:5 or a URL.'),
  }),
  output: TurnReply,
  startsRun: true,
  annotations: changes({ destructive: false, idempotent: false, openWorld: true }),
  cli: { positional: ['prompt'], view: answerView },
  async handler(input, context) {
    const request = { ...requestFor(input, context), base: input.base, branch: input.branch };
    const misplaced = input.worktree ? [] : worktreeArgumentsOf(request);
    if (misplaced.length > 0) {
      throw new AppError(
        'invalid_input',
        `Only a session with a worktree takes ${misplaced.join(', ')}, so nothing was sent.`,
        {
          hint: 'Pass worktree: true as well, or do without.',
        },
      );
    }
    const key = input.idempotency_key || undefined;
    const demands = request.additional_demands;
    const { folder, hostname } = placeOf(input.project_dir || demands?.project_dir || undefined, context);
    const sessions = await context.sessions();
    return delegate(
      sessions,
      {
        ...request,
        type: 'start_session',
        // Chosen here, so that the session can be found even if the coordinator's reply is lost.
        session_id: key
          ? await sessionIdOf(key, request.parent_session_id, sessions, context.signal)
          : newId('ses'),
        agent_name: input.agent_name || undefined,
        project_dir: folder,
        additional_demands: hostname ? { ...demands, hostname: demands?.hostname ?? hostname } : demands,
        worktree: input.worktree,
        idempotency_key: key,
        title: input.title || undefined,
        reference: input.reference || undefined,
      },
      context,
    );
  },
});

/** A folder is relative to where the caller works, which the runner that takes the run cannot know. */
function placeOf(folder: string | undefined, context: FacadeCall): { folder?: string; hostname?: string } {
  const { placeChild } = context.services;
  const token = runTokenOf(context);
  if (token) return placeChild?.(token, folder) ?? { folder };
  const defaultProjectDir = context.services.defaultProjectDir?.();
  // The runner expands a `~`.
  if (!defaultProjectDir || /^~($|\/)/.test(folder ?? '')) return { folder };
  return { folder: path.resolve(defaultProjectDir, folder ?? '.') };
}

/** The same for each repeat, and different for each caller. */
async function sessionIdOf(
  key: string,
  parentId: string | null | undefined,
  { coordinator }: Sessions,
  signal: AbortSignal,
): Promise<string> {
  const { owner } = await identityOn(coordinator, signal);
  // The operator's ids are those that an older version chose.
  const parts = owner === OPERATOR ? [parentId, key] : [parentId, key, owner];
  const digest = createHash('sha256').update(JSON.stringify(parts));
  return `ses_${digest.digest('hex').slice(0, 12)}`;
}
