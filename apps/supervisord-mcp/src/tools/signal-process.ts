import { changes } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { dryRun, DryRunInput, PreviewedOutput } from '../control/dry-run.js';
import { defineTool } from '../define-tool.js';
import { resolveName } from '../hosts/names.js';
import { HostInput, Target } from '../schemas.js';

const SignalName = z
  .string()
  .trim()
  .regex(/^[A-Za-z0-9]{1,20}$/, 'must be a name such as HUP, or a number');

export const signalProcess = defineTool({
  name: 'signal_process',
  title: 'Send a signal',
  description:
    'Send a Unix signal to a process or group, and say whether each survived it and what it logged.',
  input: z.object({
    name: Target,
    signal: z.preprocess(
      (given) => (typeof given === 'number' ? String(given) : given),
      SignalName.describe('HUP, SIGUSR1 or a number.'),
    ),
    ...HostInput,
    ...DryRunInput,
  }),
  output: PreviewedOutput,
  annotations: changes({ destructive: true, idempotent: false }),
  cli: { aliases: ['signal'] },
  async handler({ name, signal, host, dry_run }, context) {
    const daemon = context.services.hosts.one(host);
    const targets = await resolveName(daemon.supervisor, name, context.signal);
    context.services.protection.check(targets, 'signal');
    if (dry_run) return dryRun(`Send the signal ${signal} to`, targets, daemon);
    return context.services.actions.signal(daemon, targets, signal, context);
  },
});
