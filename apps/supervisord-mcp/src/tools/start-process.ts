import { changes } from '@quarterdeck/mcp-core';
import { actionOutcome, withWarning } from '../control/action-rows.js';
import { start } from '../control/start-stop.js';
import { noteOnEdits } from '../control/unapplied-edits.js';
import { type Named, resolveName } from '../hosts/names.js';
import { ActionInput, ActionOutput } from '../schemas.js';
import { defineTool } from '../services.js';

export const startProcess = defineTool({
  name: 'start_process',
  title: 'Start a process or group',
  description:
    'Start a process or group and wait until it is RUNNING and passes any probe. A failed start reports the exit status and last output.',
  input: ActionInput,
  output: ActionOutput,
  annotations: changes({ destructive: false, idempotent: true }),
  cli: { aliases: ['start'], several: 'each' },
  async handler({ name, host }, context) {
    const daemon = context.services.hosts.one(host);
    const targets = await resolveName(daemon.supervisor, name, context.signal);
    const mayStop = (process: Named): boolean => !context.services.protection.isProtected(process);
    const edits = await noteOnEdits(daemon, targets, context.signal);
    return withWarning(
      actionOutcome('Started', await start(daemon, targets, 'started', context, mayStop)),
      edits,
    );
  },
});
