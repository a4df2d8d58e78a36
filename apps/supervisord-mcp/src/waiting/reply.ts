// The reply of wait_for_process: it picks the kind of wait, and turns its result into rows.
import { AppError } from '@quarterdeck/base';
import { itemsThatFit, type Outcome, type ToolContext } from '@quarterdeck/mcp-core';
import { isUnhealthy } from '../diagnosis/health.js';
import { troubledFirst } from '../diagnosis/process-rows.js';
import { onlyOne } from '../hosts/names.js';
import { Matcher } from '../logs/matcher.js';
import { toProcessRow } from '../schemas.js';
import type { Services } from '../services.js';
import type { WaitReply, WaitRequest } from '../tools/wait-for-process.js';
import { waitForFailure } from './for-failure.js';
import { waitForLine } from './for-line.js';
import { waitForState } from './for-state.js';
import type { WaitResult } from './watch.js';

export async function waitReply(
  { name, host, state, pattern, stderr, cursor, failure }: WaitRequest,
  context: ToolContext<Services>,
): Promise<Outcome<WaitReply>> {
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
}

function present(
  outcome: Outcome<WaitResult>,
  host: string | undefined,
  warnings: string[],
): Outcome<WaitReply> {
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
