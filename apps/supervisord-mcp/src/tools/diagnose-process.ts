import { countOf, listSome } from '@quarterdeck/base';
import { pageInput, pageOf, pageOutput, READS } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { examine } from '../diagnosis/diagnose.js';
import { outagesOn } from '../diagnosis/outages.js';
import { Diagnosis, report } from '../diagnosis/report.js';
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
    'Why a process is down, flapping or unresponsive, and what failed first: verdict, exit status, evidence, next step.',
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
    const { hosts } = services;
    const [{ replies, warnings }, outages] = await Promise.all([
      hosts.read(host, signal, (daemon, hostSignal) => examine(daemon, services, name, hostSignal)),
      // The cause may be a process that was not asked about, or on a host that lacks the name.
      hosts.readAnswering(host, signal, outagesOn),
    ]);
    const findings = replies.flatMap(({ value }) => value.findings);
    const all = report(
      findings,
      outages.flatMap(({ value }) => value),
    );
    if (name !== undefined && findings.length === 1) {
      const only = all[0]!;
      return withWarnings<Output>([only.verdict, only.next_step ?? ''].join(' ').trim(), warnings, only);
    }
    const { items, position, note } = pageOf(all, { offset, limit });
    const counted = countOf(findings.length, 'process', 'processes');
    const recovered = replies.flatMap(({ value }) => value.recovered);
    const unprobed = replies.reduce((sum, { value }) => sum + value.unprobedCount, 0);
    const overview = [
      all.length > 0 ? `Found ${counted} in need of attention.` : 'No process is failing or flapping.',
      all.length > 1 && all[0]!.since && `${all[0]!.name} failed first, at ${all[0]!.since}.`,
      recovered.length > 0 && `Crashed lately, but came up again: ${listSome(recovered, 10)}.`,
      unprobed > 0 && `Running, not probed: ${unprobed}.`,
    ];
    const message = name === undefined ? overview.filter(Boolean).join(' ') : `Diagnosed ${counted}.`;
    return withWarnings<Output>(message + note, warnings, { diagnoses: items, ...position });
  },
});
