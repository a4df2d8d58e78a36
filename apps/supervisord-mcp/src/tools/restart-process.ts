import { changes } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { dryRun, DryRunInput, PreviewedOutput } from '../control/dry-run.js';
import { defineTool } from '../define-tool.js';
import { resolveName } from '../hosts/names.js';
import { ActionInput } from '../schemas.js';

export const restartProcess = defineTool({
  name: 'restart_process',
  title: 'Restart a process or group',
  description:
    'Stop a process or group if it is running, start it, and wait until it is RUNNING. It does not pick up config edits.',
  input: ActionInput.extend({
    rolling: z
      .boolean()
      .default(false)
      .describe('One at a time, halting at the first that fails to come up.'),
    ...DryRunInput,
  }),
  output: PreviewedOutput.extend({ not_touched: z.array(z.string()).optional() }),
  annotations: changes({ destructive: true, idempotent: false }),
  cli: {
    aliases: ['restart'],
    several: 'each',
    haltsWith: 'rolling',
    view: ({ not_touched }) => [{ facts: { not_touched } }],
  },
  async handler({ name, host, rolling, dry_run }, context) {
    const daemon = context.services.hosts.one(host);
    const targets = await resolveName(daemon.supervisor, name, context.signal);
    context.services.protection.check(targets, 'restart');
    if (dry_run) return dryRun('Restart', targets, daemon);
    const { actions } = context.services;
    return rolling
      ? actions.restartInTurn(daemon, targets, context)
      : actions.restart(daemon, targets, context);
  },
});
