import { changes } from '@quarterdeck/mcp-core';
import { dryRun, DryRunInput, PreviewedOutput } from '../control/dry-run.js';
import { defineTool } from '../define-tool.js';
import { resolveName } from '../hosts/names.js';
import { ActionInput } from '../schemas.js';

export const stopProcess = defineTool({
  name: 'stop_process',
  title: 'Stop a process or group',
  description: 'Stop a process or group and wait until it has ended. Says if SIGKILL was needed.',
  input: ActionInput.extend(DryRunInput),
  output: PreviewedOutput,
  annotations: changes({ destructive: true, idempotent: true }),
  cli: { aliases: ['stop'], several: 'each' },
  async handler({ name, host, dry_run }, context) {
    const daemon = context.services.hosts.one(host);
    const targets = await resolveName(daemon.supervisor, name, context.signal);
    context.services.protection.check(targets, 'stop');
    if (dry_run) return dryRun('Stop', targets, daemon);
    return context.services.actions.stop(daemon, targets, context);
  },
});
