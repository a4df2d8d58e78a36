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

/** Checked but not trimmed: the text reaches a chat as it was written. */
export const Prompt = z.string().refine((text) => text.trim() !== '', 'must not be blank');

export const AgentSummary = z.object({
  name: z.string(),
  status: z.enum(STATUSES),
  status_reason: z.string().nullable(),
  project: z.string().nullable(),
  role: z.string().nullable(),
  last_task: z.string().nullable(),
  created_at: z.string().nullable(),
});

export const Agent = AgentSummary.extend({
  updated_at: z.string().nullable(),
  workspace_id: z.string(),
  kind: z.enum(['chat', 'task']),
  conversation_id: z.string(),
  delete_needs_force: z.boolean(),
});
export type Agent = z.output<typeof Agent>;
