import { AppError } from '@quarterdeck/base';
import { itemsThatFit, type Outcome, READS } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { waitForLine, waitForState, type WaitResult } from '../control/waiting.js';
import { isUnhealthy } from '../diagnosis/health.js';
import { troubledFirst } from '../diagnosis/process-rows.js';
import { resolveName } from '../hosts/names.js';
import { Matcher } from '../logs/matcher.js';
import { ActionInput, ProcessRow, toProcessRow } from '../schemas.js';
import { defineTool } from '../services.js';
import { processesView } from '../views.js';

const Output = z.object({
  reached: z.boolean(),
  processes: z.array(ProcessRow),
  line: z.string().optional(),
  earlier_line: z.string().optional(),
  cursor: z.string().optional(),
});

export const waitForProcess = defineTool({
  name: 'wait_for_process',
  title: 'Wait for a state or a log line',
  description: 'Wait for a state (default RUNNING) or a new log line. Ends early if it cannot come.',
  input: ActionInput.extend({
    state: z.enum(['RUNNING', 'STOPPED', 'EXITED', 'FATAL', 'STARTING', 'BACKOFF', 'STOPPING']).optional(),
    pattern: z.string().min(1).max(1000).optional().describe('A regular expression.'),
    stderr: z.boolean().default(false),
    cursor: z.string().optional().describe('From get_logs: match after it.'),
  }),
  output: Output,
  annotations: READS,
  cli: {
    aliases: ['wait'],
    view: ({ reached, processes, line, earlier_line, cursor }) => [
      ...(reached ? [] : processesView({ processes })),
      { facts: { line, earlier_line, cursor: reached ? undefined : cursor } },
    ],
  },
  async handler({ name, host, state, pattern, stderr, cursor }, context) {
    const { services, signal } = context;
    if (pattern ? state : cursor || stderr) {
      throw new AppError('invalid_input', 'A wait is for either a state or a pattern.', {
        hint: 'Pass state alone, or pattern with stderr and cursor as needed.',
      });
    }
    if (pattern) {
      const matcher = new Matcher(pattern);
      // A cursor belongs to one host's file.
      const named = cursor ? services.hosts.one(host).host : host;
      const { daemon, process, warnings } = await services.hosts.findProcess(name, named, signal);
      const query = { matcher, stream: stderr ? 'stderr' : 'stdout', cursor } as const;
      const outcome = await waitForLine(daemon, process, query, context).finally(() => matcher.close());
      return present(outcome, daemon.host, warnings);
    }
    const { replies, warnings } = await services.hosts.read(host, signal, ({ supervisor }, hostSignal) =>
      resolveName(supervisor, name, hostSignal),
    );
    if (replies.length > 1) {
      throw new AppError('ambiguous', `Several hosts have "${name}".`, {
        hint: `Pass host: ${replies.map(({ daemon }) => daemon.host).join(', ')}.`,
      });
    }
    const { daemon, value: targets } = replies[0]!;
    return present(await waitForState(daemon, targets, state ?? 'RUNNING', context), daemon.host, warnings);
  },
});

function present(
  outcome: Outcome<WaitResult>,
  host: string | undefined,
  warnings: string[],
): Outcome<z.input<typeof Output>> {
  const { processes, earlierLine, ...facts } = outcome.data!;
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
    data: { ...facts, processes: shown, earlier_line: earlierLine },
  };
}
