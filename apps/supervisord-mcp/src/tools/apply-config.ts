import { changes, countThatFits, fromRows, ResultRow } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { applyChanges } from '../config/apply.js';
import { ActionInput, Name } from '../schemas.js';
import { defineTool } from '../services.js';

const Names = z.array(z.string());
/** The lists of names need room too. */
const MAX_ROW_BYTES = 16_000;

export const applyConfig = defineTool({
  name: 'apply_config',
  title: 'Apply configuration changes',
  description:
    'Apply what reload_config previews, one group at a time: changed groups restart, removed ones stop, others keep running. Halts at the first failure.',
  input: z.object({
    groups: z.array(Name).min(1).optional().describe('Only these. By default all.'),
    host: ActionInput.shape.host,
    timeout_seconds: ActionInput.shape.timeout_seconds,
  }),
  output: z.object({
    added: Names,
    changed: Names,
    removed: Names,
    pending: Names,
    results: z.array(ResultRow),
  }),
  annotations: changes({ destructive: true, idempotent: true }),
  cli: {
    aliases: ['apply', 'update'],
    positional: ['groups'],
    view: ({ pending }) => [{ facts: { pending } }],
  },
  async handler({ groups, host }, context) {
    const daemon = context.services.hosts.one(host);
    const { applied, results, pending, isHalted } = await applyChanges(daemon, groups, context);
    const named = (wanted: string): string[] =>
      applied.filter(({ kind }) => kind === wanted).map(({ group }) => group);
    const { status, error, ...summary } = fromRows({ results }, { verb: 'Applied', noun: 'group' });
    const shown = results.slice(-countThatFits(results.toReversed(), MAX_ROW_BYTES));
    const notes = [
      results.length > 0 ? summary.message : 'Nothing was applied.',
      results.length > 1 && error && results.at(-1)!.message,
      results.length === 0 &&
        !isHalted &&
        `The files match what is running${groups ? ' for these groups' : ''}.`,
      isHalted && 'It halted there; call apply_config again for the rest.',
      pending.length > 0 && 'The groups under pending differ from the files and were not touched.',
      shown.length < results.length && `Showing the last ${shown.length} rows.`,
    ];
    const message = notes.filter(Boolean).join(' ');
    return {
      status: status === 'ok' && isHalted ? 'warning' : status,
      message,
      error: error && { ...error, message },
      data: {
        added: named('added'),
        changed: named('changed'),
        removed: named('removed'),
        pending,
        results: shown,
      },
    };
  },
});
