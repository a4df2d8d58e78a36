import { AppError } from '@quarterdeck/base';
import { changes, type ToolContext } from '@quarterdeck/mcp-core';
import { applyChanges } from '../config/apply.js';
import { Copies } from '../config/copies.js';
import { digestOf } from '../config/files.js';
import { findFiles } from '../config/main-file.js';
import { ApplyInput, ApplyOutput, outcomeOf } from '../config/outcome.js';
import { isRejection } from '../config/read.js';
import type { Daemon } from '../hosts/daemon.js';
import { defineTool, type Services } from '../services.js';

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
    const daemon = context.services.hosts.one(host);
    const report = await applyChanges(daemon, groups, context).catch(async (error: unknown) => {
      if (!isRejection(error)) throw error;
      throw new AppError(error.code, error.message, { hint: error.hint + (await wayBack(daemon, context)) });
    });
    const ifNone = `Nothing was applied. The files match what is running${groups ? ' for these groups' : ''}.`;
    const outcome = outcomeOf(report, { ifNone });
    const failure = outcome.data.results.at(-1)?.error;
    if (outcome.error && failure) outcome.error.hint = failure.hint += await wayBack(daemon, context);
    const isSurprise = outcome.status === 'ok' && report.unrecorded && report.results.length > 0;
    return isSurprise && context.services.mayEditConfig ? { ...outcome, status: 'warning' } : outcome;
  },
});

/** A sentence to append to a hint, if there is a good copy to go back to. */
async function wayBack(daemon: Daemon, { services, signal }: ToolContext<Services>): Promise<string> {
  const local = await findFiles(daemon, services, signal).catch(() => undefined);
  const copy = local && new Copies(services.home, local.main).last();
  if (!copy || digestOf(copy) === digestOf(local)) return '';
  return services.mayEditConfig
    ? ' Or call rollback_config to restore the last good files.'
    : ` The last good files are in ${copy.folder}; with SUPERVISORD_EDIT_CONFIG=true, rollback_config restores them.`;
}
