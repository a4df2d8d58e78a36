import { AppError } from '@quarterdeck/base';
import { itemsThatFit, type Outcome, READS } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { isUnhealthy } from '../diagnosis/health.js';
import { troubledFirst } from '../diagnosis/process-rows.js';
import { onlyOne } from '../hosts/names.js';
import { Matcher } from '../logs/matcher.js';
import { ActionInput, FailureFields, ProcessRow, toProcessRow } from '../schemas.js';
import { defineTool } from '../services.js';
import { processesView } from '../views.js';
import { waitForFailure } from '../waiting/for-failure.js';
import { waitForLine } from '../waiting/for-line.js';
import { waitForState } from '../waiting/for-state.js';
import type { WaitResult } from '../waiting/watch.js';

const Output = z.object({
  reached: z.boolean(),
  processes: z.array(ProcessRow),
  line: z.string().optional(),
  earlier_line: z.string().optional(),
  cursor: z.string().optional(),
  ...FailureFields,
});

export const waitForProcess = defineTool({
  name: 'wait_for_process',
  title: 'Wait for a state, a log line or a crash',
  description: 'Wait for a state (default RUNNING), a new log line or a crash. Ends early if it cannot come.',
  input: ActionInput.extend({
    state: z.enum(['RUNNING', 'STOPPED', 'EXITED', 'FATAL', 'STARTING', 'BACKOFF', 'STOPPING']).optional(),
    pattern: z.string().min(1).max(1000).optional().describe('A regular expression.'),
    stderr: z.boolean().default(false),
    cursor: z.string().optional().describe('From get_logs: match after it.'),
    failure: z.boolean().optional().describe('The next crash.'),
  }),
  output: Output,
  annotations: READS,
  cli: {
    aliases: ['wait'],
    view: ({ reached, processes, line, earlier_line, cursor, last_output }) => [
      ...(reached ? [] : processesView({ processes })),
      { facts: { line, earlier_line, last_output, cursor: reached ? undefined : cursor } },
    ],
  },
  async handler({ name, host, state, pattern, stderr, cursor, failure }, context) {
    const { services, signal } = context;
    if ([state, pattern, failure].filter(Boolean).length > 1 || (!pattern && (cursor || stderr))) {
      throw new AppError('invalid_input', 'A wait is for one of a state, a pattern and a failure.', {
        hint: 'Pass state alone, failure alone, or pattern with stderr and cursor as needed.',
      });
    }
    const matcher = pattern ? new Matcher(pattern) : undefined;
    // A cursor belongs to one host's file.
    const named = cursor ? services.hosts.one(host).host : host;
    const { daemon, processes, warnings } = await services.hosts.findProcesses(name, named, signal);
    const wait = (): Promise<Outcome<WaitResult>> => {
      if (failure) return waitForFailure(daemon, processes, context);
      if (!matcher) return waitForState(daemon, processes, state ?? 'RUNNING', context);
      const query = { matcher, stream: stderr ? 'stderr' : 'stdout', cursor } as const;
      return waitForLine(daemon, onlyOne(processes, name), query, context).finally(() => matcher.close());
    };
    return present(await wait(), daemon.host, warnings);
  },
});

function present(
  outcome: Outcome<WaitResult>,
  host: string | undefined,
  warnings: string[],
): Outcome<z.input<typeof Output>> {
  const { processes, earlierLine, failure, ...facts } = outcome.data!;
  const rows = troubledFirst(
    processes.map((process) => ({ host, ...toProcessRow(process), isTroubled: isUnhealthy(process) })),
  );
  const shown = itemsThatFit(rows);
  const cut =
    shown.length < rows.length ? [`Showing ${shown.length}; list_processes pages through all.`] : [];
  return {
    ...outcome,
    status: outcome.status === 'ok' && warnings.length > 0 ? 'warning' : outcome.status,
    message: [outcome.message, ...cut, ...warnings].join(' '),
    data: { ...facts, ...failure, processes: shown, earlier_line: earlierLine },
  };
}
