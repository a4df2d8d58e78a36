import { changes } from '@quarterdeck/mcp-core';
import { ApplyInput, ApplyOutput, outcomeOf } from '../config/outcome.js';
import { defineTool } from '../define-tool.js';

export const applyConfig = defineTool({
  name: 'apply_config',
  title: 'Apply configuration changes',
  description:
    'Apply what reload_config previews, one group at a time: changed groups restart, removed ones stop, others keep running. Halts at the first failure.',
  input: ApplyInput,
  output: ApplyOutput,
  annotations: changes({ destructive: true, idempotent: true }),
  cli: {
    aliases: ['apply', 'update'],
    positional: ['groups'],
    view: ({ pending }) => [{ facts: { pending } }],
  },
  async handler({ groups, host }, context) {
    const { hosts, config } = context.services;
    const daemon = hosts.one(host);
    const report = await config.apply(daemon, groups, context);
    const ifNone = `Nothing was applied. The files match what is running${groups ? ' for these groups' : ''}.`;
    const outcome = outcomeOf(report, { ifNone });
    const failure = outcome.data.results.at(-1)?.error;
    if (outcome.error && failure) outcome.error.hint = failure.hint += await config.wayBack(daemon, context);
    const isSurprise = outcome.status === 'ok' && report.unrecorded && report.results.length > 0;
    return isSurprise && context.services.mayEditConfig ? { ...outcome, status: 'warning' } : outcome;
  },
});
