import { ok, type Outcome, ResultRow, warning } from '@quarterdeck/mcp-core';
import type { ProcessInfo } from '@quarterdeck/supervisord-client';
import * as z from 'zod';
import { maskOutput } from './logs/masking.js';

export const Name = z.string().trim().min(1).max(500);
export const Target = Name.describe('A process (web, shop:web), group (shop), glob (web*) or all.');

export const STATES = [
  'STOPPED',
  'STARTING',
  'RUNNING',
  'BACKOFF',
  'STOPPING',
  'EXITED',
  'FATAL',
  'UNKNOWN',
] as const;

/** A search finds every newer match again for each page. */
export const MAX_SEARCH_OFFSET = 2000;

export const HostInput = { host: z.string().trim().optional().describe('With several hosts.') };

/** A reply that is a warning if, for example, a host was left out. */
export function withWarnings<Data>(message: string, warnings: string[], data: Data): Outcome<Data> {
  return warnings.length > 0 ? warning([message, ...warnings].join(' '), data) : ok(message, data);
}

export const ActionInput = z.object({
  name: Target,
  ...HostInput,
  timeout_seconds: z.int().min(1).max(3600).optional().describe('How long to wait for the result.'),
});

/** What is known of the last failure of a process. */
export const FailureFields = {
  exit_status: z.int().optional(),
  signal: z.string().optional(),
  last_output: z.array(z.string()).optional(),
};

export const ActionRow = ResultRow.extend({
  state: z.string().optional(),
  pid: z.int().nullable().optional(),
  ...FailureFields,
});
export type ActionRow = z.output<typeof ActionRow>;
export const ActionOutput = z.object({ results: z.array(ActionRow), total_count: z.int() });

/** Of a process and its descendants. `cpu_percent` is the mean since its start, where 100 is one core. */
export const Usage = z.object({
  cpu_seconds: z.number(),
  cpu_percent: z.number(),
  memory_mb: z.number(),
  process_count: z.int(),
});
export type Usage = z.output<typeof Usage>;

export const ProcessRow = z.object({
  host: z.string().optional(),
  name: z.string(),
  state: z.string(),
  pid: z.int().nullable(),
  uptime_seconds: z.int().optional(),
  detail: z.string().optional(),
  flapping: z.boolean().optional(),
  ...Usage.partial().shape,
  probe: z.enum(['passed', 'failed']).optional(),
});

export const describeExit = (status: number): string =>
  status < 0 ? 'Ended by a signal' : `Exit status ${status}`;

export function toProcessRow({
  name,
  state,
  pid,
  uptimeSeconds,
  exitStatus,
  spawnError,
}: ProcessInfo): z.output<typeof ProcessRow> {
  const row: z.output<typeof ProcessRow> = { name, state, pid };
  if (uptimeSeconds !== null) row.uptime_seconds = uptimeSeconds;
  if (spawnError) row.detail = maskOutput(spawnError);
  if (exitStatus !== null) row.detail = describeExit(exitStatus);
  return row;
}
