import { pageInput, pageOutput, READS } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { Diagnosis } from '../diagnosis/schema.js';
import { HostInput, Name } from '../schemas.js';

const Output = Diagnosis.partial().extend({
  diagnoses: z.array(Diagnosis).optional(),
  ...z.object(pageOutput).partial().shape,
});

const Input = z.object({
  name: Name.optional().describe('A process, group or glob. Omit for all that are unhealthy.'),
  ...HostInput,
  ...pageInput(20, 100),
});

export type DiagnosisRequest = z.output<typeof Input>;
export type DiagnosisReply = z.input<typeof Output>;

export const diagnoseProcess = defineTool({
  name: 'diagnose_process',
  title: 'Diagnose a process',
  description:
    'Why a process is down, flapping or unresponsive, and what failed first: verdict, exit status, evidence, next step.',
  input: Input,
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
  handler: (input, context) => context.services.diagnosis.diagnose(input, context),
});
