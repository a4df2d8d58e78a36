// The reply of get_process_status: one process with the cause of its failure, or the rows of several.
import { itemsThatFit, type Outcome, type ToolContext } from '@quarterdeck/mcp-core';
import { resolveName } from '../hosts/names.js';
import { withWarnings } from '../schemas.js';
import type { Services } from '../services.js';
import type { StatusReply, StatusRequest } from '../tools/get-process-status.js';
import { explainFailures } from './failures.js';
import { isUnhealthy } from './health.js';
import { describeRows, rowsOf, troubledFirst } from './process-rows.js';

export async function statusReply(
  { name, host }: StatusRequest,
  { services: { hosts }, signal }: ToolContext<Services>,
): Promise<Outcome<StatusReply>> {
  const { replies, warnings } = await hosts.read(host, signal, async (daemon, hostSignal) => {
    const found = await resolveName(daemon.supervisor, name, hostSignal);
    return { found, rows: await rowsOf(daemon, found, { usage: true }, hostSignal) };
  });
  const rows = troubledFirst(replies.flatMap(({ value }) => value.rows));
  if (rows.length > 1) {
    const processes = itemsThatFit(rows);
    const note =
      processes.length < rows.length ? ` Showing ${processes.length}; list_processes pages through all.` : '';
    return withWarnings(`Group: ${name.replace(/:\*?$/, '')} has ${describeRows(rows)}.${note}`, warnings, {
      processes,
    });
  }
  const {
    daemon,
    value: { found },
  } = replies[0]!;
  const [process, row] = [found[0]!, rows[0]!];
  const failure = (await explainFailures(daemon, found.filter(isUnhealthy), signal)).get(process.name);
  const flapping = row.flapping ? ' It keeps restarting: call diagnose_process.' : '';
  const probed = { passed: ', and passes its probe', failed: ` but ${row.detail}`, none: ', not probed' };
  const finding = failure
    ? `: ${failure.cause}`
    : process.state === 'RUNNING'
      ? probed[row.probe ?? 'none']
      : '';
  return withWarnings(`Process: ${process.name} is ${process.state}${finding}.${flapping}`, warnings, {
    process: {
      ...row,
      group: process.group,
      stdout_logfile: process.logFiles.stdout || undefined,
      stderr_logfile: process.logFiles.stderr || undefined,
      ...failure?.evidence,
    },
  });
}
