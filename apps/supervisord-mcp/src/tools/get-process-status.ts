import { countThatFits, ok, READS } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { FailureFields, ProcessRow, Target, toProcessRow } from '../schemas.js';
import { defineTool } from '../services.js';
import { explainFailures } from '../services/failures.js';
import { countStates, describeCounts, isUnhealthy, unhealthyFirst } from '../services/health.js';
import { resolveName } from '../services/names.js';

export const getProcessStatus = defineTool({
  name: 'get_process_status',
  title: 'Get the status of a process or group',
  description:
    'The state of one process, with its true exit status and last output if it failed; or of each member of a group.',
  input: z.object({ name: Target }),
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
  cli: { aliases: ['status'] },
  async handler({ name }, { services, signal }) {
    const { supervisor } = services.hosts.one();
    const found = await resolveName(supervisor, name, signal);
    const process = found[0]!;
    if (found.length > 1) {
      const rows = unhealthyFirst(found).map(toProcessRow);
      const processes = rows.slice(0, countThatFits(rows));
      const note =
        processes.length < rows.length
          ? ` Showing ${processes.length}; list_processes pages through all.`
          : '';
      return ok(`Group: ${process.group} has ${describeCounts(countStates(found))}.${note}`, { processes });
    }
    const failure = (await explainFailures(supervisor, found.filter(isUnhealthy), signal)).get(process.name);
    return ok(`Process: ${process.name} is ${process.state}${failure ? `: ${failure.cause}` : ''}.`, {
      process: {
        ...toProcessRow(process),
        group: process.group,
        stdout_logfile: process.logFiles.stdout || undefined,
        stderr_logfile: process.logFiles.stderr || undefined,
        ...failure?.evidence,
      },
    });
  },
});
