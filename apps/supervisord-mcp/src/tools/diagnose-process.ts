import { countOf } from '@quarterdeck/base';
import { itemsThatFit, pageInput, pageOutput, READS } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { diagnose, Diagnosis } from '../diagnosis/diagnose.js';
import { HostInput, Name, withWarnings } from '../schemas.js';
import { defineTool } from '../services.js';

const Output = Diagnosis.partial().extend({
  diagnoses: z.array(Diagnosis).optional(),
  ...z.object(pageOutput).partial().shape,
});
type Output = z.output<typeof Output>;

export const diagnoseProcess = defineTool({
  name: 'diagnose_process',
  title: 'Diagnose a process',
  description:
    'Why a process is down or flapping: verdict, true exit status, restarts, log evidence and the next step.',
  input: z.object({
    name: Name.optional().describe('A process, group or glob. Omit for all that are unhealthy.'),
    ...HostInput,
    ...pageInput(20, 100),
  }),
  output: Output,
  annotations: READS,
  cli: {
    aliases: ['diagnose'],
    positional: ['name'],
    view: ({ diagnoses = [], evidence = [] }, inCommands) => [
      { prose: evidence.join('\n'), indent: 2 },
      ...diagnoses.flatMap((each) => [
        { prose: `\n${each.host ? `${each.host}: ` : ''}${each.verdict}`, style: 'bold' as const },
        { prose: each.evidence.join('\n'), indent: 2 },
        each.next_step && { prose: `Next: ${inCommands(each.next_step, each)}` },
      ]),
    ],
  },
  async handler({ name, host, limit, offset }, { services, signal }) {
    const { replies, warnings } = await services.hosts.read(host, signal, (daemon, hostSignal) =>
      diagnose(daemon, { name, count: offset + limit }, hostSignal),
    );
    const all = replies.flatMap(({ value }) => value.diagnoses);
    const total = replies.reduce((sum, { value }) => sum + value.total, 0);
    if (name !== undefined && total === 1) {
      const only = all[0]!;
      return withWarnings<Output>([only.verdict, only.next_step ?? ''].join(' ').trim(), warnings, only);
    }
    const wanted = all.slice(offset, offset + limit);
    const diagnoses = itemsThatFit(wanted);
    const end = offset + diagnoses.length;
    const counted = countOf(total, 'process', 'processes');
    let message = name === undefined ? `Found ${counted} in need of attention.` : `Diagnosed ${counted}.`;
    if (total === 0) message = 'No process is failing or flapping.';
    if (end < total) message += ` Showing ${diagnoses.length}; pass offset ${end} for more.`;
    return withWarnings<Output>(message, warnings, {
      diagnoses,
      total_count: total,
      next_offset: end < total ? end : undefined,
    });
  },
});
