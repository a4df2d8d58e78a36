import { matchesGlob } from '@quarterdeck/base';
import * as z from 'zod';

export const STATUSES = [
  'pending',
  'starting',
  'idle',
  'busy',
  'disconnected',
  'stopping',
  'stopped',
  'failed',
  'canceling',
  'canceled',
  'deleting',
  'deleted',
] as const;
export type Status = (typeof STATUSES)[number];

export const AgentName = z.string().trim().min(1).max(32);

export const NamePattern = z.string().trim().min(1).max(100).describe('Such as ticket-*.');

export function matchesName(name: string, pattern: string): boolean {
  return matchesGlob(name.toLowerCase(), pattern.toLowerCase());
}

/** Checked but not trimmed: the text reaches a chat as it was written. */
export const Prompt = z.string().refine((text) => text.trim() !== '', 'must not be blank');

export const WaitSeconds = z.int().min(1).max(600).optional();

export const Steering = z.object({
  model: z.string().trim().min(1).max(200).optional(),
  effort: z.enum(['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max']).optional(),
  plan: z.boolean().optional().describe('true: plan and ask first. false: act.'),
});
export type Steering = z.output<typeof Steering>;

export const ChangedFile = z.object({
  path: z.string(),
  status: z.enum(['added', 'modified', 'deleted', 'renamed']),
  /** Lines. Null for a binary file. */
  added: z.int().nullable(),
  removed: z.int().nullable(),
  old_path: z.string().optional(),
  uncommitted: z.boolean().optional(),
});
export type ChangedFile = z.output<typeof ChangedFile>;

export const PullRequest = z.object({
  url: z.string().nullable(),
  number: z.int().nullable(),
  state: z.string().nullable(),
  review: z.enum(['approved', 'changes_requested']).nullable(),
});
export type PullRequest = z.output<typeof PullRequest>;

const AgentSummary = z.object({
  name: z.string(),
  status: z.enum(STATUSES),
  status_reason: z.string().nullable(),
  project: z.string().nullable(),
  role: z.string().nullable(),
  last_task: z.string().nullable(),
  created_at: z.string().nullable(),
  // Flat, so that a list of agents renders as a table.
  pull_request_url: z.string().optional(),
  pull_request_state: z.string().optional(),
  review: z.string().optional(),
  attention: z.string().optional(),
  // New fields go last, since scripts read the table's columns by position.
  status_since: z.string().nullable(),
});

/** An agent in a list. Its cost is null where Coder does not tell it. */
export const AgentRow = AgentSummary.extend({ cost_usd: z.number().nullable().optional() });
export type AgentRow = z.output<typeof AgentRow>;

export const Agent = AgentSummary.extend({
  updated_at: z.string().nullable(),
  workspace_id: z.string(),
  kind: z.enum(['chat', 'task']),
  conversation_id: z.string(),
  delete_needs_force: z.boolean(),
});
export type Agent = z.output<typeof Agent>;

/**
 * One reply has room for no more.
 * @limit Agents in one wait. More are refused.
 */
export const MAX_WATCHED = 200;

export const LOG_SOURCES = ['conversation', 'build', 'startup'] as const;

export const FAILURE_CAUSES = ['build', 'quota', 'startup', 'model', 'agent'] as const;
