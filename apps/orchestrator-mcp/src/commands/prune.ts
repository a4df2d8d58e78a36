import { countOf, Deadline, stripTerminalEscapes } from '@quarterdeck/base';
import { type CommandContext, failedRow, ok, type Outcome, resultRow, warning } from '@quarterdeck/mcp-core';
import { exitStatusOf } from '@quarterdeck/terminal';
import type { Services } from '../facade/services.js';
import { discardAgentSessions } from '../facade/tools/discard-agent-sessions.js';
import { discardedRow, type DiscardRow, recoveryNote } from '../facade/worktrees/discarded.js';
import { type JobCall, Jobs } from '../facade/worktrees/jobs.js';
import { describeReason, findLeftovers, type Held, Leftover } from '../facade/worktrees/leftovers.js';
import { printWrapped } from './wrapped.js';

export interface PruneFlags {
  dryRun?: boolean;
  json?: boolean;
}

type Row = Leftover & DiscardRow;
type Pruned = Outcome<{ dry_run: boolean; results: Row[] }>;
type Call = Omit<JobCall, 'deadline'>;

/** Each step has this long, so that a silent runner ends the wait and a long list does not. */
const STEP_MS = 120_000;

const jobsFor = (call: Call): Promise<Jobs> => Jobs.for('prune', { ...call, deadline: Deadline.in(STEP_MS) });

async function clear({ session_id, runner_id, reason }: Leftover & Held, call: Call): Promise<DiscardRow> {
  try {
    // A merged session may have been given further work since it was listed.
    const which = reason === 'merged' ? { only_if_merged: true } : { runner_id };
    const result = await (await jobsFor(call)).run({ kind: 'discard', session_id, ...which });
    return discardedRow(session_id, result, call.services.redactor);
  } catch (error) {
    call.signal.throwIfAborted();
    return { ...failedRow(session_id, error), session_id, ref: null };
  }
}

async function pruneAll(call: Call, dry_run: boolean, onRow: (row: Row) => void): Promise<Pruned> {
  const { leftovers, note } = await findLeftovers(await jobsFor(call), call.signal);
  const results: Row[] = [];
  for (const leftover of leftovers) {
    const outcome = dry_run
      ? { ...resultRow(leftover.session_id, 'Would be discarded.'), ref: null }
      : await clear(leftover, call);
    results.push({ ...Leftover.parse(leftover), ...outcome });
    onRow(results.at(-1)!);
  }
  const failures = results.flatMap(({ error }) => error ?? []);
  const count = countOf(results.length, 'leftover');
  let message = `Cleared ${failures.length > 0 ? `${results.length - failures.length} of ` : ''}${count}.`;
  if (dry_run) message = `Would clear ${count}. Nothing was removed.`;
  if (results.length === 0) message = 'Found nothing to prune.';
  if (results.some(({ reason }) => reason === 'not_known_here'))
    message +=
      ' A session that is not known here was deleted, or belongs to another coordinator that uses the same home folder.';
  const warned = results.filter(({ status }) => status === 'warning').map(({ session_id }) => session_id);
  if (warned.length > 0) message += ` Read the rows of ${warned.join(', ')}.`;
  message += recoveryNote(results) + note;
  const data = { dry_run, results };
  if (failures[0]) return { status: 'error', message, data, error: { ...failures[0], message } };
  return (note || warned.length > 0 ? warning : ok)(message, data);
}

const describeRow = (row: Row): string =>
  [
    `${row.session_id} (${describeReason(row)}): ${row.branch} in ${row.repository} on ${row.hostname}`,
    row.error ? `Error: ${row.message} Next: ${row.error.hint}` : row.message,
  ].join('\n  ');

export async function prune(
  { dryRun = false, json }: PruneFlags,
  context: CommandContext<Services>,
): Promise<void> {
  const { signal, terminal } = context;
  const refusal = !dryRun && context.refusalOf(discardAgentSessions);
  if (refusal) throw refusal;
  const services = await context.services();
  const { source, redactor } = services;
  // Each ref is printed as soon as it exists, so that Ctrl+C loses none.
  const onRow = (row: Row): void => {
    if (!json) printWrapped(terminal, stripTerminalEscapes(describeRow(redactor.maskFields(row))));
  };
  const outcome = await source.use(
    (connect) =>
      pruneAll(
        { coordinator: () => connect(signal), services, signal, progress: () => undefined },
        dryRun,
        onRow,
      ),
    { signal, isRepeatable: false },
  );
  const shown = redactor.maskFields(outcome);
  const { message, error } = shown;
  if (json) terminal.stdout.write(`${JSON.stringify({ success: !error, ...shown }, null, 2)}\n`);
  else if (error) terminal.stderr.write(stripTerminalEscapes(`Error: ${message}\nNext: ${error.hint}\n`));
  else
    printWrapped(
      terminal,
      stripTerminalEscapes(`${shown.status === 'warning' ? 'Warning: ' : ''}${message}`),
    );
  context.setExitStatus(error ? exitStatusOf(error) : 0);
}
