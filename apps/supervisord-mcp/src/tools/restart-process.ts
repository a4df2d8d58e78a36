import { changes } from '@quarterdeck/mcp-core';
import { ActionInput, ActionOutput } from '../schemas.js';
import { defineTool } from '../services.js';
import { actionOutcome } from '../services/action-rows.js';
import { start } from '../services/control.js';
import { resolveName } from '../services/names.js';

export const restartProcess = defineTool({
  name: 'restart_process',
  title: 'Restart a process or group',
  description:
    'Stop a process or group if it is running, start it, and wait until it is RUNNING. It does not pick up config edits.',
  input: ActionInput,
  output: ActionOutput,
  annotations: changes({ destructive: true, idempotent: false }),
  cli: { aliases: ['restart'] },
  async handler({ name, host }, context) {
    const { supervisor } = context.services.hosts.one(host);
    const targets = await resolveName(supervisor, name, context.signal);
    context.services.protection.check(targets, 'restart');
    return actionOutcome('Restarted', await start(supervisor, targets, 'restarted', context));
  },
});
