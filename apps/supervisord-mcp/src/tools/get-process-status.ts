import { itemsThatFit, READS } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { isUnhealthy } from '../diagnosis/health.js';
import { describeRows, rowsOf, troubledFirst } from '../diagnosis/process-rows.js';
import { resolveName } from '../hosts/names.js';
import { FailureFields, HostInput, ProcessRow, Target, withWarnings } from '../schemas.js';
import { processesView } from '../views.js';

export const getProcessStatus = defineTool({
  name: 'get_process_status',
  title: 'Get the status of a process or group',
  description:
    'The state, CPU and memory of one process, with its true exit status and last output if it failed; or of each member of a group.',
  input: z.object({ name: Target, ...HostInput }),
  output: z.object({
    process: ProcessRow.extend({
      group: z.string(),
      stdout_logfile: z.string().optional(),
      stderr_logfile: z.string().optional(),
      ...FailureFields,
    }).optional(),
    processes: z.array(ProcessRow).optional(),
  }),
  annotations: READS,
  cli: {
    aliases: ['status'],
    several: 'each',
    withoutTarget: 'list_processes',
    view: ({ process, processes }) => [
      ...processesView({ processes: process ? [process] : processes }),
      process && {
        facts: {
          stdout_log: process.stdout_logfile,
          stderr_log: process.stderr_logfile,
          last_output: process.last_output,
        },
      },
    ],
  },
  async handler({ name, host }, { services: { hosts, diagnosis }, signal }) {
    const { replies, warnings } = await hosts.read(host, signal, async (daemon, hostSignal) => {
      const found = await resolveName(daemon.supervisor, name, hostSignal);
      return { found, rows: await rowsOf(daemon, found, { usage: true }, hostSignal) };
    });
    const rows = troubledFirst(replies.flatMap(({ value }) => value.rows));
    if (rows.length > 1) {
      const processes = itemsThatFit(rows);
      const note =
        processes.length < rows.length
          ? ` Showing ${processes.length}; list_processes pages through all.`
          : '';
      return withWarnings(`Group: ${name.replace(/:\*?$/, '')} has ${describeRows(rows)}.${note}`, warnings, {
        processes,
      });
    }
    const {
      daemon,
      value: { found },
    } = replies[0]!;
    const [process, row] = [found[0]!, rows[0]!];
    const failure = (await diagnosis.explainFailures(daemon, found.filter(isUnhealthy), signal)).get(
      process.name,
    );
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
  },
});
