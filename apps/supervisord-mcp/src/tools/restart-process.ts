import { changes } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { actionOutcome, withWarning } from '../control/action-rows.js';
import { dryRun, DryRunInput, PreviewedOutput } from '../control/dry-run.js';
import { rollRestart } from '../control/rolling.js';
import { start } from '../control/start-stop.js';
import { noteOnEdits } from '../control/unapplied-edits.js';
import { resolveName } from '../hosts/names.js';
import { ActionInput } from '../schemas.js';
import { defineTool } from '../services.js';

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
    const edits = await noteOnEdits(daemon, targets, context.signal);
    if (!rolling)
      return withWarning(
        actionOutcome('Restarted', await start(daemon, targets, 'restarted', context)),
        edits,
      );
    const { rows, notTouched, halt } = await rollRestart(daemon, targets, context);
    const outcome = withWarning(actionOutcome('Restarted', rows, halt), edits);
    return { ...outcome, data: { ...outcome.data!, not_touched: notTouched } };
  },
});
