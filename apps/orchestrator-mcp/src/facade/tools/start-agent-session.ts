import { GitName } from '@quarterdeck/coordinator-protocol';
import { changes } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { answerView } from '../sessions/answer-view.js';
import { delegate, requestFor, TurnInput } from '../sessions/delegation.js';
import { checkWorktreeArguments, placeOf, sessionIdFor } from '../sessions/new-session.js';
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
    const { project_dir, worktree, base, branch } = input;
    const start = {
      ...requestFor(input, context),
      project_dir,
      worktree,
      base,
      branch,
      agent_name: input.agent_name || undefined,
      idempotency_key: input.idempotency_key || undefined,
      title: input.title || undefined,
      reference: input.reference || undefined,
    };
    checkWorktreeArguments(start);
    const place = placeOf(start, context);
    const sessions = await context.sessions();
    const session_id = await sessionIdFor(start, sessions, context.signal);
    return delegate(sessions, { ...start, ...place, type: 'start_session', session_id }, context);
  },
});
