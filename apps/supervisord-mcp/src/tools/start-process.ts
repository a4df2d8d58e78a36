import { changes } from '@quarterdeck/mcp-core';
import { actionOutcome, withWarning } from '../control/action-rows.js';
import { dryRun, DryRunInput, PreviewedOutput } from '../control/dry-run.js';
import { start } from '../control/start-stop.js';
import { noteOnEdits } from '../control/unapplied-edits.js';
import { type Named, resolveName } from '../hosts/names.js';
import { ActionInput } from '../schemas.js';
import { defineTool } from '../services.js';

export const startProcess = defineTool({
  name: 'start_process',
  title: 'Start a process or group',
  description:
    'Start a process or group and wait until it is RUNNING and passes any probe. A failed start reports the exit status and last output.',
  input: ActionInput.extend(DryRunInput),
  output: PreviewedOutput,
  annotations: changes({ destructive: false, idempotent: true }),
  cli: { aliases: ['start'], several: 'each' },
  async handler({ name, host, dry_run }, context) {
    const daemon = context.services.hosts.one(host);
    const targets = await resolveName(daemon.supervisor, name, context.signal);
    if (dry_run) return dryRun('Start', targets, daemon);
    const mayStop = (process: Named): boolean => !context.services.protection.isProtected(process);
    const edits = await noteOnEdits(daemon, targets, context.signal);
    return withWarning(
      actionOutcome('Started', await start(daemon, targets, 'started', context, mayStop)),
      edits,
    );
  },
});
