import { AppError, isAppError } from '@quarterdeck/base';
import { changes } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { ApplyInput, ApplyOutput, outcomeOf } from '../config/outcome.js';
import { defineTool } from '../define-tool.js';
import { SETTINGS } from '../settings.js';

const File = z.object({
  file: z.string(),
  action: z.enum(['restored', 'set_aside']),
  kept_as: z.string().optional(),
});

const STILL_DOWN =
  'That copy is what runs, but a group that it changed is down. Call rollback_config again to go back to the version before it.';

export const rollbackConfig = defineTool({
  name: 'rollback_config',
  title: 'Undo a configuration change',
  description:
    'Restore the last good copy of the config files, apply it and verify. The replaced files are kept.',
  input: ApplyInput,
  output: ApplyOutput.extend({ files: z.array(File), copy_time: z.string().optional() }),
  annotations: changes({ destructive: true, idempotent: false }),
  disabledBecause: (settings) =>
    settings.get(SETTINGS.editConfig)
      ? undefined
      : "Set SUPERVISORD_EDIT_CONFIG=true. It lets callers replace the daemon's config files with an earlier copy.",
  cli: {
    aliases: ['rollback'],
    positional: ['groups'],
    view: ({ pending, files }) => [
      { facts: { pending } },
      ...files.map(({ file, kept_as }) => ({
        verbatim: kept_as ? `${file} is kept as ${kept_as}` : `${file} is back`,
      })),
    ],
  },
  async handler({ groups, host }, context) {
    const daemon = context.services.hosts.one(host);
    const { rollBack } = await import('../config/rollback.js');
    const { notes, files, copyTime, isStillDown, ...report } = await rollBack(daemon, groups, context).catch(
      (error: unknown) => {
        const copy =
          isAppError(error, 'unavailable') &&
          context.services.configWatcher.lastCopyOf(daemon, context.services);
        if (!copy) throw error;
        throw new AppError(error.code, error.message, {
          hint: `If a bad file keeps it from starting, copy back the good one from ${copy.folder}, where index.json gives each one's place. ${error.hint}`,
        });
      },
    );
    const outcome = outcomeOf(report, {
      opening: notes,
      again: 'rollback_config',
      ifNone: isStillDown ? STILL_DOWN : copyTime ? 'No group had to be restarted.' : '',
    });
    return {
      ...outcome,
      status: copyTime && !isStillDown ? outcome.status : 'warning',
      data: { ...outcome.data, files, copy_time: copyTime },
    };
  },
});
