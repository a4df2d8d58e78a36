import { changes, fromRows } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { discardSessions } from '../worktrees/discard.js';
import { DiscardRow, recoveryNote } from '../worktrees/discarded.js';
import { Jobs } from '../worktrees/jobs.js';
import { Leftover, leftoversView, listLeftovers } from '../worktrees/leftovers.js';

export const discardAgentSessions = defineTool({
  name: 'discard_agent_sessions',
  title: "Discard sessions' worktrees",
  description:
    "Remove sessions' worktrees and branches. A git ref keeps the work, committed or not. delete also deletes the " +
    'sessions. Without session_ids it only lists what merged and deleted sessions left.',
  input: z.object({
    session_ids: z.array(z.string().trim().min(1).max(200)).max(50).optional(),
    delete: z.boolean().default(false),
  }),
  output: z.object({ results: z.array(DiscardRow), leftovers: z.array(Leftover).optional() }),
  annotations: changes({ destructive: true, idempotent: true }),
  cli: {
    aliases: ['discard'],
    positional: ['session_ids'],
    view: ({ leftovers = [] }) => leftoversView(leftovers),
  },
  async handler({ session_ids = [], delete: alsoDelete }, context) {
    const jobs = await Jobs.for('discard_agent_sessions', context);
    if (session_ids.length === 0) return listLeftovers(jobs, context);
    const results = await discardSessions(jobs, [...new Set(session_ids)], { alsoDelete }, context);
    const outcome = fromRows({ results }, { verb: 'Discarded', noun: 'session' });
    const bare = results.filter(({ removed }) => removed === false).length;
    const bareNote = bare > 0 && results.length > 1 ? ` ${bare} had nothing left to remove.` : '';
    return { ...outcome, message: outcome.message + bareNote + recoveryNote(results) };
  },
});
