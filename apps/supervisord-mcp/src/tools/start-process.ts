import { changes } from '@quarterdeck/mcp-core';
import { dryRun, DryRunInput, PreviewedOutput } from '../control/dry-run.js';
import { defineTool } from '../define-tool.js';
import { resolveName } from '../hosts/names.js';
import { ActionInput } from '../schemas.js';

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
    return context.services.actions.start(daemon, targets, context);
  },
});
